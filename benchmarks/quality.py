"""The ranker against people's labels, and the variety of what the default recipe selects.

DATA is the folder of real corpora (environment: ACCENTOR_DATA).
"""

import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from accentor_collect.domain import Addition, Candidate, Dialogue, LabelledDialogue
from accentor_collect.filters.frequency import PhraseCounts
from accentor_collect.filters.rules import first_broken
from accentor_collect.filters.selection import select
from accentor_collect.filters.stack import FilterStack, Judged
from accentor_collect.progress import progress
from accentor_collect.recipe import Recipe, load_recipe
from accentor_collect.stats.diversity import distinct_share, ngram_entropy, top_share
from accentor_collect.store.database import Database
from accentor_collect.text import repair
from accentor_collect.workflows import ranker_evaluation
from accentor_collect.workflows.importing import import_paths
from accentor_collect.workflows.pipeline import Pipeline

WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "classifier": {"classifier": {"weight": 0.0, "min_p_good": 0.0}},
    "rules": {"rules": {"weight": 0.0}},
    "frequency": {"frequency": {"weight": 0.0}},
    "candidate similarity": {"candidate_similarity": {"weight": 0.0, "duplicate_above": 1.0}},
    "response similarity": {"response_similarity": {"weight": 0.0}},
}


class Pick(NamedTuple):
    dialogue: Dialogue
    turn: int
    position: str
    text: str
    label: str | None = None  # from ACCENTOR's crowd


def labelled(paths: Sequence[Path], labels: Path | None = None) -> list[LabelledDialogue]:
    with _database() as database:
        import_paths(database, paths, labels=labels)
        return ranker_evaluation.human_labels(database)


@contextmanager
def _database() -> Iterator[Database]:
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder) / "db") as database:
        yield database


def selections(pool: Sequence[Judged], recipe: Recipe) -> Iterator[tuple[Judged, list[Candidate]]]:
    """As `generate` and `rank` select, in order, with one count of phrases."""
    counts = PhraseCounts(recipe.filters.frequency.horizon)
    for judged in pool:
        chosen = select(judged, recipe, counts)
        counts.add_dialogue(repair(candidate.text) for candidate in chosen)
        yield judged, chosen


def picks(pool: Sequence[Judged], recipe: Recipe) -> list[Pick]:
    return [
        Pick(judged.dialogue, c.turn, c.position, c.text)
        for judged, chosen in selections(pool, recipe)
        for c in chosen
    ]


def variety(chosen: Sequence[Pick]) -> dict[str, float]:
    texts = [repair(pick.text) for pick in chosen]
    return {
        "candidates": len(texts),
        "distinct": distinct_share(texts),
        "ten_commonest": top_share(texts),
        "on_goodbye_turns": np.mean([p.turn in p.dialogue.goodbye_turns() for p in chosen]),
    }


def entropy_at(size: int, texts: Sequence[str]) -> float:
    rng, repaired = random.Random(0), list(map(repair, texts))
    return float(np.mean([ngram_entropy(rng.sample(repaired, size)) for _ in range(20)]))


def effect_on_generated(pool: Sequence[Judged], recipe: Recipe) -> dict[str, float]:
    chosen, nearest, broken = [], [], []
    for judged, own in selections(pool, recipe):
        chosen += own
        exchanges = judged.dialogue.exchanges()
        broken += [first_broken(Addition(exchanges[c.turn], c.position, c.text)) for c in own]
        nearest += [c.signals["candidate_similarity"] for c in own[1:]]
    texts = [c.text for c in chosen]
    return {
        "mean_p_good": np.mean([c.p_good for c in chosen]),
        "distinct": distinct_share(texts),
        "ten_commonest": top_share(texts),
        "break_a_rule": np.mean([rule is not None for rule in broken]),
        "like_another": np.mean(nearest),
        "like_response": np.mean([c.signals["response_similarity"] for c in chosen]),
    }


