"""`train ranker`, `train generator` and `evaluate ranker`."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from accentor_collect.cli.common import db_option, evaluate, json_option, next_step, train

_FIGURES = {
    "labels": "labels",
    "good_rate": "good rate, unranked",
    "auc": "AUC",
    "auc_within_dialogue": "mean AUC within a dialogue",
    "top_fifth_good_rate": "good rate of the top fifth",
    "calibration_error": "calibration error",
    "topic_pairs": "candidates moved to another domain",
    "higher_at_home": "of those, scored higher at home",
    "loss": "loss for each token",
}
_POSITIVE = click.FloatRange(0, 1000, min_open=True)

_corpus_option = click.option("--corpus", metavar="NAME", help="Use only this corpus.")
_split_option = click.option("--split", metavar="NAME", help="Use only this split.")


def _training_options(kind: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    options = [
        click.option(
            "--from",
            "start",
            metavar="MODEL",
            default=f"shipped:{kind}",
            show_default=True,
            help=f"A trained {kind} to continue from, or a hub model to start anew.",
        ),
        click.option(
            "--out",
            type=click.Path(path_type=Path),
            default=f"models/{kind}",
            show_default=True,
            help="A new folder for the result.",
        ),
        click.option(
            "--epochs", type=_POSITIVE, default=2.0, show_default=True, help="Passes over the data."
        ),
        click.option("--learning-rate", type=_POSITIVE, help="By default, to suit --from."),
        click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Random seed."),
        _corpus_option,
        _split_option,
        json_option,
        db_option,
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@train.command("ranker")
@_training_options("ranker")
def train_ranker(**options: Any) -> None:
    """Tune the ranker on people's labels. One that got worse is not saved."""
    _train("ranker", **options)


@train.command("generator")
@_training_options("generator")
def train_generator(**options: Any) -> None:
    """Tune the generator on the good candidates. One that got worse is not saved."""
    _train("generator", **options)


def _train(
    kind: str, db: str, corpus: str | None, split: str | None, as_json: bool, **plan: Any
) -> None:
    from accentor_collect.store.database import Database
    from accentor_collect.workflows import training
    from accentor_collect.workflows.ranker_evaluation import human_labels

    with Database(db, create=False) as database:
        labelled = human_labels(database, corpus, split)
    run = training.train_ranker if kind == "ranker" else training.train_generator
    outcome = run(labelled, training.Plan(**plan))
    if as_json:
        click.echo(json.dumps(outcome._asdict()))
    else:
        click.echo(f"{f'On {outcome.held_out} held-out dialogues':<36}{'before':>8}{'after':>8}")
        for key, after in outcome.after.items():
            click.echo(f"{_FIGURES[key]:<36}{_cell((outcome.before or {}).get(key))}{_cell(after)}")
    if outcome.adopted:
        click.echo(f"Saved the {kind} in {plan['out']}.", err=True)
        recipe = shlex.quote(str(plan["out"] / training.RECIPE))
        next_step(f"{'rank' if kind == 'ranker' else 'generate'} --pipeline {recipe}", db)
    else:
        click.echo(f"It is no better than {plan['start']}, so it was not saved.", err=True)
        next_step("serve", db)


@evaluate.command("ranker")
@click.option(
    "--model", default="shipped:ranker", show_default=True, help="A trained ranker's folder."
)
@_corpus_option
@_split_option
@json_option
@db_option
def evaluate_ranker(
    model: str, corpus: str | None, split: str | None, as_json: bool, db: str
) -> None:
    """Measure the ranker and each rule against the labels in the database."""
    from accentor_collect.filters.classifier import Classifier
    from accentor_collect.store.database import Database
    from accentor_collect.workflows import ranker_evaluation

    with Database(db, create=False) as database:
        labelled = ranker_evaluation.human_labels(database, corpus, split)
    figures = ranker_evaluation.evaluate_ranker(Classifier.load(model), labelled)
    if as_json:
        click.echo(json.dumps(figures))
    else:
        rules = figures.pop("rules")
        for key, value in figures.items():
            click.echo(f"{_FIGURES[key]:<36}{_cell(value)}")
        click.echo(f"\n{'rule':<28}{'hits':>8}{'good':>8}")
        for name, rule in rules.items():
            click.echo(f"{name:<28}{_cell(rule['hits'])}{_cell(rule['good_rate'])}")
    next_step("train ranker", db)


def _cell(value: float | None) -> str:
    return f"{'-' if value is None else value:>8{'.3f' if isinstance(value, float) else ''}}"
