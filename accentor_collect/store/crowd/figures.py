"""Totals for the dashboard and for payment."""

from collections.abc import Sequence

from sqlalchemy import case, func, select

from accentor_collect.store.crowd_tables import annotators, assignments, items, links, seats, tasks
from accentor_collect.store.database import Connection, Record
from accentor_collect.store.tables import candidates, dialogues, labels

_LONGEST_SECONDS_AN_ANSWER = 60  # any longer was a break
_FASTEST_SECONDS_AN_ANSWER = 1
_LONGEST_CHECK_SECONDS = 20 * 60


def seats_left(connection: Connection, study_id: int) -> int:
    return connection.execute(select(func.count()).where(seats.c.study_id == study_id)).scalar_one()


def at_work(connection: Connection, now: float) -> set[int]:
    """The annotators who hold a seat, or were lately given a check, which has none."""
    holding = select(seats.c.holder_id).where(seats.c.free_at > now)
    checked = (
        select(annotators.c.id)
        .join(assignments, assignments.c.id == annotators.c.assignment_id)
        .join(tasks, tasks.c.id == assignments.c.task_id)
        .where(tasks.c.kind != "work", assignments.c.started_at > now - _LONGEST_CHECK_SECONDS)
    )
    return set(connection.scalars(holding.union(checked)))


def work_times(connection: Connection, study_id: int) -> Sequence[Record]:
    """When each task that filled a seat was started and submitted."""
    query = (
        select(*assignments.c["started_at", "submitted_at"])
        .join(tasks, tasks.c.id == assignments.c.task_id)
        .where(assignments.c.state == "done", tasks.c.study_id == study_id, tasks.c.kind == "work")
    )
    return connection.execute(query).all()


def label_groups(connection: Connection) -> Sequence[Record]:
    """People's final labels, counted by everything that the dashboard breaks them down by."""
    keys = (
        *labels.c["label", "justification", "origin"],
        *candidates.c["generator", "position", "rank", "explored"],
    )
    query = select(*keys, func.count().label("size")).join(candidates).group_by(*keys)
    return connection.execute(query.where(labels.c.labelled_by == "human")).all()


def vote_patterns(connection: Connection, corpus: str | None) -> dict[tuple[int, int], int]:
    """How many candidates have each pair of good and bad votes, among those with two or more."""
    good, bad = items.c.first_good, items.c.first_bad
    query = select(good, bad, func.count()).where(good + bad > 1).group_by(good, bad)
    if corpus is not None:
        query = query.select_from(items.join(tasks).join(dialogues)).where(
            dialogues.c.corpus == corpus
        )
    return {(good, bad): size for good, bad, size in connection.execute(query)}


def conduct(connection: Connection) -> dict[int, Record]:
    """Each annotator's totals over their paid tasks."""
    taken, answered = assignments.c.submitted_at - assignments.c.started_at, assignments.c.answered
    longest = answered * _LONGEST_SECONDS_AN_ANSWER
    query = (
        select(
            assignments.c.annotator_id,
            func.sum(case((taken > longest, longest), else_=taken)).label("seconds"),
            func.count().filter(taken < answered * _FASTEST_SECONDS_AN_ANSWER).label("rushed"),
            *(func.sum(c).label(c.name) for c in assignments.c["positive", "compared", "harsher"]),
        )
        .join(tasks)
        .where(assignments.c.revision > 0, tasks.c.kind.in_(["work", "gold"]))
        .group_by(assignments.c.annotator_id)
    )
    return {row.annotator_id: row for row in connection.execute(query)}


def done_by_link(connection: Connection) -> dict[int, Record]:
    """The `people` who joined through each link, and what they have `done` and `answered`."""
    sums = (func.coalesce(func.sum(c), 0).label(c.name) for c in annotators.c["done", "answered"])
    query = select(links.c.id, func.count(annotators.c.id).label("people"), *sums)
    rows = connection.execute(query.outerjoin(annotators).group_by(links.c.id))
    return {row.id: row for row in rows}
