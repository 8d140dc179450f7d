"""The flat formats, the model's labels, and what an export must never do."""

import csv
import json
import subprocess
import sys

import pytest

from accentor_collect.errors import InputError
from accentor_collect.store.tables import labels
from tests.corpora import examples
from tests.corpora.examples import ASK, BYE, MERGED, OFFER, ROWS, TALK, THANKS

FORMATS = ["source", "candidates", "jsonl", "csv", "chat"]


def label(project, candidate_id, verdict, justification):
    row = {"candidate_id": candidate_id, "label": verdict, "justification": justification}
    with project.database.write() as connection:
        connection.execute(labels.insert(), row | {"labelled_by": "human", "origin": "crowd"})


@pytest.fixture
def ranked(project):
    """A dialogue with a candidate in each state."""
    project.add_example("sgd", rows=None)
    project.propose("Sure of it.", rank=1, p_good=0.9)
    project.propose("In doubt.", rank=2, p_good=0.6)
    project.propose("Not selected.", p_good=0.95)
    label(project, project.propose("Overruled.", 3, rank=3, p_good=0.9), "bad", "misleading")
    label(project, project.propose("Paid for.", 3, "beginning", p_good=0.1), "good", "useful")
    return project


def verdicts(rows):
    return {row["candidate"]: (row["label"], row["labelled_by"]) for row in rows}


def test_a_row_has_exactly_these_fields(project_on_each_database):
    project = project_on_each_database
    project.add_example("sgd", ROWS[2:])
    project.propose("Lovely.", rank=1, p_good=0.5)
    place = {"corpus": "sgd", "split": None, "dialogue_id": "1_00000"}
    expected = [
        place
        | {"turn": 3, "position": "end", "candidate": ROWS[2][2]}
        | {"history": [ASK, OFFER, THANKS], "response": BYE}
        | {"generator": "imported", "rank": None, "p_good": None}
        | {"label": "good", "justification": "social & useful", "labelled_by": "human"},
        place
        | {"turn": 1, "position": "end", "candidate": "Lovely."}
        | {"history": [ASK], "response": OFFER, "generator": "tuned", "rank": 1, "p_good": 0.5}
        | {"label": None, "justification": None, "labelled_by": None},
    ]
    assert json.dumps(project.rows()) == json.dumps(expected)


def test_rows_are_those_selected_or_labelled(ranked):
    assert verdicts(ranked.rows()) == {
        "Sure of it.": (None, None),
        "In doubt.": (None, None),
        "Overruled.": ("bad", "human"),
        "Paid for.": ("good", "human"),
    }
    assert json.loads(ranked.export("c.json", format="candidates").read_bytes()) == {
        "1_00000": [
            [3, "beginning", "Paid for.", "good", "useful"],
            [3, "end", "Overruled.", "bad", "misleading"],
        ]
    }


def test_csv_has_the_same_rows_and_no_formulas(ranked):
    ranked.propose('=HYPERLINK("x"),\nand more', rank=4)
    with ranked.export("rows.csv", format="csv").open(encoding="utf-8", newline="") as file:
        table = list(csv.DictReader(file))
    rows = ranked.rows()
    assert [list(cells) for cells in table] == [list(row) for row in rows]
    assert [json.loads(cells["history"]) for cells in table] == [row["history"] for row in rows]
    assert [cells["label"] for cells in table] == [row["label"] or "" for row in rows]
    assert table[2]["candidate"] == "'" + rows[2]["candidate"]


def test_chat_merges_good_chit_chat_into_the_text(project):
    project.add_example("sgd")
    [chat] = project.rows("chat")
    roles = [speaker for speaker, _ in TALK]
    assert chat == {
        "messages": [{"role": r, "content": text} for r, text in zip(roles, MERGED, strict=True)]
    }
    [plain] = project.rows("chat", inject=0)
    assert [(message["role"], message["content"]) for message in plain["messages"]] == TALK


def test_model_labels_are_marked_and_never_overrule_a_person(ranked):
    before = ranked.everything()
    assert verdicts(ranked.rows(model_labels=True)) == {
        "Sure of it.": ("good", "model"),
        "In doubt.": (None, None),
        "Overruled.": ("bad", "human"),
        "Paid for.": ("good", "human"),
    }
    assert verdicts(ranked.rows(model_labels=True, min_p_good=0.6))["In doubt."][1] == "model"
    assert ranked.everything() == before


