"""The server's CPU time for "submit ten labels and get the next task", beside Potato's.

    python benchmarks/annotation.py [--quick]

64 simulated annotators work at once over HTTP on loopback, three for each dialogue. Potato is
installed into benchmarks/.peers on the first run. The last line is JSON.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import annotation_crowd as crowd
import annotation_potato as potato
import psutil

from accentor_collect.store.database import Database
from accentor_collect.workflows.crowd import joining, setup
from accentor_collect.workflows.crowd.desk import Desk
from accentor_collect.workflows.crowd.job import Answer

ANNOTATORS, OPINIONS, DIALOGUES = 64, 3, 10_000
ADMIN_PAGES = ("", "annotators", "ties", "disputes", "dialogues", "dialogues?q=absent", "links")


class Load(NamedTuple):
    cycles: int
    cpu_ms_per_cycle: float
    cycles_per_second: float
    errors: int


class Result(NamedTuple):
    load: Load
    audit: crowd.Audit
    page_seconds: dict[str, float]


def drive(server: psutil.Process, annotators: Sequence[Any], cycles_each: int) -> Load:
    """Everyone works at once, after one cycle each to warm the server up."""

    def work(annotator: Any, cycles: int) -> tuple[int, int]:
        done = errors = 0
        for _ in range(cycles):
            try:
                if not annotator.cycle():
                    break
                done += 1
            except (crowd.HttpError, ConnectionError) as error:
                errors += 1
                messages[" ".join(str(error).split())[:100]] += 1
        return done, errors

    messages: Counter[str] = Counter()
    with ThreadPoolExecutor(len(annotators)) as pool:
        warm = list(pool.map(lambda annotator: work(annotator, 1), annotators))
        cpu, start = crowd.cpu_seconds(server), time.perf_counter()
        counts = list(pool.map(lambda annotator: work(annotator, cycles_each), annotators))
        cpu, seconds = crowd.cpu_seconds(server) - cpu, time.perf_counter() - start
    for message, times in messages.most_common(3):
        print(f"{times} times: {message}", file=sys.stderr)
    done = sum(done for done, _ in counts)
    tried = sum(map(sum, counts))  # a failed cycle must not make the others look dearer
    return Load(
        done, 1000 * cpu / tried, done / seconds, sum(errors for _, errors in warm + counts)
    )


def measure(
    dialogues: int, cycles_each: int, opinions: int = OPINIONS, answered: int = 0
) -> Result:
    """`answered` tasks are done before the server starts, and then the dashboard is timed too."""
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder, "bench.db")) as database:
        crowd.fill(database, dialogues)
        _answer_in_advance(database, answered, opinions)
        with crowd.serving(database.name) as server:
            annotators = [crowd.Annotator(server.link, f"person {n}") for n in range(ANNOTATORS)]
            load = drive(server.process, annotators, cycles_each)
            pages = _time_pages(server.admin_link) if answered else {}
        acknowledged = {key: sent for each in annotators for key, sent in each.acknowledged.items()}
        return Result(load, crowd.audit(database, acknowledged, opinions), pages)


def _answer_in_advance(database: Database, tasks: int, opinions: int) -> None:
    (link,) = setup.prepare(database, opinions=opinions).links
    desk, chance = Desk(database), random.Random(0)
    for number in range(tasks // 100):
        me = joining.join_by_name(database, link, f"early {number}").id
        joining.finish_guidelines(database, me)
        screen = desk.current(me)
        for _ in range(100):
            choices = chance.choices(crowd.JUSTIFICATIONS, k=crowd.CANDIDATES)
            screen = desk.submit(me, screen["id"], 1, Answer(choices, [""] * crowd.CANDIDATES))
        desk.pause(me)


def _time_pages(admin_link: str) -> dict[str, float]:
    browser = crowd.Browser(admin_link)
    browser.open(admin_link)

    def seconds(page: str) -> float:
        start = time.perf_counter()
        browser.open(page)
        return time.perf_counter() - start

    pages = [f"/admin/{page}" for page in ADMIN_PAGES]
    return {page: statistics.median(seconds(page) for _ in range(3)) for page in pages}


def measure_potato(cycles_each: int) -> Load:
    with (
        tempfile.TemporaryDirectory() as folder,
        potato.serving(Path(folder), DIALOGUES, OPINIONS) as (process, address),
    ):
        annotators = [potato.Annotator(address, f"person{n}") for n in range(ANNOTATORS)]
        return drive(process, annotators, cycles_each)


def show(title: str, load: Load) -> None:
    print(
        f"{title:<48}{load.cpu_ms_per_cycle:7.2f} ms CPU a cycle{load.cycles_per_second:7.0f} a "
        f"second{load.cycles:7,} cycles{load.errors:4} errors",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="fewer cycles, and 20,000 labels")
    quick = parser.parse_args().quick
    cycles, peer_cycles, finished = (10, 2, 2000) if quick else (40, 8, 20_000)

    sized = {}
    for size in [DIALOGUES] if quick else [2000, DIALOGUES, 20_000]:
        sized[size] = measure(size, cycles)
        show(f"accentor-collect, {size:,} dialogues", sized[size].load)
    peer = measure_potato(peer_cycles)
    show(f"{potato.REQUIREMENT}, {DIALOGUES:,} dialogues", peer)
    # The last twentieth of a job, until the pool has run out.
    end = measure(finished, sys.maxsize, opinions=1, answered=finished * 19 // 20)
    show(f"the end of {finished:,} dialogues, one opinion each", end.load)
    race = measure(200, sys.maxsize)
    show("200 dialogues, until none is left", race.load)
    for page, seconds in end.page_seconds.items():
        print(f"{page:<48}{seconds:7.2f} s at {finished * crowd.CANDIDATES:,} labels")

    cost = {size: result.load.cpu_ms_per_cycle for size, result in sized.items()}
    results = [*sized.values(), end, race]
    figures = {
        "cpu_ms_per_cycle": cost[DIALOGUES],
        "potato_cpu_ms_per_cycle": peer.cpu_ms_per_cycle,
        "vs_potato": peer.cpu_ms_per_cycle / cost[DIALOGUES],
        **({} if quick else {"growth_2000_to_20000": cost[20_000] / cost[2000]}),
        "dashboard_seconds": end.page_seconds["/admin/"],
        "dashboard_labels": finished * crowd.CANDIDATES,
        "errors": sum(result.load.errors for result in results),
        "lost": sum(result.audit.lost for result in results),
        "over_assigned": sum(result.audit.over_assigned for result in results),
        "potato_errors": peer.errors,
    }
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
