"""Opening a database, and its transactions."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Row, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from accentor_collect.errors import StoreError
from accentor_collect.store.versions import MIGRATIONS, READ_VERSION, VERSIONS

__all__ = ["Connection", "Database", "Record"]

Record = Row[*tuple[Any, ...]]

_BUSY_TIMEOUT_SECONDS = 120
_DISK_FULL = "Free some space on the disk and try again; what was stored before is safe."
_NOT_WRITABLE = "Its folder must exist, and both it and the file must be writable; or change --db."
_REMEDIES = {  # by SQLite's error name or PostgreSQL's SQLSTATE
    "SQLITE_FULL": _DISK_FULL,
    "53100": _DISK_FULL,
    "SQLITE_IOERR": "The disk may be full or failing. What was stored before is safe.",
    "SQLITE_READONLY": _NOT_WRITABLE,
    "SQLITE_CANTOPEN": _NOT_WRITABLE,
    "SQLITE_NOTADB": "Give --db the file that accentor-collect made, or a new name.",
    "SQLITE_CORRUPT": "Restore a copy made with `accentor-collect backup`.",
    "SQLITE_BUSY": "Another program is writing to it. Try again when it has finished.",
}


class Database:
    """A SQLite file or a PostgreSQL database, migrated to this release's format when opened."""

    def __init__(self, location: str | Path, *, create: bool = True) -> None:
        url = _url(str(location))
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if self.is_sqlite else url.set(query={}).render_as_string()
        if self.is_sqlite and not create and not Path(self.name).exists():
            raise StoreError(
                f"There is no database at {self.name}. Name yours with --db, or start one with "
                "`accentor-collect import PATH`."
            )
        try:
            self.engine = create_engine(url, hide_parameters=True)
        except ImportError as error:
            raise StoreError("PostgreSQL needs an extra: pip install '.[postgres]'") from error
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
            if self.name != ":memory:":
                with suppress(OSError):  # it exists, or opening it will name the trouble
                    Path(self.name).touch(mode=0o600, exist_ok=False)  # it holds the admin key
        self._one_at_a_time = threading.Lock()
        version = self._checked_version()
        if self.is_sqlite:
            with self._transaction("PRAGMA journal_mode = WAL"):  # only once the file is ours
                pass
        if version != VERSIONS[-1]:
            self._migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. A later transaction opens new ones."""
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot that blocks nobody."""
        snapshot = "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with self._transaction(snapshot) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. On SQLite it holds the only write lock, so keep it short."""
        with self._transaction("BEGIN IMMEDIATE" if self.is_sqlite else None) as connection:
            yield connection

    @contextmanager
    def exclusive(self) -> Iterator[Connection]:
        """A write that runs alone among exclusive writes, across threads and processes."""
        opening = "BEGIN IMMEDIATE" if self.is_sqlite else "SELECT pg_advisory_xact_lock(2)"
        with self._one_at_a_time, self._transaction(opening) as connection:
            yield connection

    @contextmanager
    def _transaction(self, opening: str | None) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                if opening:
                    connection.exec_driver_sql(opening)
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            cause = explain(error.orig)
            raise StoreError(f"Cannot use the database {self.name}: {cause}") from error

    def _checked_version(self) -> str | None:
        with self.read() as connection:
            tables = inspect(connection).get_table_names()
            version = connection.scalar(text(READ_VERSION)) if "alembic_version" in tables else None
        if version is None and tables and self.is_sqlite:
            raise StoreError(f"{self.name} is another program's database. Give --db a new name.")
        if version is not None and version not in VERSIONS:
            raise StoreError(
                f"The database {self.name} is from a newer release (format {version}; this one "
                f"reads up to {VERSIONS[-1]}). Upgrade accentor-collect."
            )
        return version

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        with self.write() as connection:
            if not self.is_sqlite:
                connection.execute(text("SELECT pg_advisory_xact_lock(1)"))
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def explain(error: BaseException | None) -> str:
    """A driver's error, with its remedy where there is one."""
    name = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    remedy = _REMEDIES.get("_".join(name.split("_")[:2]), "")
    return f"{' '.join(str(error).split()).rstrip('.')}. {remedy}".rstrip()


def _url(location: str) -> URL:
    if "://" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser()))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError) as error:
        raise StoreError("--db is not a valid URL: use postgresql://USER@HOST/NAME") from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or not url.database:
        raise StoreError(f"--db takes a SQLite file or a postgresql:// URL, not {url!r}.")
    return url


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # transactions are opened explicitly
    connection.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_SECONDS * 1000}")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
