"""Each layout is recognised, read and written back with nothing lost."""

import json

import pytest

from accentor_collect.store.sources import stored_dialogues, stored_schemas
from tests.corpora import examples
from tests.corpora.examples import FILES, ROWS, TALK, as_json, as_lines, without_lists

JSON_LAYOUTS = [layout for layout in FILES if layout != "table"]


def names(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


@pytest.mark.parametrize("layout", FILES)
def test_the_layout_is_told_from_the_content_alone(project, layout):
    project.add("download", FILES[layout][1])
    with project.database.read() as connection:
        [stored] = stored_dialogues(connection)
    assert stored.layout == stored.dialogue.corpus == layout
    assert project.talk() == {FILES[layout][2]: TALK}


@pytest.mark.parametrize("layout", JSON_LAYOUTS)
def test_an_export_keeps_every_field_in_its_order(project, layout):
    name, text, _ = FILES[layout]
    project.add_example(layout)
    exported = json.loads((project.export() / name).read_bytes())
    assert as_json(without_lists(exported)) == as_json(json.loads(text))


@pytest.mark.parametrize("layout", FILES)
def test_an_export_imports_again_with_its_labels(project, new_project, layout):
    name, _, key = FILES[layout]
    project.add_example(layout)
    again = new_project()
    assert again.load(project.export()).new_labels == len(ROWS)
    assert json.loads(again.export("c.json", format="candidates").read_bytes()) == {key: ROWS}
    assert (again.export() / name).read_bytes() == (project.folder / "out" / name).read_bytes()
    repeated = project.load(project.folder / "out")
    assert (repeated.new_dialogues, repeated.new_labels) == (0, 0)


def test_source_is_written_as_accentors_release_is(project_on_each_database):
    project = project_on_each_database
    project.add_example("sgd", ROWS[:1])
    expected = examples.sgd()
    item = {"candidate": "  good choice !", "label": "good", "justification": "social"}
    expected["turns"][1] |= {"beginning": [item], "end": []}
    expected["turns"][3] |= {"beginning": [], "end": []}
    assert (project.export() / "dialogues_001.json").read_bytes() == as_json([expected]).encode()


def test_imported_candidates_stay_verbatim_on_whatever_turn_they_are(project):
    dialogue = examples.sgd()
    dialogue["turns"][3]["utterance"] = ""
    rows = [[3, "end", " b ", "bad", "misleading"], [0, "end", "", "good", "useful"]] * 2
    project.add("d.json", [dialogue], labels=project.write("c.json", {"1_00000": rows}))
    exported = project.export("again.json", format="candidates")
    assert json.loads(exported.read_bytes()) == {"1_00000": rows}


def test_nul_and_half_an_emoji_come_back(project_on_each_database):
    project, odd = project_on_each_database, "cut off \ud83d, \x00 and \u2028"
    log = examples.chat()
    log["messages"][1]["content"] = odd
    labels = project.write("c.json", json.dumps({"007": [[1, "end", odd, "good", "social"]]}))
    project.add("logs.jsonl", json.dumps(log), labels=labels)
    message = json.loads((project.export() / "logs.jsonl").read_bytes())["messages"][1]
    assert message["content"] == message["end"][0]["candidate"] == odd


def test_sgd_ids_repeat_across_splits(project):
    for split in ("train", "dev"):
        project.write(f"sgd/{split}/dialogues_001.json", [examples.sgd() | {"note": split}])
        project.write(f"sgd/{split}/schema.json", [{"service_name": split}])
    project.load(project.folder / "sgd/train")
    project.load(project.folder / "sgd/dev", labels=project.write("c.json", {"dev1_00000": ROWS}))
    assert {row["split"] for row in project.rows()} == {"dev"}
    assert names(project.export()) == names(project.folder / "sgd")
    with project.database.read() as connection:
        assert stored_schemas(connection)["sgd", "dev"] == [{"service_name": "dev"}]


def test_corpora_whose_files_clash_get_a_folder_each(project):
    project.add_example("sgd")
    project.add("other/dialogues_001.json", [examples.multiwoz22()], corpus="../up")
    assert names(project.export()) == ["_up/dialogues_001.json", "sgd/dialogues_001.json"]
    assert names(project.export("one", corpus="sgd")) == ["dialogues_001.json"]


@pytest.mark.parametrize("suffix", [".txt", ".json", ""])
def test_multiwoz_takes_its_splits_from_the_lists(project, suffix):
    ids = ["SNG1.json", "SNG2.json", "MUL3.json"]
    members = {
        "MultiWOZ_2.1/data.json": as_json(dict.fromkeys(ids, examples.multiwoz())),
        f"MultiWOZ_2.1/valListFile{suffix}": "sng2\r\n",
        f"MultiWOZ_2.1/testListFile{suffix}": "MUL3.json\n",
        "MultiWOZ_2.1/hotel_db.json": '[{"name": "The Anchor"}]',
        "MultiWOZ_2.1/taxi_db.json": '["taxi_colors": ["black"]]',
    }
    result = project.load(project.zip("MultiWOZ_2.1.zip", members))
    assert [dialogue.split for dialogue in project.dialogues()] == ["train", "val", "test"]
    assert "hotel_db.json holds no dialogues" in result.notes[0]
    assert names(project.export()) == sorted(list(members)[:3])


@pytest.mark.parametrize("spelling", ["SNG0001.json", "SNG0001", "sng0001"])
def test_every_spelling_of_a_multiwoz_id_names_one_dialogue(project, spelling):
    project.add_example("multiwoz", rows=None)
    assert project.add("again.json", {spelling: examples.multiwoz()}).new_dialogues == 0
    assert project.load(labels=project.write("c.json", {spelling: ROWS})).new_labels == 3


@pytest.mark.parametrize("zipped", [False, True])
def test_multiwoz22_keeps_the_files_above_its_splits(project, zipped):
    members = {
        "2.2/schema.json": "[]",
        "2.2/dialog_acts.json": "{}",
        "2.2/dev/dialogues_001.json": as_json([examples.multiwoz22("SNG1.json")]),
        "2.2/test/dialogues_001.json": as_json([examples.multiwoz22("SNG2.json")]),
    }
    for name, text in members.items():
        project.write(f"in/{name}", text)
    project.load(project.zip("in.zip", members) if zipped else project.folder / "in")
    assert names(project.export()) == sorted(members)


def test_convlab_dialogues_name_their_own_split(project):
    other = examples.convlab("dining-validation-0") | {"data_split": "validation"}
    members = {"data/dialogues.json": as_json([examples.convlab(), other])}
    project.load(project.zip("data.zip", members | {"data/ontology.json": "{}"}))
    assert [dialogue.split for dialogue in project.dialogues()] == ["train", "validation"]
    assert names(project.export()) == ["data/dialogues.json", "data/ontology.json"]


@pytest.mark.parametrize(
    ("name", "option", "split"),
    [("Dev/a.jsonl", None, "dev"), ("test.jsonl", None, "test"), ("contest.jsonl", None, ""),
     ("train/a.jsonl", "pilot", "pilot")],
)  # fmt: skip
def test_the_split_is_the_option_or_else_a_name(project, name, option, split):
    project.add(name, as_lines(examples.chat()), split=option)
    assert project.dialogues()[0].split == split


@pytest.mark.parametrize("layout", FILES)
def test_importing_twice_changes_nothing(project, layout):
    project.add_example(layout)
    before = project.everything()
    result = project.load(project.folder / "in", labels=project.folder / "labels.json")
    assert (result.new_dialogues, result.new_labels, result.dialogue_pks) == (0, 0, [1])
    assert project.everything() == before


def test_a_log_that_has_grown_is_still_one_file(project):
    project.add("logs.jsonl", as_lines(examples.chat("a")))
    assert project.add("logs.jsonl", as_lines(*map(examples.chat, "ab"))).new_dialogues == 1
    assert names(project.export()) == ["logs.jsonl"]
    assert (project.folder / "out/logs.jsonl").read_bytes().count(b"\n") == 2


def test_two_logs_of_one_name_are_both_exported(project):
    for day in ("monday", "tuesday"):
        project.add(f"{day}/logs.jsonl", as_lines(examples.chat(day)))
    assert names(project.export()) == ["logs-2.jsonl", "logs.jsonl"]


def test_files_folders_and_zips_named_together_keep_their_order(project):
    paths = [
        project.write("schema.json", "[]"),  # as a shell's `*` names it
        project.write("b.json", [examples.sgd("b")]),
        project.zip("c.zip", {"c.json": as_json([examples.sgd("c")])}),
        project.write("d/d.json", [examples.sgd("d")]).parent,
        project.write("a.json", [examples.sgd("a")]),
    ]
    assert project.load(*paths).files == 4
    assert list(project.talk()) == ["b", "c", "d", "a"]
    assert names(project.export()) == ["a.json", "b.json", "c.json", "d.json", "schema.json"]
    assert "There is no file or folder" in project.refusal(project.folder / "gone.json")
