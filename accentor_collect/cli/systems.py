"""The dialogue models: `train`, `predict`, `evaluate` and `chat`."""

import json
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from accentor_collect.cli.common import db_option, evaluate, json_option, next_step, train

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_POSITIVE = click.FloatRange(0, 1e4, min_open=True)

_GPT2 = "openai-community/gpt2"
# The summary, the default model and the default learning rate.
_SYSTEMS = {
    "simpletod": ("Train one model to write belief, actions and response.", _GPT2, 1.5e-3),
    "simpletod+": ("Train a SimpleTOD that also writes chit-chat.", _GPT2, 1.5e-3),
    "soloist": ("Train a model of belief and response, with a contrastive head.", _GPT2, 1.5e-3),
    "arranger": (
        "Train a classifier that places chit-chat around SimpleTOD's response.",
        "FacebookAI/roberta-base",
        5e-4,
    ),
    "rewriter": ("Train a model that merges SimpleTOD's response and chit-chat.", None, 1.5e-3),
}

_corpus_option = click.option("--corpus", metavar="NAME", help="Only this corpus.")
_seed_option = click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True)
_venues_option = click.option(
    "--venues", type=_FOLDER, help="A folder of DOMAIN_db.json files to look venues up in."
)
_base_options = [
    click.option("--simpletod", type=_FOLDER, required=True, help="The SimpleTOD to build on."),
    click.option(
        "--chitchat-model",
        metavar="NAME|FOLDER",
        default="shipped:generator",
        show_default=True,
        help="The generator that suggests chit-chat.",
    ),
]


def _add_train_command(kind: Any, summary: str, model: str | None, rate: float) -> None:
    def command(
        db: str, epochs: float, learning_rate: float, batch_size: int, seed: int, **job: Any
    ) -> None:
        from accentor_collect.store.database import Database

        with Database(db, create=False) as database:
            from accentor_collect.ml.training import Schedule
            from accentor_collect.workflows.system_training import Job, train_system

            schedule = Schedule(epochs, learning_rate, batch_size, seed=seed)
            train_system(database, Job(kind, **job), schedule)
        click.echo(f"Saved {kind} in {job['out']}.")
        next_step(f"predict {shlex.quote(str(job['out']))} {kind}.jsonl", db)

    options: list[Callable[[Any], Any]] = [
        click.option(
            "--out",
            type=click.Path(file_okay=False, path_type=Path),
            default=f"models/{kind}",
            help="A new folder for the result. The same command resumes a stopped run.",
        ),
        click.option(
            "--from",
            "model",
            metavar="NAME|FOLDER",
            default=model,
            help="A hub model, or a trained system to continue from."
            + ("" if model else "  [default: the --simpletod system]"),
        ),
        *(_base_options if kind in ("arranger", "rewriter") else [_venues_option]),
        _corpus_option,
        click.option("--split", metavar="NAME", help="[default: all but dev and test]"),
        click.option("--epochs", type=_POSITIVE, default=3.0),
        click.option("--learning-rate", type=_POSITIVE, default=rate),
        click.option("--batch-size", type=click.IntRange(1), default=4, help="In dialogues."),
        click.option("--rank", type=click.IntRange(1), default=32, help="Of a new LoRA adapter."),
        _seed_option,
        db_option,
    ]
    for option in reversed(options):
        command = option(command)
    train.command(kind, help=summary, context_settings={"show_default": True})(command)


for _kind, _defaults in _SYSTEMS.items():
    _add_train_command(_kind, *_defaults)


