import json
import shutil
import zipfile
from pathlib import Path

import pytest

from accentor_collect.errors import InputError
from accentor_collect.store.database import Database
from accentor_collect.store.sources import stored_dialogues
from accentor_collect.store.tables import candidates, metadata
from accentor_collect.workflows.exporting import export
from accentor_collect.workflows.importing import import_paths
from tests.corpora.examples import FILES, ROWS, as_json


class Project:
    """A database and a folder of files, driven through the Python calls."""

    def __init__(self, location, folder):
        self.database, self.folder = Database(location), folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else as_json(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def zip(self, name, members):
        with zipfile.ZipFile(self.write(name, b""), "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in members.items():
                archive.writestr(member, content)
        return self.folder / name

    def load(self, *paths, **options):
        return import_paths(self.database, paths, **options)

    def add(self, name, content, **options):
        return self.load(self.write(name, content), **options)

    def add_example(self, layout, rows=ROWS):
        name, text, key = FILES[layout]
        labels = self.write("labels.json", {key: rows}) if rows else None
        return self.add(f"in/{name}", text, labels=labels)

    def propose(self, text, turn=1, position="end", **columns):
        """Give the first dialogue a candidate, as `generate` would."""
        row = {"dialogue_pk": 1, "turn": turn, "position": position, "generator": "tuned"}
        with self.database.write() as connection:
            added = connection.execute(candidates.insert(), row | {"text": text} | columns)
        return added.inserted_primary_key[0]

    def refusal(self, *paths, **options):
        """The message for an import that must fail and change nothing."""
        before = self.everything()
        with pytest.raises(InputError) as refused:
            self.load(*paths, **options)
        assert self.everything() == before
        return str(refused.value)

    def everything(self):
        with self.database.read() as connection:
            return [connection.execute(table.select()).all() for table in metadata.sorted_tables]

    def dialogues(self):
        with self.database.read() as connection:
            return [stored.dialogue for stored in stored_dialogues(connection)]

    def talk(self):
        """Who said what, by dialogue id."""
        return {d.dialogue_id: [(t.speaker, t.text) for t in d.turns] for d in self.dialogues()}

    def export(self, name="out", **options):
        self.exported = export(self.database, self.folder / name, **options)
        return self.folder / name

    def rows(self, format="jsonl", **options):
        text = self.export("rows.jsonl", format=format, **options).read_text("utf-8")
        return [json.loads(line) for line in text.split("\n")[:-1]]


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Copying an empty database is much quicker than migrating one."""
    empty = tmp_path_factory.mktemp("empty") / "accentor.db"
    Database(empty).close()

    def make(folder=None):
        folder = folder or tmp_path_factory.mktemp("project")
        return Project(Path(shutil.copy(empty, folder)), folder)

    return make


@pytest.fixture
def project(new_project, tmp_path):
    """In the folder where the `cli` fixture runs, with the default database."""
    made = new_project(tmp_path)
    with made.database:
        yield made


@pytest.fixture
def project_on_each_database(db_url, tmp_path):
    made = Project(db_url, tmp_path)
    with made.database:
        yield made
