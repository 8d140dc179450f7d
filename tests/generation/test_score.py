import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accentor_collect.errors import InputError
from accentor_collect.formats.score_rows import read_score_rows

ROW = {"id": "007", "history": ["A café, please."], "response": "Where?", "position": "end"}
ROWS = [ROW | {"candidate": text} for text in ("Nice idea.", "See www.x.com now.", "", "Hm \ud83d")]


def scored(cli, recipe, rows, **saved_as):
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n\n" for row in rows), **saved_as)
    lines = cli("score", "rows.jsonl", "--pipeline", recipe()).stdout.splitlines()
    return list(map(json.loads, lines))


def test_each_row_comes_back_in_order_with_its_verdict(cli, recipe):
    rows = scored(cli, recipe, ROWS)
    assert [row["rejected_by"] for row in rows] == [None, "url", "fragment", "markup"]
    assert all(0 < row["p_good"] < 1 for row in rows)
    assert [dict(list(row.items())[:-2]) for row in rows] == ROWS
    assert scored(cli, recipe, ROWS[::-1], encoding="utf-16", newline="\r\n") == rows[::-1]
    assert not list(Path().glob("*.db"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"history": "Hello"}, "line 2: 'history' must be a list of strings"),
        ({"position": "middle"}, "line 2: 'position' must be"),
        ({"candidate": None}, "line 2: 'candidate' must be a string"),
    ],
)
def test_a_faulty_row_is_refused_before_anything_is_printed(cli, change, message):
    Path("rows.jsonl").write_text(f"{json.dumps(ROWS[0])}\n{json.dumps(ROWS[0] | change)}")
    result = cli("score", "rows.jsonl", fails=True)
    assert message in result.stderr
    assert not result.stdout


values = st.recursive(st.none() | st.integers() | st.text(max_size=3), st.lists, max_leaves=4)


@given(st.dictionaries(st.sampled_from(list(ROWS[0])), values).map(ROWS[0].__or__) | values)
def test_any_row_is_read_as_it_is_or_refused(tmp_path_factory, row):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    path.write_text(json.dumps(row))
    try:
        [(_, addition)] = read_score_rows(path)
    except InputError as refusal:
        assert "line 1" in str(refusal)
    else:
        assert addition.exchange == (tuple(row["history"]), row["response"])
        assert addition.text == row["candidate"]
