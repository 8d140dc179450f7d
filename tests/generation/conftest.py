import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from accentor_collect.store.database import Database
from accentor_collect.store.tables import candidates, dialogues
from tests.generation import tiny

PHRASES = '[[generators]]\ntype = "tests.generation.plugins:Phrases"\nname = "phrases"\n'


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    encoder = tiny.encoder(folder / "encoder")
    return SimpleNamespace(
        gpt2=tiny.causal(folder / "gpt2", babble=["Oh good.", "So nice.", "No rush."]),
        encoder=encoder,
        ranker=tiny.ranker(folder / "ranker", encoder),
    )


@pytest.fixture
def recipe(tmp_path, models):
    """Write a recipe: the given TOML, over tiny filters and a generator of stock phrases."""

    def write(text="", name="recipe.toml", extends="default", generators=PHRASES):
        base = tmp_path / f"base-{name}"
        base.write_text(
            f'extends = "{extends}"\n[filters]\nembedder = {json.dumps(models.encoder)}\n'
            f"[filters.classifier]\nmodel = {json.dumps(models.ranker)}\nmin_p_good = 0.0\n"
            f"[filters.candidate_similarity]\nduplicate_above = 1.0\n{generators}"
        )
        (tmp_path / name).write_text(f'extends = "{base.name}"\n{text}')
        return tmp_path / name

    return write


@pytest.fixture
def chats(tmp_path):
    return tiny.write_chats(tmp_path / "chats.jsonl", 6)


@pytest.fixture
def stored(tmp_path):
    """Every stored candidate, with all its columns but the keys."""

    def read(db="accentor.db"):
        columns = [c for c in candidates.c if c.name not in ("id", "dialogue_pk", "run_id")]
        query = select(dialogues.c.dialogue_id, *columns).join(dialogues).order_by(candidates.c.id)
        with Database(db if "://" in db else tmp_path / db) as database, database.read() as reader:
            return reader.execute(query).all()

    return read


@pytest.fixture
def process(tmp_path):
    """Run a command in a process of its own."""

    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "accentor_collect", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])} | environment,
            capture_output=True,
            text=True,
        )

    return run
