"""A blind audit of the rows that `quality.py --picks PICKS` wrote.

With PICKS alone it prints a shuffled sheet, with the source hidden and case and spacing made alike.
With LABELS, a text file of the numbers of the good items, it prints the figures.
"""

import json
import random
import re
from pathlib import Path
from typing import Any

import click
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from accentor_collect.formats.files import read_json_lines, read_text
from accentor_collect.stats.diversity import phrase_counts
from accentor_collect.text import phrase_key, repair

EACH = 150
SOURCES = ("ours", "accentor")


def print_sheet(sheet: list[dict[str, Any]]) -> None:
    for number, row in enumerate(sheet, 1):
        added = f"[[{repair(row['candidate']).lower()}]]"
        said = [added, row["response"]][:: 1 if row["position"] == "beginning" else -1]
        print(f"{number}. {' | '.join(map(repair, row['history'][-3:]))}\n   => {' '.join(said)}")


def print_figures(
    rows: dict[str, list[dict[str, Any]]], sheet: list[dict[str, Any]], good: set[int]
) -> None:
    for source, everything in rows.items():
        counts = phrase_counts(repair(row["candidate"]) for row in everything)
        audited = [(row, n in good) for n, row in enumerate(sheet, 1) if row["source"] == source]
        passed = [repair(row["candidate"]) for row, is_good in audited if is_good]
        # A phrase that was selected n times counts 1/n each time.
        distinct = sum(1 / counts[phrase_key(text)] for text in passed) / EACH
        interval = binomtest(len(passed), EACH).proportion_ci(method="wilson")
        figures = {
            "good_rate": len(passed) / EACH,
            "interval_95": [round(end, 3) for end in interval],
            "distinct_good_in_1000": round(1000 * distinct),
        }
        if source == "accentor":
            crowd = [row["label"] == "good" for row, _ in audited]
            audit = [is_good for _, is_good in audited]
            figures["crowd_good_rate"] = sum(crowd) / EACH
            figures["agreement"] = sum(map(bool.__eq__, crowd, audit)) / EACH
            figures["kappa"] = cohen_kappa_score(crowd, audit)
        print(json.dumps({source: figures}))


@click.command(help=__doc__)
@click.argument("picks", type=click.Path(exists=True, path_type=Path))
@click.argument("labels", required=False, type=click.Path(exists=True, path_type=Path))
def main(picks: Path, labels: Path | None) -> None:
    read = [row for _, row in read_json_lines(picks)]
    rows = {source: [row for row in read if row["source"] == source] for source in SOURCES}
    rng = random.Random(0)
    sheet = [row for source in SOURCES for row in rng.sample(rows[source], EACH)]
    rng.shuffle(sheet)
    if labels:
        print_figures(rows, sheet, set(map(int, re.findall(r"\d+", read_text(labels)))))
    else:
        print_sheet(sheet)


if __name__ == "__main__":
    main()
