"""`score`: the ranker's and the rules' verdict on candidates from anywhere."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from accentor_collect.filters.rules import check_names, first_broken
from accentor_collect.formats.score_rows import read_score_rows
from accentor_collect.progress import progress
from accentor_collect.recipe import Filters

_ROWS_AT_ONCE = 256


def score_file(path: Path, filters: Filters) -> Iterator[dict[str, Any]]:
    """The file's rows, in order, with `p_good` and `rejected_by`."""
    check_names(filters.rules.skip)
    rows = read_score_rows(path)
    from accentor_collect.filters.classifier import Classifier  # slow, so after the checks

    classifier = Classifier.load(filters.classifier.model, filters.classifier.precision)
    # Sorted, the rows of a dialogue share their context, and the file's order changes no score.
    distinct = sorted({addition for _, addition in rows})
    p_good: list[float] = []
    with progress("Scoring", len(distinct)) as advance:
        for start in range(0, len(distinct), _ROWS_AT_ONCE):
            batch = distinct[start : start + _ROWS_AT_ONCE]
            p_good += classifier.p_good(batch)
            advance(len(batch))
    scores = dict(zip(distinct, p_good, strict=True))
    for row, addition in rows:
        broken = first_broken(addition, filters.rules.skip)
        yield row | {"p_good": scores[addition], "rejected_by": broken}
