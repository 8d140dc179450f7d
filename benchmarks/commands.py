"""Time each command, the main pages and the Python calls, on the sample and on all of ACCENTOR-SGD.

    python benchmarks/commands.py [--quick] [--no-models]

It prints Markdown tables. The full run needs ACCENTOR_DATA; --quick uses the sample alone.
Commands run as processes of their own, so their times include starting Python and loading models.
"""

import argparse
import itertools
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import commands_in_process as in_process

from accentor_collect.resources import bundled

PROGRAM = [sys.executable, "-m", "accentor_collect"]
SAMPLE = bundled("sample_data")
SCORED_ROWS = 500
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.megabytes:,.0f} MB"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.{1 + (seconds < 1)}f} s"


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """Run in a new process: a child's peak memory is never below its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@dataclass
class Column:
    """One database in a folder of its own, and what was measured on it."""

    folder: Path
    costs: dict[str, Cost] = field(default_factory=dict)
    cells: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def __post_init__(self) -> None:
        self.folder.mkdir()

    def run(self, *arguments: object) -> Cost:
        command = [*PROGRAM, *map(str, arguments)]
        with (self.folder / "log").open("w+", encoding="utf-8") as log:
            start = time.perf_counter()
            child = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
            _, status, used = os.wait4(child.pid, 0)
            seconds, child.returncode = time.perf_counter() - start, status
            if status:
                log.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{log.read()[-2000:]}")
        return Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * _MAXRSS_BYTES / 1e6)

    def time(self, name: str, *more: object, times: int = 1, note: str = "") -> None:
        """`name` is the start of the command line. Of several times, the median counts."""
        runs = sorted(self.run(*name.split(), *more) for _ in range(times))
        self.record(name, runs[times // 2], note)

    def record(self, name: str, cost: Cost, note: str = "") -> None:
        self.costs[name] = cost
        self.cells["command"][f"`{name}`"] = f"{cost} ({note})" if note else str(cost)
        print(f"{self.folder.name}: {name}: {cost}", file=sys.stderr)

    def time_serve(self) -> None:
        start, command = time.perf_counter(), [*PROGRAM, "serve", "--port", "0"]
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=self.folder, text=True, **pipes) as server:
            try:
                next(line for line in server.stdout or () if line.startswith("Admin link"))
                seconds = time.perf_counter() - start
            finally:
                server.terminate()
        self.cells["command"]["`serve`, until it prints its links"] = duration(seconds)

    def time_in_process(self, table: str, function: Callable[..., Any], *more: object) -> None:
        for name, seconds in apart(function, self.folder, *more).items():
            self.cells[table][name] = duration(statistics.median(seconds))


def time_generation(column: Column, dialogues: int, *source: object) -> None:
    column.time("generate", *source, "--limit", dialogues, note=f"{dialogues} dialogues")


def time_dataset(column: Column, paths: list[Path]) -> None:
    """What needs no model. The pages come first, since their answers are the sample's labels."""
    column.time_serve()
    column.time_in_process("page", in_process.pages)
    column.time("status", times=5)
    column.time("export", "out")
    column.time("export --inject 0.25", "out")
    shutil.rmtree(column.folder / "out")
    for format in ("candidates", "jsonl", "csv", "chat"):
        column.time(f"export --format {format}", f"out.{format}")
    column.time("report", "card.html")
    column.time("backup", "copy.db")
    (column.folder / "copy.db").unlink()
    column.time("predict gold", "gold.jsonl", "--corpus", "sgd")
    column.time("evaluate sgd", "gold.jsonl")
    if json.loads((column.folder / "out.candidates").read_bytes()):
        column.time("compare create", "study", "original", 0.25)
        column.time("compare report")
    column.time_in_process("Python call", in_process.dataset_calls, paths)


def time_scoring(column: Column) -> None:
    with (column.folder / "out.jsonl").open("rb") as exported:
        rows = list(itertools.islice(exported, SCORED_ROWS))
    (column.folder / "rows.jsonl").write_bytes(b"".join(rows))
    column.time("score", "rows.jsonl", note=f"{len(rows)} rows")


