"""Assignments, and the append-only answers to them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, insert, select, update

from accentor_collect.store.crowd_tables import annotators, answers, assignments, tasks
from accentor_collect.store.database import Connection, Record

_ASSIGN = insert(assignments).returning(assignments)
_ASSIGNMENT = select(assignments).filter_by(id=bindparam("key"), annotator_id=bindparam("me"))
_UPDATE = update(assignments).where(assignments.c.id == bindparam("key"))
_APPEND = insert(answers)
_in_force = (answers.c.assignment_id == assignments.c.id) & (
    answers.c.revision == assignments.c.revision
)
_COUNTED = (
    select(
        *assignments.c["id", "task_id", "annotator_id", "layout"],
        *answers.c["choices", "notes"],
        *annotators.c["person", "gold_right", "gold_wrong"],
    )
    .select_from(assignments.join(answers, _in_force).join(annotators))
    .where(assignments.c.state == "done", ~annotators.c.blocked)
    .order_by(assignments.c.submitted_at, assignments.c.id)
)
_COUNTED_OF_TASK = _COUNTED.where(assignments.c.task_id == bindparam("task"))


def assign(
    connection: Connection, task_id: int, annotator_id: int, layout: list[Any], now: float
) -> Record:
    values = {"task_id": task_id, "annotator_id": annotator_id, "layout": layout}
    return connection.execute(_ASSIGN, {**values, "state": "open", "started_at": now}).one()


def assignment(connection: Connection, assignment_id: int, annotator_id: int) -> Record | None:
    """An assignment, if it is this annotator's."""
    return connection.execute(_ASSIGNMENT, {"key": assignment_id, "me": annotator_id}).first()


def update_assignments(connection: Connection, changes: Sequence[dict[str, Any]]) -> None:
    """Each change names its assignment as `key`."""
    connection.execute(_UPDATE, changes)


def append(connection: Connection, **values: Any) -> None:
    connection.execute(_APPEND, values)


def revisions(connection: Connection, assignment_id: int) -> list[Record]:
    query = select(answers).filter_by(assignment_id=assignment_id).order_by(answers.c.revision)
    return list(connection.execute(query))


def counted(connection: Connection, task_id: int) -> Sequence[Record]:
    """The answers in force that count towards a task, earliest first."""
    return connection.execute(_COUNTED_OF_TASK, {"task": task_id}).all()


def counted_in_study(connection: Connection, study_id: int) -> Sequence[Record]:
    query = _COUNTED.join(tasks, tasks.c.id == assignments.c.task_id)
    return connection.execute(
        query.where(tasks.c.study_id == study_id, tasks.c.kind == "work")
    ).all()
