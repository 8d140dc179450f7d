"""Leasing. A task has a seat for each opinion that it still needs. Only seats are claimed."""

from collections.abc import Iterable

from sqlalchemy import Exists, bindparam, delete, exists, insert, or_, select, update

from accentor_collect.store.crowd_tables import seats, seen, tasks
from accentor_collect.store.database import Connection, Record


def already_seen() -> Exists:
    """Whether the person bound as `who` has seen what a task shows."""
    return exists().where(
        seen.c.person == bindparam("who"),
        seen.c.study_id == tasks.c.study_id,
        seen.c.subject.in_([tasks.c.subject, tasks.c.other_subject]),
    )


_seat = seats.alias("seat")
_is_free = _seat.c.free_at <= bindparam("now")
_is_mine = _seat.c.holder_id == bindparam("me")
_LEASE = update(seats).values(holder_id=bindparam("me"), free_at=bindparam("until"))

# A scalar subquery on the task keeps both planners walking the seats in their index's order.
_is_new = select(~already_seen()).where(tasks.c.id == _seat.c.task_id).scalar_subquery()
_UNSEEN = select(_seat.c.id).where(_seat.c.study_id == bindparam("study"), _is_new).limit(1)
_NEXT_FREE = _UNSEEN.where(_is_free).order_by(_seat.c.priority, _seat.c.id)
_CLAIM = _LEASE.where(seats.c.id == _NEXT_FREE.scalar_subquery()).returning(seats.c.task_id)

_MINE_OR_FREE = (
    select(_seat.c.id)
    .where(_seat.c.task_id == bindparam("task"), or_(_is_mine, _is_free))
    .order_by(_is_mine.desc().nulls_last(), _seat.c.free_at)
    .limit(1)
    .scalar_subquery()
)
_RENEW = _LEASE.where(seats.c.id == _MINE_OR_FREE)
_FILL = delete(seats).where(seats.c.id == _MINE_OR_FREE)
_OF_TASK = select(*seats.c["id", "free_at"]).where(seats.c.task_id == bindparam("task"))
_ADD = insert(seats)
_SEE = insert(seen)


def claim(connection: Connection, annotator: Record, now: float, until: float) -> int | None:
    """Lease the first free seat of a task that is new to this person, and name the task."""
    values = {"study": annotator.study_id, "who": annotator.person, "me": annotator.id}
    return connection.scalar(_CLAIM, {**values, "now": now, "until": until})


def any_left(connection: Connection, study_id: int, person: str) -> bool:
    """Whether a seat that this person could take exists, even one that someone holds now."""
    return connection.scalar(_UNSEEN, {"study": study_id, "who": person}) is not None


def renew(
    connection: Connection, task_id: int, annotator_id: int, now: float, until: float
) -> bool:
    """Extend the annotator's lease; if their seat went to another, take a free one of the task."""
    values = {"task": task_id, "me": annotator_id, "now": now, "until": until}
    return connection.execute(_RENEW, values).rowcount == 1


def fill(connection: Connection, task_id: int, annotator_id: int, now: float) -> bool:
    """Use up the annotator's seat, or a free one. False if the task has none for them."""
    values = {"task": task_id, "me": annotator_id, "now": now}
    return connection.execute(_FILL, values).rowcount == 1


def release(connection: Connection, annotator_id: int) -> None:
    held = update(seats).where(seats.c.holder_id == annotator_id)
    connection.execute(held, {"holder_id": None, "free_at": 0})


def add(connection: Connection, counts: Iterable[tuple[Record, int]]) -> None:
    rows = [
        {"task_id": task.id, "study_id": task.study_id, "priority": task.priority}
        for task, count in counts
        for _ in range(count)
    ]
    if rows:
        connection.execute(_ADD, rows)


def resize(connection: Connection, task: Record, wanted: int) -> None:
    """Give a task exactly this many seats. Those that nobody holds are the first to go."""
    present = sorted(connection.execute(_OF_TASK, {"task": task.id}), key=lambda s: -s.free_at)
    add(connection, [(task, wanted - len(present))])
    if surplus := [seat.id for seat in present[wanted:]]:
        connection.execute(delete(seats).where(seats.c.id.in_(surplus)))


def mark_seen(connection: Connection, person: str, task: Record) -> None:
    subjects = {task.subject, task.other_subject} - {None}
    rows = [{"person": person, "study_id": task.study_id, "subject": s} for s in subjects]
    connection.execute(_SEE, rows)


def forget_seen(connection: Connection, person: str, task: Record) -> None:
    row = {"person": person, "study_id": task.study_id, "subject": task.subject}
    connection.execute(delete(seen).filter_by(**row))
