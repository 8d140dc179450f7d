"""The whole default `generate`, stage by stage, and `rank` over a million stored candidates.

DATA is the folder of real corpora (environment: ACCENTOR_DATA).
"""

import json
import random
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from math import prod
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import torch
from torch.utils.flop_counter import FlopCounterMode

from accentor_collect.domain import Candidate
from accentor_collect.filters.stack import FilterStack
from accentor_collect.generators.causal import CausalGenerator
from accentor_collect.ml.devices import number_format
from accentor_collect.recipe import load_recipe
from accentor_collect.store import generation
from accentor_collect.store.database import Database
from accentor_collect.store.reading import dialogues_by_pk, labelled_dialogues
from accentor_collect.text import repair
from accentor_collect.workflows import generating, pipeline, ranking
from accentor_collect.workflows.importing import import_paths

STAGES = [
    ("sampling", CausalGenerator, "propose"),
    ("rules", FilterStack, "apply_rules"),
    ("classifier", FilterStack, "classify"),
    ("embeddings", FilterStack, "compare"),
    ("selection", pipeline, "select"),
    ("selection", generating, "select"),
    ("storing", generation, "store_generated"),
]
CORPORA = {"sgd": "sgd/dev", "multiwoz": "multiwoz/2.1/val.json.zip"}
COUNTED = 5  # dialogues whose operations are counted, which is slow


@contextmanager
def new_database() -> Iterator[Database]:
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder) / "db") as database:
        yield database


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def matrix_rate() -> float:
    """Operations a second on large products, in the models' number format."""
    matrix = torch.randn(2048, 2048, dtype=number_format("auto", torch.device("cpu")))
    seconds = []
    for _ in range(20):
        start = time.perf_counter()
        torch.mm(matrix, matrix)
        seconds.append(time.perf_counter() - start)
    return 2 * 2048**3 / min(seconds)


def time_generate(path: Path, count: int, clock: Callable[[], float]) -> dict[str, Any]:
    spent: Counter[str] = Counter()
    marks: list[tuple[float, int]] = []  # before the first dialogue, and after each
    recipe = load_recipe()

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            start = clock()
            marks[:1] = marks[:1] or [(start, peak_megabytes())]
            result = function(*arguments, **options)
            spent[stage] += clock() - start
            if stage == "storing":
                marks.append((clock(), peak_megabytes()))
            return result

        return run

    with new_database() as database:
        # At random, as a corpus's first dialogues are its shortest.
        drawn = random.Random(0).sample(import_paths(database, [path]).dialogue_pks, count)
        waiting = dict.fromkeys(drawn)
        with (
            patch.object(generation, "waiting_dialogues", lambda *_: waiting),
            ExitStack() as stack,
        ):
            for stage, owner, name in STAGES:
                stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
            tally = generating.generate(database, recipe)
        with database.read() as connection:
            dialogues = dialogues_by_pk(connection, drawn)
    runner = pipeline.Pipeline(recipe)
    packed = {torch.ops.mkldnn._linear_pointwise: lambda x, w, *_, **__: 2 * prod(x) * w[0]}
    with FlopCounterMode(display=False, custom_mapping=packed) as operations:
        for pk in drawn[-COUNTED:]:
            runner.run(dialogues[pk], 0)

    def seconds_each(first: int, last: int) -> float:
        return (marks[last][0] - marks[first][0]) / (last - first)

    rate = operations.get_total_flops() / COUNTED / seconds_each(count - COUNTED, count)
    return {
        "turns_each": round(sum(len(d.exchanges()) for d in dialogues.values()) / count, 1),
        "candidates_each": round(tally.candidates / count),
        "selected_each": round(tally.selected / count, 2),
        "seconds_each": round(seconds_each(0, count), 2),
        "stages": {stage: round(seconds / count, 3) for stage, seconds in spent.items()},
        "share_of_matrix_rate": round(rate / matrix_rate(), 2),
        "seconds_each_and_peak_mb_after": {
            n: [round(seconds_each(0, n), 2), marks[n][1]] for n in (50, 200, 500) if n <= count
        },
    }


def time_rank(data: Path, total: int, clock: Callable[[], float]) -> dict[str, Any]:
    """Real dialogues, each with 125 of ACCENTOR's candidates and scores already stored."""
    recipe, rng = load_recipe(), random.Random(0)
    ranker = FilterStack(recipe.filters).revisions["classifier"]
    with new_database() as source, new_database() as database:
        import_paths(source, [data / "accentor-sgd" / "train"])
        with source.read() as connection:
            items = labelled_dialogues(connection)
        texts = [repair(c.text) for item in items for c in item.candidates]
        with (log := Path(database.name).with_name("log.jsonl")).open("w") as file:
            for number, (dialogue, _) in enumerate(items[: total // 125]):
                messages = [{"role": turn.speaker, "content": turn.text} for turn in dialogue.turns]
                print(json.dumps({"id": number, "messages": messages}), file=file)
        pks = import_paths(database, [log]).dialogue_pks
        with database.write() as connection:
            run = generation.start_run(connection, "generate", generation.Settings("{}", 0, "{}"))
            for pk, (dialogue, _) in zip(pks, items, strict=False):
                turns = sorted(rng.choices(list(dialogue.exchanges()), k=125))
                made = [
                    Candidate(t, "end", rng.choice(texts), "made", p_good=rng.random())
                    for t in turns
                ]
                generation.store_generated(
                    connection, pk, made, run_id=run, previous_run=None, ranker=ranker
                )
        start = clock()
        tally = ranking.rank(database, recipe)
    seconds = round(clock() - start)
    return {"candidates": tally.candidates, "distinct_at_most": len(set(texts)), "seconds": seconds}


@click.command(help=__doc__)
@click.argument("job", type=click.Choice([*CORPORA, "rank"]))
@click.argument("data", envvar="ACCENTOR_DATA", type=click.Path(exists=True, path_type=Path))
@click.option("--dialogues", type=click.IntRange(COUNTED, 500), default=50, show_default=True)
@click.option("--candidates", type=click.IntRange(125), default=1_000_000, show_default=True)
@click.option("--cpu-time", is_flag=True, help="Use one thread, and count its CPU seconds.")
def main(job: str, data: Path, dialogues: int, candidates: int, cpu_time: bool) -> None:
    if cpu_time:
        torch.set_num_threads(1)
    clock = time.process_time if cpu_time else time.perf_counter
    if job == "rank":
        print(json.dumps(time_rank(data, candidates, clock)))
    else:
        print(json.dumps(time_generate(data / CORPORA[job], dialogues, clock)))


if __name__ == "__main__":
    main()
