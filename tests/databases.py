"""Fixtures for SQLite and a real PostgreSQL, which each test process starts for itself."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


def postgres_programs():
    """The folder of `initdb`. Debian keeps it off the PATH."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (installed[-1] if installed else None)
    return Path(initdb).resolve().parent if initdb else None


@contextmanager
def postgres_server():
    """Run a throwaway server on a private socket. Yields a maker of empty databases."""
    import psycopg

    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if owner:
            shutil.chown(folder, owner)

        def run(program, *arguments):
            command = [postgres_programs() / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=owner, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        url, numbers = f"postgresql://accentor@/postgres?host={folder}", itertools.count()

        def new_database():
            """A schema of its own, which is far quicker to make and to delete than a database."""
            name = f"test{next(numbers)}"
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(f"CREATE SCHEMA {name}")
            return f"{url}&options=-csearch_path%3D{name}"

        run("initdb", "-U", "accentor", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-k {folder} -c listen_addresses='' -c fsync=off"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            yield new_database
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def new_postgres_database():
    pytest.importorskip("psycopg", reason="needs the postgres extra")
    if postgres_programs() is None:
        pytest.skip("needs PostgreSQL's server programs: initdb was not found")
    with postgres_server() as new_database:
        yield new_database


@pytest.fixture(params=["sqlite", "postgresql"])
def db_url(request, tmp_path):
    """A value for `--db`: an empty database of each kind in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "accentor.db")
    return request.getfixturevalue("new_postgres_database")()
