"""Preparing a database for a crowd: its keys, its labelling job and its links."""

import secrets
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from accentor_collect.errors import InputError
from accentor_collect.store.crowd import people, tasks
from accentor_collect.store.database import Connection, Database, Record
from accentor_collect.workflows.crowd import checks, settling
from accentor_collect.workflows.crowd.terms import PROLIFIC_PARAMETERS, STAGES_WITH_A_CODE, Terms

DEFAULT_ADDRESS = "http://127.0.0.1:5000"
LABELLING = "labels"  # the name of the labelling job among the studies
_CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"


class Site(NamedTuple):
    address: str
    admin_url: str
    links: list[Record]
    opinions: int
    adaptive: bool

    def url(self, link: Record) -> str:
        parameters = PROLIFIC_PARAMETERS if link.terms["prolific"] else ""
        return f"{self.address}/join/{link.token}{parameters}"


def new_token() -> str:
    return secrets.token_hex(16)


def key(database: Database, name: str, *, renew: bool = False) -> str:
    """The `secret` that signs cookies, or the `admin` key. Each is made when first needed."""
    with database.read() as connection:
        if (value := people.setting(connection, name)) and not renew:
            return value
    with database.exclusive() as connection:
        if renew or not (value := people.setting(connection, name)):
            people.set_setting(connection, name, value := new_token())
        return value


def labelling_study(connection: Connection) -> Record:
    found = people.find_studies(connection, kind="label")
    one_each = {"opinions": 1, "adaptive": False}
    return found[0] if found else people.add_study(connection, LABELLING, "label", one_each)


def prepare(
    database: Database,
    address: str = DEFAULT_ADDRESS,
    opinions: int | None = None,
    adaptive: bool = False,
) -> Site:
    """Get ready to serve. Without `opinions` or `adaptive`, the last choice stays in force."""
    with database.exclusive() as connection:
        people.set_setting(connection, "address", address)
        study = labelling_study(connection)
        options: dict[str, Any] = {"opinions": opinions or 2, "adaptive": adaptive}
        if (opinions or adaptive) and options != study.options:
            people.set_study_options(connection, study.id, options)
            for task in tasks.change_redundancy(connection, study.id, **options):
                settling.settle(connection, task, keep_labels=True)
            study = labelling_study(connection)
        tasks.follow_selection(connection, study.id, **study.options)
        links = people.find_links(connection, study_id=study.id)
        if not links:
            add_link(connection, "team", study, Terms())
        if any(link.terms["gold_rate"] and not link.revoked for link in links):
            checks.gather_imported_gold(connection, study.id)
    return site(database)


def site(database: Database) -> Site:
    admin_key = key(database, "admin")
    with database.exclusive() as connection:
        address = people.setting(connection, "address") or DEFAULT_ADDRESS
        options = labelling_study(connection).options
        return Site(
            address, f"{address}/admin/{admin_key}", people.find_links(connection), **options
        )


def create_link(database: Database, name: str, terms: Terms, study: str = LABELLING) -> Record:
    with database.exclusive() as connection:
        labelling_study(connection)
        return add_link(
            connection, name, named(people.find_studies(connection), study, "study"), terms
        )


def add_link(connection: Connection, name: str, study: Record, terms: Terms) -> Record:
    if people.find_links(connection, name=name):
        raise InputError(f"There is already a link named {name}. Choose another name.")
    if terms.prolific:
        codes = {str(stage): terms.codes.get(stage) or _new_code() for stage in STAGES_WITH_A_CODE}
        if len(set(codes.values())) < len(codes):
            raise InputError("Completion, screen-out and no-work each need a different code.")
        terms = replace(terms, codes=codes)
    if study.kind == "compare":
        cap = study.options["cap"]
        terms = replace(terms, gold_rate=0, quota=min(terms.quota or cap, cap))
    elif terms.screening or terms.gold_rate:
        checks.install_starter_set(connection, study.id)
        checks.gather_imported_gold(connection, study.id)
    values = {"name": name, "token": new_token(), "study_id": study.id, "terms": asdict(terms)}
    return people.add_link(connection, **values)


def revoke_link(database: Database, name: str) -> None:
    """Nobody new can join. Those who did can hand in the task on their screen, and get no more."""
    with database.exclusive() as connection:
        people.revoke_link(connection, named(people.find_links(connection), name, "link").id)


def named(records: list[Record], name: str, what: str) -> Record:
    for record in records:
        if record.name == name:
            return record
    choices = ", ".join(record.name for record in records) or "none yet"
    raise InputError(f"There is no {what} named {name}. The choices: {choices}.")


def _new_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
