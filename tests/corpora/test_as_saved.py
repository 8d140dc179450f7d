"""A file as people really save it reads like the clean one."""

import pytest

from accentor_collect.errors import InputError
from accentor_collect.formats.files import read_json_lines, read_table, read_text
from tests.corpora import examples
from tests.corpora.examples import FILES, TALK, as_lines, table

SAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 from PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}
CLEAN = table()
TABLES = {
    "Windows-1252 from Excel": CLEAN.encode("cp1252"),
    "semicolons": table(";"),
    "tabs": table("\t"),
    "Excel's Unicode text": table("\t").encode("utf-16"),
    "a space after each comma": table(", "),
    "a separator line": "sep=;\n" + table(";"),
    "other letter case": CLEAN.replace("user", "USER").replace("speaker,text", "SPEAKER,Text"),
    "rows of empty cells": CLEAN.replace("\n", "\n,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "a title above the header": "Chat export,,\nMarch, week 1\n\n" + CLEAN,
    "a repeated header": CLEAN + CLEAN.partition("\n")[0],
}


@pytest.mark.parametrize("layout", FILES)
@pytest.mark.parametrize("saved", SAVED)
def test_encodings_and_line_ends(project, layout, saved):
    name, text, key = FILES[layout]
    project.add(name, SAVED[saved](text))
    assert project.talk() == {key: TALK}


@pytest.mark.parametrize("saved", SAVED)
def test_the_readers_that_other_commands_share(tmp_path, saved):
    def file(text):
        (tmp_path / "file").write_bytes(SAVED[saved](text))
        return tmp_path / "file"

    rows = [{"text": "Zoë 🎉"}, {"text": "two\u2028lines"}]
    assert [row for _, row in read_json_lines(file(as_lines(*rows)))] == rows
    assert read_text(file("a = 'Zoë'\nb = 1\n")).split() == ["a", "=", "'Zoë'", "b", "=", "1"]
    records = read_table(file("Winner;X\nN/A;1\n"), {"winner": [], "x": []}).records()
    assert [record for _, record in records] == [{"winner": "N/A", "x": "1"}]


@pytest.mark.parametrize("saved", TABLES)
def test_tables(project, saved):
    project.add("TURNS.CSV", TABLES[saved])
    assert project.talk() == {"007": TALK}


@pytest.mark.parametrize("words", ["é", "€5 – “ok”", "Ça va, Jürgen? Señor Ångström", "naïve £"])
def test_short_windows_1252_text_is_not_mistaken(project, words):
    project.add("t.csv", f'id,speaker,text\n1,bot,"{words}"\n'.encode("cp1252"))
    assert project.talk() == {"1": [("assistant", words)]}


@pytest.mark.parametrize("layout", FILES)
def test_accents_and_emoji_come_back(project, layout):
    name, text, _ = FILES[layout]
    project.add(name, text.replace("meal", "🍜 👩‍🍳 寿司"))
    assert "Enjoy your 🍜 👩‍🍳 寿司." in (project.export() / name).read_text("utf-8")


def test_json_in_windows_1252_is_refused_by_line(project):
    path = project.write("logs.jsonl", FILES["chat"][1].encode("cp1252"))
    assert "logs.jsonl, line 1: JSON must be UTF-8" in project.refusal(path)


def test_logs_joined_with_their_byte_order_marks(project):
    parts = (as_lines(examples.chat(each)).encode("utf-8-sig") for each in "ab")
    project.add("logs.jsonl", b"".join(parts))
    assert project.talk() == {"a": TALK, "b": TALK}


def test_labels_in_other_letter_case(project):
    project.add_example("sgd", [[1, "end", "Enjoy!", "Good", " Social "]])
    assert [(row["label"], row["justification"]) for row in project.rows()] == [("good", "social")]


def test_a_zip_from_a_mac_with_spaces_in_its_paths(cli, project):
    members = {
        "My Logs/week 1.csv": CLEAN,
        "My Logs/.DS_Store": b"\0\0\0\1Bud1",
        "__MACOSX/My Logs/._week 1.csv": b"\0\5\26\7",
    }
    cli("import", project.zip("My Files/Archive 2.zip", members))
    cli("export", "My Export")
    assert project.talk() == {"007": TALK}
    assert [path.name for path in project.folder.glob("My Export/*/*")] == ["week 1.csv"]


def test_a_zip_cannot_lead_an_export_out_of_its_folder(project):
    members = {"../../up.csv": CLEAN, "C:\\logs\\win.csv": table(ids=["8"])}
    project.load(project.zip("a.zip", members))
    out = project.export()
    assert set(project.exported.files) == {out / "up.csv", out / "C_/logs/win.csv"}


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*gone\.toml: No such file"):
        read_text(tmp_path / "gone.toml")
