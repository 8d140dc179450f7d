"""Tasks, and keeping the labelling tasks in step with the selection."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, delete, exists, insert, or_, select, update

from accentor_collect.store.crowd import people, seats
from accentor_collect.store.crowd_tables import assignments, items, tasks
from accentor_collect.store.crowd_tables import seats as seat_table
from accentor_collect.store.database import Connection, Record
from accentor_collect.store.tables import candidates, dialogues, labels

_BATCH = 1000
_TASK = select(tasks).where(tasks.c.id == bindparam("key"))
_SHOW = update(tasks).where(tasks.c.id == bindparam("key")).values(shown=True)
# A dialogue that ranking is writing now is skipped: its flag is still set for the next call.
_CHANGED = (
    select(dialogues.c.id)
    .where(dialogues.c.selection_changed)
    .limit(_BATCH)
    .with_for_update(key_share=True, skip_locked=True)
)
_UNSEEN_CHECKS = select(tasks.c.id).where(
    tasks.c.study_id == bindparam("study"),
    tasks.c.kind == bindparam("kind"),
    tasks.c.opinions > 0,
    ~seats.already_seen(),
)


def task(connection: Connection, task_id: int) -> Record:
    return connection.execute(_TASK, {"key": task_id}).one()


def find(connection: Connection, **equal: Any) -> list[Record]:
    return list(connection.execute(select(tasks).filter_by(**equal).order_by(tasks.c.id)))


def add(connection: Connection, rows: Sequence[dict[str, Any]]) -> list[Record]:
    """Store tasks, with their seats if they are work."""
    if not rows:
        return []
    added = sorted(connection.execute(insert(tasks).returning(tasks), rows), key=lambda t: t.id)
    seats.add(connection, ((task, task.opinions) for task in added if task.kind == "work"))
    return added


def add_labelling(
    connection: Connection, groups: Sequence[tuple[int, list[int]]], **values: Any
) -> list[Record]:
    """A task for each dialogue key with its candidates' ids. `values` fill the other columns."""
    by_subject = {f"candidates from {ids[0]}": (pk, ids) for pk, ids in groups}
    rows = [
        {"kind": "work", "dialogue_pk": pk, "priority": pk, "subject": subject, **values}
        for subject, (pk, _) in by_subject.items()
    ]
    added = add(connection, rows)
    item_rows = [
        {"candidate_id": candidate_id, "task_id": task.id, "wanted": task.opinions}
        for task in added
        for candidate_id in by_subject[task.subject][1]
    ]
    if item_rows:
        connection.execute(insert(items), item_rows)
    return added


def add_suggestions(
    connection: Connection, group: tuple[int, list[int]], author_id: int, **values: Any
) -> None:
    """A task of suggested wordings, which their author will never be given."""
    (task,) = add_labelling(connection, [group], author_id=author_id, **values)
    seats.mark_seen(connection, people.annotator(connection, author_id).person, task)


def change(connection: Connection, task_id: int, **values: Any) -> None:
    connection.execute(update(tasks).where(tasks.c.id == task_id), values)


def freeze(connection: Connection, task_id: int) -> None:
    connection.execute(_SHOW, {"key": task_id})


def unseen_checks(connection: Connection, annotator: Record, kind: str) -> list[int]:
    """Gold, practice or qualification tasks. One with no opinions wanted is retired."""
    values = {"study": annotator.study_id, "kind": kind, "who": annotator.person}
    return sorted(connection.scalars(_UNSEEN_CHECKS, values))


def touched_by(connection: Connection, annotator_id: int) -> list[Record]:
    """The work that an annotator has answered or suggested."""
    answered = select(assignments.c.task_id).filter_by(annotator_id=annotator_id, state="done")
    touched = or_(tasks.c.id.in_(answered), tasks.c.author_id == annotator_id)
    return list(connection.execute(select(tasks).where(tasks.c.kind == "work", touched)))


def follow_selection(connection: Connection, study_id: int, **redundancy: Any) -> None:
    """Rebuild the unshown tasks of every dialogue whose selection has changed."""
    rebuilt = 0
    while pks := connection.scalars(_CHANGED).all():
        # The flag is cleared before the candidates are read, so a later ranking is never missed.
        changed = update(dialogues).where(dialogues.c.id.in_(pks))
        connection.execute(changed, {"selection_changed": False})
        unshown = (~tasks.c.shown, tasks.c.kind == "work", tasks.c.author_id.is_(None))
        connection.execute(delete(tasks).where(tasks.c.dialogue_pk.in_(pks), *unshown))
        waiting = (
            select(*candidates.c["dialogue_pk", "id"])
            .where(candidates.c.dialogue_pk.in_(pks), candidates.c.rank.is_not(None))
            .where(~exists().where(items.c.candidate_id == candidates.c.id))
            .where(~exists().where(labels.c.candidate_id == candidates.c.id))
        )
        groups = defaultdict(list)
        for pk, candidate_id in sorted(connection.execute(waiting)):
            groups[pk].append(candidate_id)
        add_labelling(connection, list(groups.items()), study_id=study_id, **redundancy)
        rebuilt += len(pks)
    if rebuilt >= _BATCH and connection.dialect.name == "postgresql":
        connection.exec_driver_sql("ANALYZE dialogues, tasks, items, seats")  # for the planner


def change_redundancy(
    connection: Connection, study_id: int, opinions: int, adaptive: bool
) -> list[Record]:
    """Ask for a new number of opinions, but take none from a finished task.

    Returns the tasks that need settling.
    """
    unfinished = exists().where(seat_table.c.task_id == tasks.c.id)
    affected = (
        tasks.c.study_id == study_id,
        tasks.c.kind == "work",
        unfinished | (tasks.c.opinions <= opinions),
    )
    rebuilt = ~tasks.c.shown & tasks.c.author_id.is_(None)
    pks = select(tasks.c.dialogue_pk).where(*affected, rebuilt)
    connection.execute(
        update(dialogues).where(dialogues.c.id.in_(pks)), {"selection_changed": True}
    )
    kept = update(tasks).where(*affected, ~rebuilt).returning(tasks)
    return list(connection.execute(kept, {"opinions": opinions, "adaptive": adaptive}))
