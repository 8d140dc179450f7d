"""Whatever a file holds, it is refused clearly, or imported so that it can be exported."""

import csv
import io
import itertools
import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accentor_collect.errors import InputError
from accentor_collect.formats.files import read_json_lines, read_table, read_text
from tests.corpora.examples import FILES, ROWS, as_lines

TEXT = st.text(st.characters(exclude_categories=()), max_size=8) | st.sampled_from(
    ["user", "assistant", "system", "text", "good", "end", "beginning", "turns", "chitchat", " "]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)
PIECES = st.binary(max_size=3) | st.sampled_from([bytes([byte]) for byte in b'"\n\r\t,;[]{}\0\\'])
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), PIECES), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def attempt(new_project):
    """Each attempt adds a corpus of its own to one database."""
    project = new_project()
    numbers = itertools.count()

    def run(name, content, labels=None):
        corpus = f"corpus{next(numbers)}"
        labels = None if labels is None else project.write("labels.json", json.dumps(labels))
        try:
            project.add(name, content, corpus=corpus, labels=labels)
        except InputError as error:
            assert name in str(error) or "labels.json" in str(error)
            return None
        for format in ("csv", "chat"):
            project.export(f"out.{format}", format=format, corpus=corpus)
        project.export(corpus=corpus, inject=1)
        return project.exported.files[0]

    return run


@pytest.fixture(scope="module")
def labelled(new_project):
    """Each layout's file with labels inside it."""
    files = {}
    for layout, (name, *_) in FILES.items():
        project = new_project()
        project.add_example(layout)
        files[layout] = (project.export() / name).read_bytes()
    return files


def damaged(data, edits):
    for place, removed, added in edits:
        start = int(place * len(data))
        data = data[:start] + added + data[start + removed :]
    return data


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mutate(value, data):
    parent, key = data.draw(st.sampled_from(list(places(value))))
    action = data.draw(st.sampled_from(["replace", "replace", "remove", "add"]))
    if action == "remove":
        del parent[key]
    elif action == "add" and isinstance(parent, dict):
        parent[data.draw(TEXT)] = data.draw(VALUES)
    else:
        parent[key] = data.draw(VALUES)
    return value


@pytest.mark.parametrize("layout", FILES)
@given(edits=EDITS)
def test_damaged_bytes(attempt, labelled, layout, edits):
    attempt(FILES[layout][0], damaged(labelled[layout], edits))


@pytest.mark.parametrize("layout", [layout for layout in FILES if layout != "table"])
@given(data=st.data())
def test_any_value_in_any_field(attempt, labelled, layout, data):
    attempt(FILES[layout][0], json.dumps(mutate(json.loads(labelled[layout]), data)))


@given(data=st.data())
def test_any_value_in_a_candidates_file(attempt, data):
    name, text, key = FILES["sgd"]
    attempt(name, text, labels=mutate(json.loads(json.dumps({key: ROWS})), data))


@given(edits=EDITS, method=st.sampled_from([0, 8, 12, 14]))  # stored, deflate, bzip2 and LZMA
def test_a_damaged_zip(attempt, edits, method):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a/logs.jsonl"), FILES["chat"][1], method)
    in_place = [(place, len(added), added) for place, _, added in edits]
    attempt("a.zip", damaged(packed.getvalue(), in_place))


@given(
    texts=st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r")), min_size=2),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_comes_back_from_a_table(attempt, texts, delimiter, encoding):
    rows = [["id", "speaker", "text"], *(["1", "bot", text] for text in texts)]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows(rows)
    out = attempt("turns.csv", written.getvalue().encode(encoding))
    with out.open(encoding="utf-8-sig", newline="") as file:
        assert [row[:3] for row in csv.reader(file, delimiter=delimiter)] == rows


@given(extra=VALUES, content=TEXT)
def test_any_field_comes_back_from_a_log(attempt, extra, content):
    log = {"messages": [{"role": "user", "content": content, "extra": extra}], "extra": extra}
    out = attempt("logs.jsonl", json.dumps(log))
    assert json.dumps(json.loads(out.read_bytes())) == json.dumps(json.loads(json.dumps(log)))


@given(start=st.sampled_from(["", "a,b\n1,2\n", as_lines({"a": 1}, [2])]), edits=EDITS)
def test_the_readers_that_other_commands_share(tmp_path_factory, start, edits):
    path = tmp_path_factory.getbasetemp() / "shared"
    path.write_bytes(damaged(start.encode(), edits))
    with suppress(InputError):
        assert "\r" not in read_text(path)
    with suppress(InputError):
        assert all(number >= 1 for number, _ in read_json_lines(path))
    with suppress(InputError):
        assert all(list(row) == ["a"] for _, row in read_table(path, {"a": []}).records())
