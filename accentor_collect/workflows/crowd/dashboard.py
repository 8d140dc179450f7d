"""What the dashboard shows."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from accentor_collect.stats.aggregation import LABEL_OF
from accentor_collect.store.crowd import figures, people
from accentor_collect.store.crowd.counts import counts as read_counts
from accentor_collect.store.database import Database, Record
from accentor_collect.workflows.agreement import agreement
from accentor_collect.workflows.crowd.payments import earnings

_PACE_WINDOW_SECONDS = 30 * 60
_ACTIVITY_BARS = 40
_CONSTANT_SHARE, _CONSTANT_AFTER = 0.95, 30  # of the answers; answers


class Share(NamedTuple):
    name: str
    part: int
    whole: int


class Activity(NamedTuple):
    seconds: int  # that each count covers
    tasks: list[int]  # the latest last


def overview(database: Database) -> dict[str, Any]:
    now = time.time()
    with database.read() as connection:
        (study,) = people.find_studies(connection, kind="label")
        counts, groups = read_counts(connection), figures.label_groups(connection)
        seats_left = figures.seats_left(connection, study.id)
        times = figures.work_times(connection, study.id)
        done = figures.done_by_link(connection)
        links = people.find_links(connection, study_id=study.id)
        agreed, at_work = agreement(connection), figures.at_work(connection, now)
    reasons: Counter[str] = Counter()
    for group in groups:
        reasons[group.justification] += group.size
    good = sum(g.size for g in groups if g.label == "good" and g.origin != "imported")
    cost = sum((earnings(link.terms["pay"], done[link.id].done) for link in links), Decimal(0))
    recent = [start for start, end in times if end > now - _PACE_WINDOW_SECONDS]
    paid_answers = sum(done[link.id].answered for link in links)
    return {
        "counts": counts,
        "at_work": len(at_work),
        "seats_left": seats_left,
        "seconds_left": seats_left * (now - min(recent)) / len(recent) if recent else None,
        "activity": _activity([now - end for _, end in times]) if times else None,
        "agreement": agreed,
        "cost": cost,
        "cost_per_good": cost / good if good else None,
        "answers_per_good": paid_answers / good if good else None,
        "justifications": [Share(name, reasons[name], counts["labelled"]) for name in LABEL_OF],
        "good_rates": {
            "generator": _good_rates(groups, lambda g: g.generator),
            "position": _good_rates(groups, lambda g: g.position),
            "rank": _good_rates(groups, lambda g: "below the cut" if g.explored else g.rank),
        },
    }


def _activity(ages: Sequence[float]) -> Activity:
    seconds = 60 * (int(max(0, *ages) / (60 * _ACTIVITY_BARS)) + 1)
    counts = Counter(int(max(age, 0) / seconds) for age in ages)
    return Activity(seconds, [counts[bar] for bar in reversed(range(_ACTIVITY_BARS))])


def _good_rates(groups: Sequence[Record], key: Callable[[Record], Any]) -> list[Share]:
    sizes: dict[Any, Counter[str]] = defaultdict(Counter)
    for group in groups:
        sizes[key(group)][group.label] += group.size
    names = sorted(sizes.keys() - {None}, key=lambda name: (isinstance(name, str), name))
    return [Share(str(name), sizes[name]["good"], sizes[name].total()) for name in names]


class Conduct(NamedTuple):
    annotator: Record
    seconds_per_answer: float | None
    positive_share: float | None  # of good labels, or of votes for the left side
    strictness: float | None  # their share of bad labels less others', on the same candidates
    flags: list[str]


def annotators(database: Database) -> list[Conduct]:
    with database.read() as connection:
        everyone, totals = people.find_annotators(connection), figures.conduct(connection)
    conduct = (_conduct(annotator, totals.get(annotator.id)) for annotator in everyone)
    return sorted(conduct, key=lambda each: not each.flags)


def _conduct(annotator: Record, totals: Record | None) -> Conduct:
    if totals is None:
        return Conduct(annotator, None, None, None, [])
    share = totals.positive / annotator.answered
    one_sided = max(share, 1 - share) >= _CONSTANT_SHARE
    flags = {
        "too fast": 2 * totals.rushed > annotator.done,
        "constant answers": one_sided and annotator.answered >= _CONSTANT_AFTER,
    }
    return Conduct(
        annotator,
        totals.seconds / annotator.answered,
        share,
        totals.harsher / totals.compared if totals.compared else None,
        [name for name, raised in flags.items() if raised],
    )


def link_use(database: Database) -> dict[int, Record]:
    with database.read() as connection:
        return figures.done_by_link(connection)