def effect_on_labelled(
    pool: Sequence[Judged], recipe: Recipe, labels: dict[int, str]
) -> dict[str, float]:
    """The best two of each dialogue's ten labelled candidates."""
    forced = recipe.changed(selection={"top_k": 2}, filters={"classifier": {"min_p_good": 0.0}})
    chosen = [c for _, own in selections(pool, forced) for c in own]
    good = [repair(c.text) for c in chosen if labels[id(c)] == "good"]
    return {
        "human_good_rate": len(good) / len(chosen),
        "distinct_good": round(distinct_share(good) * len(good)),
    }


def ablations(
    generated: list[Judged], items: Sequence[LabelledDialogue], recipe: Recipe
) -> dict[str, dict[str, float]]:
    imported, labels = [], {}
    for dialogue, candidates in items:
        own = [Candidate(c.turn, c.position, c.text, "imported") for c in candidates]
        labels |= {id(new): old.label for new, old in zip(own, candidates, strict=True)}
        imported.append(Judged(dialogue, own, np.empty(0)))
    figures = {}
    for rules, names in ((True, [name for name in WITHOUT if name != "rules"]), (False, ["rules"])):
        filters = FilterStack(recipe.changed(filters={} if rules else WITHOUT["rules"]).filters)
        generated, imported = (
            [filters.judge(judged.dialogue, judged.candidates) for judged in pool]
            for pool in (generated, imported)
        )
        for name in names:
            changed = recipe.changed(filters=WITHOUT[name])
            figures[name] = effect_on_generated(generated, changed)
            figures[name] |= effect_on_labelled(imported, changed, labels)
    return figures


def show(title: str, figures: dict[str, Any]) -> None:
    rounded = json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 4))
    print(json.dumps({title: rounded}), flush=True)


@click.command(help=__doc__)
@click.argument("data", envvar="ACCENTOR_DATA", type=click.Path(exists=True, path_type=Path))
@click.option("--split", default="dev", show_default=True, help="A folder of DATA/accentor-sgd.")
@click.option("--only", type=click.Choice(["ranker", "selection"]), help="Run just one half.")
@click.option("--picks", "picks_file", type=click.File("w"), help="Write what audit.py reads.")
def main(data: Path, split: str, only: str | None, picks_file: Any) -> None:
    recipe = load_recipe()
    pipeline, items = Pipeline(recipe), labelled([data / "accentor-sgd" / split])
    if only != "selection":
        classifier, multiwoz = pipeline.filters.classifier, data / "multiwoz" / "2.1"
        show("sgd", ranker_evaluation.evaluate_ranker(classifier, items))
        unseen = labelled([multiwoz / "val.json.zip"], multiwoz / "candidates-val.json")
        show("multiwoz", ranker_evaluation.classifier_figures(classifier, unseen))
    if only == "ranker":
        return
    drawn, generated = random.Random(0).sample(items, 500), []
    with progress("Generating", 100) as advance:
        for item in drawn[:100]:
            generated.append(pipeline.run(item.dialogue, 0))
            advance(1)
    ours = picks(generated, recipe)
    theirs = [Pick(dialogue, *c[:4]) for dialogue, candidates in drawn[:100] for c in candidates]
    show("ours", variety(ours))
    show("accentor", variety(theirs))
    good = [c.text for item in items for c in item.candidates if c.label == "good"]
    entropies = {"ours": [pick.text for pick in ours], "accentor_good": good}
    show(
        "bigram_entropy", {name: entropy_at(len(ours), texts) for name, texts in entropies.items()}
    )
    for source, chosen in (("ours", ours), ("accentor", theirs)) if picks_file else ():
        for dialogue, turn, position, text, label in chosen:
            history, response = dialogue.exchanges()[turn]
            row = {"history": history, "response": response, "position": position}
            row |= {"candidate": text, "source": source, "label": label}
            print(json.dumps(row), file=picks_file, flush=True)
    for name, figures in ablations(generated, drawn, recipe).items():
        show(f"without {name}", figures)


if __name__ == "__main__":
    main()
