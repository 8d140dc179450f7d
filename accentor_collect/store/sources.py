"""Storing imported files, and reading dialogues back as their files had them."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, select, text, update

from accentor_collect.domain import Dialogue
from accentor_collect.formats.carried import CarriedLabel
from accentor_collect.formats.corpus import SourceDialogue
from accentor_collect.formats.files import dump_json, parse_json
from accentor_collect.store.reading import as_dialogue
from accentor_collect.store.source_tables import (
    source_dialogues,
    source_files,
    source_members,
    source_origins,
)
from accentor_collect.store.tables import candidates, dialogues, labels

_IMPORT_LOCK = 2002


class StoredDialogue(NamedTuple):
    pk: int
    dialogue: Dialogue
    layout: str  # sgd, multiwoz (2.0 and 2.1), multiwoz22, convlab, chat or table
    raw: dict[str, Any]  # as in its file, less any labels


class Identity(NamedTuple):
    pk: int
    corpus: str
    split: str
    dialogue_id: str
    layout: str | None


class SourceFile(NamedTuple):
    corpus: str
    split: str
    name: str
    origin: str
    layout: str
    form: str = "{}"
    content: str | None = None


class Origin(NamedTuple):
    path: str
    size: int
    modified_ns: int


def in_scope(
    corpus: str | None, split: str | None = None, table: Table = dialogues
) -> list[ColumnElement[bool]]:
    wanted = ((table.c.corpus, corpus), (table.c.split, split))
    return [column == value for column, value in wanted if value is not None]


def stored_dialogues(
    connection: Connection,
    corpus: str | None = None,
    split: str | None = None,
    pks: Collection[int] | None = None,
) -> Iterator[StoredDialogue]:
    """In order of import, one at a time. `pks` takes up to a few thousand keys."""
    query = (
        select(dialogues, *source_dialogues.c["layout", "raw"])
        .join(source_dialogues)
        .where(*in_scope(corpus, split), *([] if pks is None else [dialogues.c.id.in_(pks)]))
        .order_by(dialogues.c.id)
        .execution_options(yield_per=500)
    )
    for row in connection.execute(query):
        yield StoredDialogue(row.id, as_dialogue(row), row.layout, json.loads(row.raw))


def stored_schemas(
    connection: Connection, corpus: str | None = None
) -> dict[tuple[str, str], list[dict[str, Any]]]:
    """The services of each imported `schema.json`, by corpus and split."""
    query = select(*source_files.c["corpus", "split", "name", "content"]).where(
        func.lower(source_files.c.name).endswith("schema.json"),
        source_files.c.content.is_not(None),
        *in_scope(corpus, table=source_files),
    )
    found: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in connection.execute(query.order_by(source_files.c.id)):
        services = parse_json(row.content, row.name)
        if isinstance(services, list):
            found.setdefault((row.corpus, row.split), []).extend(services)
    return found


def identities(
    connection: Connection, corpus: str | None = None, split: str | None = None
) -> list[Identity]:
    query = (
        select(*dialogues.c["id", "corpus", "split", "dialogue_id"], source_dialogues.c.layout)
        .outerjoin(source_dialogues)
        .where(*in_scope(corpus, split))
        .order_by(dialogues.c.id)
    )
    return [Identity._make(row) for row in connection.execute(query)]


def raw_json(connection: Connection, pks: Collection[int]) -> dict[int, str]:
    query = select(*source_dialogues.c["dialogue_pk", "raw"])
    rows = connection.execute(query.where(source_dialogues.c.dialogue_pk.in_(pks)))
    return {row.dialogue_pk: row.raw for row in rows}


def files(connection: Connection, corpus: str | None = None) -> dict[int, SourceFile]:
    query = select(source_files).where(*in_scope(corpus, table=source_files))
    return {row[0]: SourceFile(*row[1:]) for row in connection.execute(query.order_by("id"))}


def members(connection: Connection, file_id: int) -> list[int]:
    query = select(source_members.c.dialogue_pk).where(source_members.c.file_id == file_id)
    return list(connection.scalars(query.order_by(source_members.c.place)))


def origins(connection: Connection) -> set[Origin]:
    return {Origin(*row[1:]) for row in connection.execute(select(source_origins))}


def lock_imports(connection: Connection) -> None:
    """One import at a time, until the transaction ends. SQLite's write lock already does that."""
    if connection.dialect.name == "postgresql":
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_IMPORT_LOCK})"))


def add_origins(connection: Connection, found: set[Origin]) -> None:
    rows = [origin._asdict() for origin in sorted(found - origins(connection))]
    if rows:
        connection.execute(insert(source_origins), rows)


def save_file(
    connection: Connection, file: SourceFile, pks: Sequence[int] = (), replaces: int | None = None
) -> int:
    if replaces is None:
        added = connection.execute(
            insert(source_files).returning(source_files.c.id), file._asdict()
        )
        file_id = added.scalar_one()
    else:
        file_id = replaces
        connection.execute(update(source_files).where(source_files.c.id == file_id), file._asdict())
        connection.execute(delete(source_members).where(source_members.c.file_id == file_id))
    rows = [{"file_id": file_id, "place": place, "dialogue_pk": pk} for place, pk in enumerate(pks)]
    if rows:
        connection.execute(insert(source_members), rows)
    return file_id


def add_dialogues(
    connection: Connection, corpus: str, layout: str, new: Sequence[SourceDialogue]
) -> list[int]:
    rows = [
        {"corpus": corpus, "split": split, "dialogue_id": dialogue_id, "turns": dump_json(turns)}
        for split, dialogue_id, turns, *_ in new
    ]
    pks = _insert(connection, dialogues, rows)
    raws = [
        {"dialogue_pk": pk, "layout": layout, "raw": dialogue.raw}
        for pk, dialogue in zip(pks, new, strict=True)
    ]
    if raws:
        connection.execute(insert(source_dialogues), raws)
    return pks


def add_labels(connection: Connection, new: Sequence[tuple[int, CarriedLabel]]) -> None:
    """Each label arrives with a candidate of its own."""
    rows = [
        {
            "dialogue_pk": pk,
            "turn": turn,
            "position": position,
            "text": said,
            "generator": "imported",
        }
        for pk, (turn, position, said, *_) in new
    ]
    ids = _insert(connection, candidates, rows, candidates.c.generator == "imported")
    rows = [
        {
            "candidate_id": candidate_id,
            "label": label.label,
            "justification": label.justification,
            "labelled_by": label.labelled_by,
            "origin": "imported",
        }
        for candidate_id, (_, label) in zip(ids, new, strict=True)
    ]
    if rows:
        connection.execute(insert(labels), rows)


def _insert(
    connection: Connection, table: Table, rows: list[dict[str, Any]], *ours: ColumnElement[bool]
) -> list[int]:
    """The new ids, in order. An ordered RETURNING would cost SQLite a statement for each row."""
    if not rows:
        return []
    last = connection.scalar(select(func.max(table.c.id))) or 0
    connection.execute(insert(table), rows)
    return list(
        connection.scalars(select(table.c.id).where(table.c.id > last, *ours).order_by("id"))
    )
