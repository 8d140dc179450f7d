"""Settings, studies, links and annotators."""

from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from accentor_collect.store.crowd_tables import annotators, links, settings, studies
from accentor_collect.store.database import Connection, Record

_STUDY = (studies.c.name.label("study"), studies.c.kind, studies.c.options)
_LINKS = select(links, *_STUDY).join(studies).order_by(links.c.id)
_ANNOTATORS = select(
    annotators, links.c.name.label("link"), *links.c["study_id", "terms", "revoked"], *_STUDY
).select_from(annotators.join(links).join(studies))
_ANNOTATOR = _ANNOTATORS.where(annotators.c.id == bindparam("key"))
_UPDATE_ANNOTATOR = update(annotators).where(annotators.c.id == bindparam("key"))


def setting(connection: Connection, name: str) -> str | None:
    return connection.scalar(select(settings.c.value).where(settings.c.name == name))


def set_setting(connection: Connection, name: str, value: str) -> None:
    connection.execute(delete(settings).where(settings.c.name == name))
    connection.execute(insert(settings), {"name": name, "value": value})


def find_studies(connection: Connection, **equal: Any) -> list[Record]:
    return list(connection.execute(select(studies).filter_by(**equal).order_by(studies.c.id)))


def add_study(connection: Connection, name: str, kind: str, options: dict[str, Any]) -> Record:
    values = {"name": name, "kind": kind, "options": options}
    return connection.execute(insert(studies).returning(studies), values).one()


def set_study_options(connection: Connection, study_id: int, options: dict[str, Any]) -> None:
    connection.execute(update(studies).where(studies.c.id == study_id), {"options": options})


def find_links(connection: Connection, **equal: Any) -> list[Record]:
    conditions = (links.c[name] == value for name, value in equal.items())
    return list(connection.execute(_LINKS.where(*conditions)))


def add_link(connection: Connection, **values: Any) -> Record:
    connection.execute(insert(links), values)
    return find_links(connection, name=values["name"])[0]


def revoke_link(connection: Connection, link_id: int) -> None:
    connection.execute(update(links).where(links.c.id == link_id), {"revoked": True})


def annotator(connection: Connection, annotator_id: int) -> Record:
    """An annotator, with the terms of their link and the options of its study."""
    return connection.execute(_ANNOTATOR, {"key": annotator_id}).one()


def find_annotators(connection: Connection, **equal: Any) -> list[Record]:
    conditions = (annotators.c[name] == value for name, value in equal.items())
    return list(connection.execute(_ANNOTATORS.where(*conditions).order_by(annotators.c.id)))


def add_annotator(connection: Connection, **values: Any) -> Record:
    new_id = connection.execute(insert(annotators).returning(annotators.c.id), values).scalar_one()
    return annotator(connection, new_id)


def update_annotator(connection: Connection, annotator_id: int, **values: Any) -> None:
    connection.execute(_UPDATE_ANNOTATOR, {"key": annotator_id, **values})


def done_in_study(connection: Connection, person: str, study_id: int) -> int:
    """The tasks that a person has done in a study, through any of its links."""
    query = select(func.sum(annotators.c.done)).join(links)
    query = query.where(annotators.c.person == person, links.c.study_id == study_id)
    return connection.scalar(query) or 0
