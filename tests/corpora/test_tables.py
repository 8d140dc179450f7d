"""Tables of turns."""

import csv
import json

import pytest

from accentor_collect.formats.table import TableOptions
from tests.corpora.examples import MERGED, TALK, table

HEADER = "dialogue_id,speaker,text\n"
HI = [("user", "Hi"), ("assistant", "Hello")]


def read(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


@pytest.mark.parametrize(
    "header",
    [
        "Dialogue ID,Speaker,Text",
        "conversation_id,role,content",
        "ConversationId,Sender,Message",
        "dialog-id,author,utterance",
        "session_id,from,body",
        "id,who,msg",
    ],
)
def test_the_usual_spellings_of_the_columns(project, header):
    project.add("turns.csv", table(header=header.split(",")))
    assert project.talk() == {"007": TALK}


@pytest.mark.parametrize(
    "names", ["USER SYSTEM", "Customer Agent", "human bot", "client operator", "usr sys", "U S"]
)
def test_the_usual_spellings_of_the_speakers(project, names):
    project.add("turns.csv", HEADER + "1,{},Hi\n1,{},Hello\n".format(*names.split()))
    assert project.talk() == {"1": HI}


def test_options_name_other_columns_and_speakers(cli, project):
    project.write("t.csv", "Vorgang;Wer;Satz\n1;Kunde;Hi\n1;Notiz;VIP\n1;Zoë;Hello\n")
    assert "--id-column" in cli("import", "t.csv", fails=True).stderr
    columns = ["--id-column", "vorgang", "--speaker-column", "Wer", "--text-column", "Satz"]
    message = cli("import", "t.csv", *columns, fails=True).stderr
    assert "line 2" in message and "'Kunde', 'Notiz', 'Zoë'" in message and "--user" in message
    speakers = ["--user", "kunde", "--assistant", "Zoë", "--ignore-speaker", "Notiz"]
    cli("import", "t.csv", *columns, *speakers)
    assert project.talk() == {"1": HI}


def test_a_row_id_is_not_taken_for_the_dialogue_id(project):
    project.add("t.csv", "id,chat_id,speaker,text\n1,a,user,Hi\n2,a,bot,Hello\n")
    assert project.talk() == {"a": HI}


def test_system_beside_an_assistant_is_a_prompt(project):
    project.add("t.csv", HEADER + "1,system,Be brief\n1,user,Hi\n1,assistant,Hello\n")
    assert project.talk() == {"1": HI}


def test_system_in_doubt_needs_an_option(project):
    path = project.write("t.csv", HEADER + "1,user,Hi\n1,bot,Hello\n2,user,Hi\n2,system,Hello\n")
    assert "line 5: `system` may be the assistant or a notice" in project.refusal(path)
    project.load(path, table=TableOptions(assistants=("system",)))
    assert project.talk() == {"1": HI, "2": HI}


@pytest.mark.parametrize("cell", ["None", "N/A", "NaN", "null", "007", "1e3", "=1+1", " two  "])
def test_a_cell_stays_its_text(project, cell):
    project.add("t.csv", HEADER + f"{cell},user,{cell}\n{cell},bot,{cell}\n")
    assert project.talk() == {cell.strip(): [("user", cell), ("assistant", cell)]}
    assert read(project.export() / "t.csv")[2][:3] == [cell, "bot", cell]


def test_ids_that_are_equal_as_numbers_stay_apart(project):
    project.add("t.csv", table(ids=("007", "7", "7.0")))
    assert list(project.talk()) == ["007", "7", "7.0"]


def test_a_quote_in_plain_tsv_is_only_a_character(project):
    project.add("t.tsv", 'id\tspeaker\ttext\n1\tuser\t"Hamlet" please\n1\tbot\tA 12" one?\n')
    assert project.talk() == {"1": [("user", '"Hamlet" please'), ("assistant", 'A 12" one?')]}


def test_mixed_up_rows_are_read_by_turn_and_written_back_in_their_order(project):
    rows = ["a,10,bot,Hello", "b,0,user,Hi", "a,9,user,Hi", "b,1,bot,Hello"]
    project.add("t.csv", "\n".join(["id,turn,speaker,text", *rows]))
    assert project.talk() == {"a": HI, "b": HI}
    assert [",".join(row[:4]) for row in read(project.export() / "t.csv")[1:]] == rows


def test_an_export_keeps_the_title_the_delimiter_and_other_columns(project):
    text = 'Support, März\nid;speaker;text;end\n1;user;"Hi\nthere";9:00\n1;bot;Hello;9:01\n'
    labels = project.write("c.json", {"1": [[1, "end", "Welcome!", "good", "social"]]})
    project.add("t.csv", text.encode("cp1252"), labels=labels)
    path = project.export() / "t.csv"
    assert path.read_bytes().startswith("\ufeffSupport, März\n".encode())  # as Excel needs it
    _, header, first, second = read(path, delimiter=";")
    assert header == ["id", "speaker", "text", "end", "chitchat_beginning", "chitchat_end"]
    assert first == ["1", "user", "Hi\nthere", "9:00", "", ""]
    assert json.loads(second[5])[0]["candidate"] == "Welcome!"


def test_injection_changes_the_text_column(project):
    project.add_example("table")
    header, *rows = read(project.export(inject=1) / "turns.csv")
    assert header[3:] == ["beginning", "end", "chitchat"]
    assert [row[2] for row in rows] == MERGED
    assert json.loads(rows[1][5])["text"] == "Good choice!"


def test_injected_text_does_not_become_a_formula(project):
    project.add_example("table", [[1, "beginning", "=SUM(A1)", "good", "social"]])
    assert read(project.export(inject=1) / "turns.csv")[2][2].startswith("'=SUM(A1) Café")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,speaker,words\n1,user,Hi\n", "has no column for text. Its columns are: 'id'"),
        (HEADER, "has a header but no rows"),
        (HEADER + "1,user,Hi\n1,bot,Yes, sure\n", "line 3: 4 cells, but the header has 3"),
        (HEADER + '1,user,"Hi\n1,bot,Hello\n', "line 2: a quoted cell is not closed"),
        (HEADER + "1,user,Hi\n,bot,Hello\n", "line 3: the column 'dialogue_id' is empty"),
        (HEADER + "1,user,Hi\n1,bot,Hello\nTotal,,2\n", "line 4: the column 'speaker' is empty"),
        ("id,speaker,text\n1,user,Hi\n2,bot,Hello\n", "no two rows have the same 'id'"),
        ("id,speaker,text,Text\n1,user,Hi,Ho\n", "two columns named 'text'"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(project, text, message):
    assert message in project.refusal(project.write("t.csv", text))


def test_columns_of_times_are_not_taken_for_labels(project):
    project.add("t.csv", "id,speaker,text,beginning,end\n1,bot,Hello,[0:01],[0:02]\n")
    assert read(project.export() / "t.csv")[1] == [
        "1",
        "bot",
        "Hello",
        "[0:01]",
        "[0:02]",
        "[]",
        "[]",
    ]
