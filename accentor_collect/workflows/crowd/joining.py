"""Becoming an annotator, through an invite link, a Prolific link or a personal link."""

import re
import secrets
import time
import unicodedata
from typing import Any

from accentor_collect.errors import InputError
from accentor_collect.store.crowd import people, seats, tasks
from accentor_collect.store.database import Connection, Database, Record
from accentor_collect.workflows.crowd.setup import new_token
from accentor_collect.workflows.crowd.terms import Stage

LONGEST_NAME = 60
CLOSED = "This link has been closed. Please ask the organiser for a new one."
_PROLIFIC_ID = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)


def link_by_token(database: Database, token: str) -> Record | None:
    with database.read() as connection:
        return next(iter(people.find_links(connection, token=token)), None)


def find_annotator(database: Database, **equal: Any) -> Record | None:
    with database.read() as connection:
        return next(iter(people.find_annotators(connection, **equal)), None)


def join_by_name(
    database: Database, link: Record, name: str, known: Record | None = None
) -> Record:
    """`known` is who this browser is on another link: under the same name, the same person."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"Please give a name of 1 to {LONGEST_NAME} characters.")
    with database.exclusive() as connection:
        others = people.find_annotators(connection, link_id=link.id)
        if any(other.name.casefold() == name.casefold() for other in others):
            raise InputError(
                "Someone has already joined under that name. If it was you, open your personal "
                "link, or ask the organiser for it. If not, choose another name."
            )
        person = known.person if known and known.name.casefold() == name.casefold() else new_token()
        return _add(connection, link, name, person)


def join_from_prolific(
    database: Database, link: Record, participant: str, study: str, session: str
) -> Record:
    """Start or resume. Resuming takes the submission's id too, which others cannot know."""
    if not all(map(_PROLIFIC_ID.fullmatch, (participant, study, session))):
        raise InputError(
            "This address lacks your PROLIFIC_PID, STUDY_ID or SESSION_ID. "
            "Please open the study from Prolific."
        )
    participant = participant.lower()
    with database.exclusive() as connection:
        for known in people.find_annotators(connection, link_id=link.id, name=participant):
            if not secrets.compare_digest(known.prolific_session, session):
                raise InputError(
                    "This Prolific id has already joined with another submission. Open the study "
                    "from Prolific again, or message the researcher."
                )
            return known
        origin = {"prolific_study": study, "prolific_session": session}
        return _add(connection, link, participant, f"prolific {participant}", **origin)


def _add(connection: Connection, link: Record, name: str, person: str, **origin: str) -> Record:
    if link.revoked:
        raise InputError(CLOSED)
    stage = Stage.CONSENT if link.terms["consent"] else Stage.GUIDELINES
    if link.terms["prolific"]:  # nobody should take a test for work that is gone
        if link.kind == "label":
            tasks.follow_selection(connection, link.study_id, **link.options)
        if not seats.any_left(connection, link.study_id, person):
            stage = Stage.NO_WORK
    values = {"link_id": link.id, "name": name, "person": person, "stage": stage, **origin}
    return people.add_annotator(connection, token=new_token(), joined_at=time.time(), **values)


def answer_consent(database: Database, annotator_id: int, *, agreed: bool) -> None:
    with database.exclusive() as connection:
        if people.annotator(connection, annotator_id).stage in (Stage.CONSENT, Stage.DECLINED):
            stage, when = (Stage.GUIDELINES, time.time()) if agreed else (Stage.DECLINED, None)
            people.update_annotator(connection, annotator_id, stage=stage, consented_at=when)


def finish_guidelines(database: Database, annotator_id: int) -> None:
    with database.exclusive() as connection:
        annotator = people.annotator(connection, annotator_id)
        if annotator.stage == Stage.GUIDELINES:
            stage = Stage.PRACTICE if annotator.terms["screening"] else Stage.WORK
            people.update_annotator(connection, annotator_id, stage=stage)
