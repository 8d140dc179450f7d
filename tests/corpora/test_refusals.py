"""Bad input is refused by file, dialogue and field, and leaves the database as it was."""

import gzip

import pytest

from tests.corpora import examples
from tests.corpora.examples import FILES, ROWS, as_json, as_lines


def changed(value, *path, to):
    """`value` with one field replaced, or removed if `to` is `...`."""
    parent = value
    for key in path[:-1]:
        parent = parent[key]
    if to is ...:
        del parent[path[-1]]
    else:
        parent[path[-1]] = to
    return value


def sgd(*path, to):
    return [examples.sgd("fine"), changed(examples.sgd("x"), *path, to=to)]


def chat(*path, to):
    return as_lines(examples.chat("fine"), changed(examples.chat("x"), *path, to=to))


def multiwoz(*path, to):
    return {"fine": examples.multiwoz(), "x": changed(examples.multiwoz(), *path, to=to)}


WRONG_REASON = [{"candidate": "Hi", "label": "good", "justification": "misleading"}]
MALFORMED = {
    "dialogue x, field turns: missing": sgd("turns", to=...),
    "dialogue x, field turns[1].utterance: missing": sgd("turns", 1, "utterance", to=...),
    "field turns[1].utterance: should be a string, not 5": sgd("turns", 1, "utterance", to=5),
    "field turns[2].speaker: should be USER or SYSTEM": sgd("turns", 2, "speaker", to="Bob"),
    "field turns[1].frames[0].slots[0].start: should be a whole number, not '0'": sgd(
        "turns", 1, "frames", 0, "slots", 0, "start", to="0"
    ),
    "field turns[1].end[0].justification: should be one of social": sgd(
        "turns", 1, "end", to=WRONG_REASON
    ),
    "item 2, field id: should be a string or a number": sgd("dialogue_id", to=[1]),
    "item 2, should be an object, not None": [examples.sgd(), None],
    "dialogue x, field log[3].text: should be a string": multiwoz("log", 3, "text", to=None),
    "dialogue x, field log[1].span_info[0]": multiwoz("log", 1, "span_info", to=[[0, 1]]),
    "dialogue x, field turns[0].dialogue_acts: should be an object": [
        changed(examples.convlab("x"), "turns", 0, "dialogue_acts", to=[])
    ],
    "line 2, dialogue x, field messages[0].role: should be user": chat(
        "messages", 0, "role", to="?"
    ),
    "line 2, dialogue x, field messages[1].content: missing": chat(
        "messages", 1, "content", to=...
    ),
    "field messages[1].content[0].text": chat("messages", 1, "content", to=[{"type": "text"}]),
    "line 3, column 15: not valid JSON": as_lines(*map(examples.chat, "ab")) + '{"messages": [',
    "line 1, column 2: not valid JSON": "{oops}\n" + as_lines(examples.chat()),
    "not valid JSON": as_json([examples.sgd()])[:-40],
    "dialogue 1_00000: two different dialogues": [examples.sgd(), examples.sgd() | {"a": 1}],
    "is empty": "\ufeff\r\n",
}


@pytest.mark.parametrize("message", MALFORMED)
def test_a_malformed_file_takes_the_whole_import_back(project, message):
    project.add_example("table")
    project.write("new/a.json", [examples.multiwoz22()])
    bad = project.write("new/b.json", MALFORMED[message])
    refusal = project.refusal(project.folder / "new")
    assert refusal.startswith(str(bad)) and message in refusal


def test_either_database_is_left_as_it_was(project_on_each_database):
    project = project_on_each_database
    project.add_example("sgd")
    good, bad = project.write("a.json", [examples.sgd("new")]), project.write("b.json", "[{")
    assert "b.json, line 1" in project.refusal(good, bad)
    assert project.load(good).new_dialogues == 1


def test_the_command_gives_one_short_message(cli, project):
    project.write("bad.json", sgd("turns", 1, "utterance", to=...))
    result = cli("import", "bad.json", fails=True)
    assert result.stdout == ""
    assert result.stderr == (
        "Error: bad.json, dialogue x, field turns[1].utterance: missing. Nothing was imported.\n"
    )


def test_other_content_under_a_known_id_needs_another_corpus(project):
    project.add_example("sgd")
    other = project.write("other.json", [examples.sgd() | {"services": []}])
    assert "--corpus NAME" in project.refusal(other)
    assert project.load(other, corpus="mine").new_dialogues == 1


def test_two_files_that_disagree_are_both_named(project):
    first = project.write("a.json", [examples.sgd()])
    second = project.write("b.json", [examples.sgd() | {"services": []}])
    assert f"{second}, dialogue 1_00000: {first} has a different" in project.refusal(first, second)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"1_00000": [[9, *ROWS[0][1:]]]}, "dialogue 1_00000, field turn: a label is for turn 9"),
        ({"1_00000": [ROWS[0][:3]]}, "dialogue 1_00000, field [0]: should be [turn,"),
        ({"dev1_00000": ROWS}, "the dialogues may need --split"),
        ([ROWS], "is not a candidates file"),
    ],
)
def test_labels_that_do_not_fit(project, labels, message):
    dialogues = project.write("d.json", [examples.sgd()])
    assert message in project.refusal(dialogues, labels=project.write("c.json", labels))


def test_labels_that_fit_two_corpora(project):
    for corpus in ("a", "b"):
        project.add("d.json", [examples.sgd()], corpus=corpus)
    labels = project.write("c.json", {"1_00000": ROWS})
    assert "Say which with --corpus" in project.refusal(labels=labels)
    assert project.load(labels=labels, corpus="b").new_labels == len(ROWS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("package.json", '{"name": "x"}', "holds no dialogues in a known layout"),
        ("turns.xlsx", b"PK", "is a spreadsheet. Save its table of turns as CSV"),
        ("logs.jsonl.gz", gzip.compress(FILES["chat"][1].encode()), "Unpack it first"),
        ("half.zip", b"PK\3\4 cut off", "Cannot open"),
        ("picture.png", b"\x89PNG\x81\x8d\x90", "is not UTF-8, UTF-16 or Windows-1252 text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind(project, name, content, message):
    assert message in project.refusal(project.write(name, content))


def test_a_folder_without_dialogues(project):
    notes = project.write("folder/notes.txt", "Nothing here.")
    assert "Found no dialogues in" in project.refusal(notes.parent)
