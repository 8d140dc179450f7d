"""A consistent copy of a SQLite database that is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from accentor_collect.errors import StoreError
from accentor_collect.store.database import Database, explain


def copy_database(database: Database, target: Path) -> None:
    """Write one snapshot to `target`, while others go on writing."""
    if not database.is_sqlite:
        raise StoreError("`backup` copies SQLite files. For PostgreSQL, use pg_dump.")
    try:
        with (
            closing(sqlite3.connect(database.name)) as source,
            closing(sqlite3.connect(target)) as copy,
        ):
            source.backup(copy)
    except sqlite3.Error as error:
        raise StoreError(f"Cannot write the copy: {explain(error)}") from error
