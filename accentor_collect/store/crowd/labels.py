"""The candidates of labelling tasks, their final labels, and the admin's decisions."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Integer, bindparam, cast, delete, func, insert, select, update

from accentor_collect.domain import Dialogue
from accentor_collect.store.crowd_tables import decisions, items, tasks
from accentor_collect.store.database import Connection, Record
from accentor_collect.store.reading import as_dialogue
from accentor_collect.store.tables import candidates, dialogues, labels

JUDGED = (
    candidates.outerjoin(labels, labels.c.candidate_id == candidates.c.id)
    .outerjoin(items, items.c.candidate_id == candidates.c.id)
    .outerjoin(decisions, decisions.c.candidate_id == candidates.c.id)
)
_PLACE = candidates.c["id", "dialogue_pk", "turn", "position", "text"]
_READING_ORDER = (candidates.c.turn, candidates.c.position, candidates.c.id)
_of_task = items.c.task_id == bindparam("task")
_CANDIDATES = select(*_PLACE, items.c.wanted).join(items).where(_of_task).order_by(*_READING_ORDER)
_TALLIES = (
    select(items, *labels.c["justification", "origin", "confidence"])
    .outerjoin(labels, labels.c.candidate_id == items.c.candidate_id)
    .where(_of_task)
)
_DIALOGUE = select(dialogues).where(dialogues.c.id == bindparam("key"))
_SET_TALLY = update(items).where(items.c.candidate_id == bindparam("key"))
_DROP_CROWD_LABEL = delete(labels).filter_by(candidate_id=bindparam("key"), origin="crowd")
_ADD_LABEL = insert(labels)


def dialogue(connection: Connection, pk: int) -> Dialogue:
    return as_dialogue(connection.execute(_DIALOGUE, {"key": pk}).one())


def candidates_of(connection: Connection, task_id: int) -> Sequence[Record]:
    """In reading order, each with the number of opinions that it still needs."""
    return connection.execute(_CANDIDATES, {"task": task_id}).all()


def tallies(connection: Connection, task_id: int) -> Sequence[Record]:
    return connection.execute(_TALLIES, {"task": task_id}).all()


def set_tallies(connection: Connection, changes: Sequence[dict[str, Any]]) -> None:
    """Each change names its candidate as `key`."""
    if changes:
        connection.execute(_SET_TALLY, changes)


def replace_crowd_labels(
    connection: Connection, dropped: Collection[int], added: Sequence[dict[str, Any]]
) -> None:
    """Imported and adjudicated labels are never dropped."""
    if dropped:
        connection.execute(_DROP_CROWD_LABEL, [{"key": key} for key in dropped])
    if added:
        rows = [{**row, "labelled_by": "human", "origin": "crowd"} for row in added]
        connection.execute(_ADD_LABEL, rows)


def open_to_the_crowd(connection: Connection) -> Sequence[Record]:
    """The answered candidates whose label is the crowd's to give."""
    query = (
        select(*items.c["candidate_id", "wanted"], labels.c.label)
        .outerjoin(labels, labels.c.candidate_id == items.c.candidate_id)
        .where(items.c.good + items.c.bad > 0, func.coalesce(labels.c.origin, "crowd") == "crowd")
    )
    return connection.execute(query).all()


def add_suggestion(connection: Connection, original: Record, text: str) -> int | None:
    """Store a person's wording beside the original, unless it is already up for labelling."""
    place = {"dialogue_pk": original.dialogue_pk, "turn": original.turn}
    values = {**place, "position": original.position, "text": text}
    known = select(candidates.c.id).filter_by(**values).join(items)
    if connection.execute(known).first():
        return None
    added = insert(candidates).returning(candidates.c.id)
    return connection.scalar(added, {**values, "generator": "human"})


def candidate(connection: Connection, candidate_id: int) -> Record | None:
    query = select(*_PLACE, items.c.task_id).outerjoin(items)
    return connection.execute(query.where(candidates.c.id == candidate_id)).first()


def decide(
    connection: Connection, candidate_id: int, label: str, justification: str, *, gold: bool
) -> None:
    """Record the admin's label. An imported label that it overrules is kept with the decision."""
    withdraw(connection, candidate_id)
    dropped = delete(labels).filter_by(candidate_id=candidate_id).returning(labels)
    old = connection.execute(dropped).first()
    replaced = old._asdict() if old and old.origin != "crowd" else None
    key = {"candidate_id": candidate_id}
    connection.execute(insert(decisions), {**key, "replaced": replaced, "gold": gold})
    final = {"label": label, "justification": justification, "confidence": 1.0}
    connection.execute(
        _ADD_LABEL, {**key, **final, "labelled_by": "human", "origin": "adjudicated"}
    )


def withdraw(connection: Connection, candidate_id: int) -> None:
    """Take back the admin's label, if there is one, and restore what it overruled."""
    dropped = delete(decisions).filter_by(candidate_id=candidate_id).returning(decisions)
    if decision := connection.execute(dropped).first():
        connection.execute(delete(labels).filter_by(candidate_id=candidate_id))
        if decision.replaced:
            connection.execute(_ADD_LABEL, decision.replaced)


def mark_changed(connection: Connection, pk: int) -> None:
    connection.execute(update(dialogues).filter_by(id=pk), {"selection_changed": True})


def gold_candidates(connection: Connection, pk: int) -> Sequence[Record]:
    """A dialogue's candidates that people labelled elsewhere, or that the admin marked as gold."""
    imported = (labels.c.origin == "imported") & (labels.c.labelled_by == "human")
    query = (
        select(*_PLACE, labels.c.label, tasks.c.subject)
        .select_from(JUDGED.outerjoin(tasks, tasks.c.id == items.c.task_id))
        .where(candidates.c.dialogue_pk == pk, imported | decisions.c.gold)
    )
    return connection.execute(query.order_by(*_READING_ORDER)).all()


def balanced_imports(connection: Connection, limit: int) -> Sequence[int]:
    """Dialogues whose imported labels are about half good, so that no constant answer passes."""
    good, total = func.sum(cast(labels.c.label == "good", Integer)), func.count()
    query = (
        select(candidates.c.dialogue_pk)
        .join(labels)
        .where(labels.c.origin == "imported", labels.c.labelled_by == "human")
        .group_by(candidates.c.dialogue_pk)
        .having((good * 10).between(total * 4, total * 6))
        .order_by(candidates.c.dialogue_pk)
    )
    return connection.scalars(query.limit(limit)).all()
