"""Whatever one field of an input holds, the result is a score or a message, never a traceback."""

import json
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accentor_collect.errors import InputError
from accentor_collect.store.database import Database
from accentor_collect.workflows.multiwoz_evaluation import evaluate_multiwoz
from accentor_collect.workflows.sgd_evaluation import evaluate_sgd
from tests.systems.corpora import read_lines, write_multiwoz, write_sgd

JUNK = st.sampled_from([None, True, -1, 0.5, "", " ", "[x", [], [[]], [None], ["a"], {}, {"": {}}])
MANY = settings(max_examples=150)


def places(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    return [place for key in keys for place in [(*path, key), *places(value[key], (*path, key))]]


def damaged(value, draw):
    copy = json.loads(json.dumps(value))
    *parents, key = draw(st.sampled_from(places(copy)))
    reduce(getitem, parents, copy)[key] = draw(JUNK)
    return copy


def test_sgd_predictions(cli, tmp_path):
    cli("import", write_sgd(tmp_path / "dev"))
    cli("predict", "gold", "p.jsonl")
    path, rows = tmp_path / "p.jsonl", read_lines(tmp_path / "p.jsonl")

    @MANY
    @given(st.data())
    def check(data):
        path.write_text("\n".join(map(json.dumps, damaged(rows, data.draw))))
        try:
            assert evaluate_sgd(database, path)["all"]["turns"] == 3
        except InputError as error:
            assert "p.jsonl" in str(error)

    with Database("accentor.db", create=False) as database:
        check()


@pytest.mark.parametrize("name", ["p.json", "data.json", "db/hotel_db.json"])
def test_multiwoz_inputs(tmp_path, name):
    corpus, venues = write_multiwoz(tmp_path)
    turn = {
        "response": "[name]",
        "state": {"hotel": {"area": "north"}},
        "active_domains": ["hotel"],
    }
    (tmp_path / "p.json").write_text(json.dumps({"north0": [turn, turn]}))
    clean = json.loads((tmp_path / name).read_text())
    if name == "data.json":
        clean = {"NORTH0.json": clean["NORTH0.json"]}
        clean["NORTH0.json"]["log"][1]["span_info"] = [["Hotel-Inform", "Name", "elm lodge", 3, 4]]

    @MANY
    @given(st.data())
    def check(data):
        (tmp_path / name).write_text(json.dumps(damaged(clean, data.draw)))
        try:
            assert evaluate_multiwoz(tmp_path / "p.json", corpus, venues)["inform"] in (0, 100)
        except InputError as error:
            assert name in str(error)

    check()
