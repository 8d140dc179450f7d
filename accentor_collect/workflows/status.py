"""Counts and progress."""

from accentor_collect.store.crowd.figures import counts
from accentor_collect.store.database import Database


def status(db: str) -> dict[str, int]:
    with Database(db, create=False) as database, database.read() as connection:
        return counts(connection)
