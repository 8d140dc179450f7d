"""Counts and progress."""

from pathlib import Path

from accentor_collect.store.crowd.counts import counts, counts_of_file


def status(db: str | Path) -> dict[str, int]:
    if found := counts_of_file(db):
        return found
    from accentor_collect.store.database import Database

    with Database(db, create=False) as database, database.read() as connection:
        return counts(connection)