def measure_sample(folder: Path, quick: bool, models: bool) -> Column:
    column = Column(folder / "sample")
    column.time("--help", times=5)
    column.time("import", SAMPLE)
    if models:
        time_generation(column, 2 if quick else 20)
        column.time("rank")
    time_dataset(column, [SAMPLE])
    if models:
        time_scoring(column)
        column.time("evaluate ranker")
        column.time_in_process("Python call", in_process.live_calls, 4 if quick else 12)
    if models and not quick:
        for model in ("ranker", "generator"):
            column.time(f"train {model}", "--epochs", 1, note="one epoch")
    return column


def measure_corpus(folder: Path, corpus: Path, models: bool) -> tuple[Column, list[list[str]]]:
    """The column, and the rows of the table of targets."""
    files = sorted(corpus.glob("*/dialogues_*.json"))
    tenth, column = Column(folder / "tenth"), Column(folder / "all")
    tenth.time("import", *files[::10])
    tenth.time("export", "out")
    column.time("import", corpus)
    if models:
        time_generation(column, 5, SAMPLE / "multiwoz")  # its own dialogues are all labelled
    time_dataset(column, [corpus])
    if models:
        time_scoring(column)
        # Ranking all 172,160 candidates would take many times as long as the rest of this run.
        one = Column(folder / "one file")
        one.run("import", files[0])
        column.record("rank", one.run("rank"), "one file of 128 dialogues")

    baseline = apart(in_process.plain_json, files, folder / "dumped.json")
    growth = sum(f.stat().st_size for f in files) / sum(f.stat().st_size for f in files[::10])
    targets = []
    for name, plain in (("import", "json.load"), ("export", "json.dump")):
        ours, small, (seconds, cpu_seconds) = column.costs[name], tenth.costs[name], baseline[plain]
        targets += [
            [
                f"`{name}` against `{plain}` of the same files ({duration(seconds)})",
                "5×",
                f"{ours.seconds / seconds:.1f}× ({ours.cpu_seconds / cpu_seconds:.1f}× in CPU)",
            ],
            [
                f"`{name}`: time for {growth:.1f} times the data",
                "about 10×",
                f"{ours.seconds / small.seconds:.1f}×",
            ],
            [
                f"`{name}`: peak memory for {growth:.1f} times the data",
                "follows the largest file",
                f"{ours.megabytes:.0f} MB against {small.megabytes:.0f} MB",
            ],
        ]
    return column, targets


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--quick", action="store_true", help="the sample alone, 2 dialogues generated"
    )
    parser.add_argument("--no-models", action="store_true", help="leave out all that loads a model")
    options = parser.parse_args()
    if not (options.quick or os.environ.get("ACCENTOR_DATA")):
        parser.error("set ACCENTOR_DATA to the folder that holds accentor-sgd, or use --quick")
    os.environ.pop("ACCENTOR_DB", None)
    with tempfile.TemporaryDirectory() as name:
        folder, models, targets = Path(name), not options.no_models, []
        columns = {"sample": measure_sample(folder, options.quick, models)}
        if not options.quick:
            corpus = Path(os.environ["ACCENTOR_DATA"]).resolve() / "accentor-sgd"
            columns["all of ACCENTOR-SGD"], targets = measure_corpus(folder, corpus, models)

    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}.\n")
    for table in ("command", "page", "Python call"):
        cells = [column.cells[table] for column in columns.values()]
        names = dict.fromkeys(name for each in cells for name in each)
        print_table([table, *columns], [[n, *(each.get(n, "–") for each in cells)] for n in names])
    starts = [
        [f"`{name}`", "0.5 s", duration(column.costs[name].seconds)]
        for name, column in (("--help", columns["sample"]), ("status", [*columns.values()][-1]))
    ]
    print_table(["measure", "target", "result"], starts + targets)


if __name__ == "__main__":
    main()