def test_model_labels_are_marked_in_source_and_chat(ranked):
    out = ranked.export(model_labels=True, inject=1)
    turns = json.loads((out / "dialogues_001.json").read_bytes())[0]["turns"]
    assert [list(item.items())[3:] for item in turns[1]["end"]] == [[("labelled_by", "model")]]
    assert [len(item) for item in turns[3]["beginning"]] == [3]
    assert [turns[number]["chitchat"]["labelled_by"] for number in (1, 3)] == ["model", "human"]
    assert ranked.rows("chat", model_labels=True)[0]["labelled_by"] == "model"


@pytest.mark.parametrize("format", ["source", "candidates", "chat"])
def test_model_labels_never_appear_unasked_even_after_an_import(ranked, new_project, format):
    other = new_project()
    other.load(ranked.export("with", model_labels=True))
    for project in (ranked, other):
        out = project.export(format=format)
        text = (out / "dialogues_001.json" if format == "source" else out).read_text("utf-8")
        assert "Paid for." in text and "Sure of it." not in text
    assert verdicts(other.rows(model_labels=True))["Sure of it."] == ("good", "model")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--format candidates --model-labels", "cannot mark a label as the model's"),
        ("--min-p-good 0.5", "no effect without --model-labels"),
        ("--model-labels --min-p-good 70", "from 0 to 1"),
        ("--inject 25", "a share from 0 to 1, such as 0.25"),
        ("--inject nan", "a share from 0 to 1"),
        ("--inject 1 --format csv", "use --format source or chat"),
        ("--corpus sdg", "The corpora are: sgd"),
        ("--db elsewhere.db", "There is no database at elsewhere.db"),
    ],
)
def test_a_wrong_option_writes_nothing(cli, ranked, options, message):
    assert message in cli("export", "out", *options.split(), fails=True).stderr
    assert not (ranked.folder / "out").exists()


def test_the_command_says_what_it_wrote_and_what_comes_next(cli, ranked):
    result = cli("export", "out.jsonl", "--format", "jsonl", "--model-labels")
    assert result.stdout == (
        "Wrote out.jsonl: 1 dialogue, 2 labels by people, 1 by the model, "
        "1 candidate not labelled yet.\n"
    )
    assert result.stderr == "Next: accentor-collect report card.html\n"
    assert "rows.csv is a folder. For one file, use --format" in cli("export", "rows.csv").stderr


def test_keys_that_clash_are_refused(project):
    project.add_example("sgd")
    project.load(project.folder / "in", labels=project.folder / "labels.json", corpus="copy")
    with pytest.raises(InputError, match="would have the key 1_00000"):
        project.export(format="candidates")
    assert not (project.folder / "out").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "export in",
        "export link",
        "export in/dialogues_001.json --format jsonl",
        "export labels.json --format candidates",
        "export moved/logs.jsonl --format chat",
        "export accentor.db --format csv",
        "report labels.json",
    ],
)
def test_an_input_is_never_overwritten(cli, project, arguments):
    project.add_example("sgd")
    project.add("logs/logs.jsonl", examples.as_lines(examples.chat()))
    (project.folder / "link").symlink_to("in")
    (project.folder / "logs").rename(project.folder / "moved")
    before = {path: path.read_bytes() for path in project.folder.rglob("*.json*")}
    assert "would overwrite an imported file" in cli(*arguments.split(), fails=True).stderr
    assert {path: path.read_bytes() for path in project.folder.rglob("*.json*")} == before


def test_an_export_can_go_to_a_pipe_and_loads_no_model_library(ranked):
    script = (
        "import sys; from accentor_collect.cli.main import main\n"
        "for line in 'import in', 'report card.html', 'export /dev/stdout --format jsonl':\n"
        "    print('---', flush=True); main(line.split(), standalone_mode=False)\n"
        "assert not {'torch', 'transformers', 'pandas'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, cwd=ranked.folder, encoding="utf-8")
    assert list(map(json.loads, printed.split("---\n")[-1].splitlines())) == ranked.rows()