@click.command()
@click.argument("system")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@_corpus_option
@click.option("--split", metavar="NAME", help="[default: test, else dev, else all]")
@click.option("--limit", type=click.IntRange(1), help="Only the first so many dialogues.")
@_venues_option
@_seed_option
@db_option
def predict(system: str, out: Path, db: str, **options: Any) -> None:
    """Write a system's reply to every turn, for `evaluate` and `compare`.

    SYSTEM is a trained system's folder, `gold` for the original annotations, or `trivial` for an
    empty belief with the commonest response. OUT is a JSON Lines file.
    """
    from accentor_collect.store.database import Database
    from accentor_collect.systems.ontology import DOMAINS
    from accentor_collect.workflows import system_use

    with Database(db, create=False) as database:
        dialogues = system_use.predict(database, system, out, **options)
    turns = sum(len(item.turns) for item in dialogues)
    parts = {"/".join(filter(None, item.dialogue.identity[:2])): None for item in dialogues}
    click.echo(
        f"Wrote {turns:,} turns of {len(dialogues):,} dialogues ({', '.join(parts)}) to {out}."
    )
    name = shlex.quote(str(out))
    if dialogues[0].services.intersection(DOMAINS):
        next_step(f"evaluate multiwoz {name} --data FILE --venues FOLDER")
    else:
        next_step(f"evaluate sgd {name}" if dialogues[0].services else "compare --help", db)


@evaluate.command("sgd")
@click.argument("predictions", type=_FILE)
@json_option
@db_option
def evaluate_sgd(predictions: Path, as_json: bool, db: str) -> None:
    """Score what `predict` wrote against the SGD annotations."""
    from accentor_collect.store.database import Database
    from accentor_collect.workflows import sgd_evaluation

    with Database(db, create=False) as database:
        result = sgd_evaluation.evaluate_sgd(database, predictions)
    if as_json:
        click.echo(json.dumps(result, indent=1))
    else:
        seen, everything = result["seen"], result["all"]
        click.echo(f"{'services':28}{'seen':>7}{'all':>7}")
        click.echo(f"{'turns':28}{seen['turns']:7}{everything['turns']:7}")
        for name, variant in result["variants"].items():
            click.echo(f"{name:28}{_cell(seen[name])}{_cell(everything[name])}  {variant}")
    next_step(f"compare create STUDY original {shlex.quote(str(predictions))}", db)


@evaluate.command("multiwoz")
@click.argument("predictions", type=_FILE)
@click.option("--data", type=_FILE, required=True, help="MultiWOZ 2.0 or 2.1, as JSON or a zip.")
@click.option("--venues", type=_FOLDER, required=True, help="MultiWOZ's db folder.")
@json_option
@click.option("--db", expose_value=False, hidden=True)  # every command takes it
def evaluate_multiwoz(predictions: Path, data: Path, venues: Path, as_json: bool) -> None:
    """Give Inform, Success and BLEU by MultiWOZ's standard evaluation.

    PREDICTIONS is what `predict` wrote, or a JSON object that gives each dialogue's id a list of
    turns, each with a `response` and optionally a `state` and `active_domains`.
    """
    from accentor_collect.workflows import multiwoz_evaluation

    result = multiwoz_evaluation.evaluate_multiwoz(predictions, data, venues)
    if as_json:
        click.echo(json.dumps(result, indent=1))
        return
    click.echo(f"{'dialogues':10}{result['dialogues']:7}")
    for name, variant in result["variants"].items():
        click.echo(f"{name:10}{_cell(result[name])}  {variant}")


def _cell(score: float | None) -> str:
    return f"{'-':>7}" if score is None else f"{score:7.1f}"


@click.command()
@click.argument("system", type=_FOLDER)
@_venues_option
@_seed_option
@click.option("--db", expose_value=False, hidden=True)
def chat(system: Path, venues: Path | None, seed: int) -> None:
    """Talk to a trained system, and see its belief and actions."""
    from accentor_collect.progress import say
    from accentor_collect.workflows.system_use import Conversation

    conversation = Conversation(system, venues, seed)
    from accentor_collect.systems.sequences import write_actions, write_belief

    say("Type /new to start again, and /quit or Ctrl-D to stop.")
    while True:
        if sys.stdin.isatty():
            click.echo("you: ", nl=False, err=True)
        line = sys.stdin.readline()
        if not line or line.strip() == "/quit":
            return
        if line.strip() == "/new":
            conversation.restart()
        elif line.strip():
            reply = conversation.reply(line.strip())
            click.secho(f"  belief: {write_belief(reply.state, reply.intents)}", dim=True)
            if reply.actions:
                click.secho(f"  actions: {write_actions(reply.actions)}", dim=True)
            click.echo(f"system: {reply.text}")


COMMANDS = [predict, chat]
