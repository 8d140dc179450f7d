import json
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, text

from accentor_collect.errors import StoreError
from accentor_collect.store import crowd_tables, source_tables
from accentor_collect.store.database import Database
from accentor_collect.store.tables import labels
from accentor_collect.workflows.status import status
from tests.crowd.jobs import BAD, GOOD


def test_migrations_build_exactly_the_tables(db_url):
    assert source_tables.metadata is crowd_tables.metadata
    with Database(db_url) as database, database.read() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, crowd_tables.metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(db_url, cli):
    with Database(db_url) as database:
        with database.write() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        for command in ("status", "serve"):
            message = cli(command, "--db", db_url, fails=True).stderr
            assert "newer release" in message and "Upgrade" in message
        with database.read() as connection:
            assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


@pytest.mark.parametrize(
    "command", [["status"], ["serve"], ["backup", "copy.db"], ["crowd", "links"]]
)
def test_a_mistyped_name_makes_no_database(cli, command):
    assert "There is no database at typo.db" in cli(*command, "--db", "typo.db", fails=True).stderr
    assert not list(Path().iterdir())


def test_a_file_of_another_kind_is_left_alone(cli):
    Path("notes.txt").write_text("Not a database. " * 100)
    assert "not a database" in cli("status", "--db", "notes.txt", fails=True).stderr
    assert Path("notes.txt").read_text() == "Not a database. " * 100


def test_another_programs_database_is_left_alone(cli):
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.execute("CREATE TABLE orders (id)")
    before = Path("shop.db").read_bytes()
    assert "another program" in cli("status", "--db", "shop.db", fails=True).stderr
    assert Path("shop.db").read_bytes() == before


def test_a_password_stays_out_of_messages(cli, tmp_path):
    pytest.importorskip("psycopg", reason="needs the postgres extra")
    url = f"postgresql://me:hunter2@/name?host={tmp_path}"  # no server is there
    message = cli("status", "--db", url, fails=True).stderr
    assert "Cannot use the database" in message and "hunter2" not in message


@contextmanager
def bound_by_permissions():
    was_root = os.geteuid() == 0
    if was_root:
        os.seteuid(65534)
    try:
        yield
    finally:
        if was_root:
            os.seteuid(0)


@pytest.mark.parametrize("name", ["old.db", "new.db"])
def test_a_read_only_folder_is_named(name):
    with tempfile.TemporaryDirectory() as folder:
        Database(Path(folder, "old.db")).close()
        Path(folder, "old.db").chmod(0o644)
        Path(folder).chmod(0o555)
        with bound_by_permissions(), pytest.raises(StoreError, match="must be writable"):
            Database(Path(folder, name))


def test_a_full_disk_is_named_and_loses_nothing(sample_job):
    def fill_the_disk(connection, _record):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size

    me, engine = sample_job.join("Ann"), sample_job.database.engine
    screen, stored = sample_job.desk.current(me), 0
    sample_job.database.close()
    event.listen(engine, "connect", fill_the_disk)
    with pytest.raises(StoreError, match=r"disk is full\. Free some space"):
        while True:
            screen = sample_job.answer(me, screen=screen)
            stored += 10
    assert sample_job.count(labels) == stored
    event.remove(engine, "connect", fill_the_disk)
    sample_job.database.close()
    sample_job.answer(me, screen=screen)
    assert sample_job.count(labels) == stored + 10


def test_a_port_in_use_is_named(sample_job, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = cli("serve", "--port", port, fails=True).stderr
    assert f"Port {port} is in use" in message and "--port" in message


def test_status_counts_the_same_on_each_database(job, db_url, cli):
    job.ask(2)
    job.answer(job.join("Ann"), [GOOD] * 10, notes=["A better line."] + [""] * 9)
    job.answer(job.join("Bob"), [GOOD] * 7 + [BAD] * 3)
    assert json.loads(cli("status", "--json", "--db", db_url).stdout) == {
        "dialogues": 4,
        "candidates": 41,
        "selected": 40,
        "labelled": 7,
        "good": 7,
        "imported": 0,
        "unlabelled": 34,
        "ties": 3,
        "annotators": 2,
        "answers": 2,
    }
    shown = cli("status", "--db", db_url)
    assert "3 tied" in shown.stdout and "Next: accentor-collect serve" in shown.stderr


def test_status_of_a_file_loads_no_large_library(sample_job):
    command = [
        "-X",
        "importtime",
        "-m",
        "accentor_collect",
        "status",
        "--db",
        sample_job.database.name,
    ]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "200 selected" in done.stdout and "click" in loaded
    assert not loaded & {"sqlalchemy", "numpy", "torch", "flask"}


def test_a_backup_of_a_live_database_is_consistent(sample_job, cli):
    worker = threading.Thread(target=sample_job.answer_all, args=[sample_job.join("Ann")])
    worker.start()
    for number in range(5):
        cli("backup", f"copy {number}.db")
    worker.join()
    cli("backup", "copy 5.db")
    copies = [status(f"copy {number}.db") for number in range(6)]
    assert all(copy["labelled"] == 10 * copy["answers"] for copy in copies)
    assert copies[-1]["labelled"] == 200
    for name in ("accentor.db", "copy 0.db"):  # they hold the admin key
        assert Path(name).stat().st_mode & 0o077 == 0
        assert "never overwrites" in cli("backup", name, fails=True).stderr


def test_backup_sends_postgresql_to_pg_dump(new_postgres_database, cli):
    assert "pg_dump" in cli("backup", "copy.db", "--db", new_postgres_database(), fails=True).stderr
    assert not list(Path().iterdir())
