"""Round trips, injection and the data card on the published corpora."""

import json
import zipfile

import pytest

from accentor_collect.formats.files import without_cycle_collection
from accentor_collect.workflows.reporting import write_report
from tests.corpora.examples import without_lists
from tests.corpora.spans import count_injected, turns_in

RATES = [0.1, 0.25, 1]


@pytest.fixture(scope="module")
def dev(data, new_project):
    project = new_project()
    project.load(data / "accentor-sgd/dev")
    return project


@pytest.fixture(scope="module")
def labelled_multiwoz(data, new_project):
    project, labels = new_project(), data / "multiwoz/2.1/candidates-val.json"
    keys = json.loads(labels.read_bytes())
    everything = json.loads(zipfile.ZipFile(data / "multiwoz/2.1/val.json.zip").read("val.json"))
    wanted = {key: dialogue for key, dialogue in everything.items() if f"{key}.json" in keys}
    assert project.add("in/val.json", wanted, labels=labels).new_labels == 1360
    return project


def assert_same_bytes(out, release, count):
    assert len(list(out.glob("dialogues_*"))) == count
    for path in out.iterdir():
        same = path.read_bytes() == (release / path.name).read_bytes().replace(b"\r\n", b"\n")
        assert same, path.name


def test_sgd_with_its_labels_is_the_release_byte_for_byte(cli, data, tmp_path):
    cli("import", data / "sgd/dev", "--labels", data / "sgd/candidates-sgd.json")
    cli("export", "out")
    assert_same_bytes(tmp_path / "out", data / "accentor-sgd/dev", 4)
    cli("export", "candidates.json", "--format", "candidates")
    ours, theirs = tmp_path / "candidates.json", data / "sgd/candidates-sgd.json"
    assert json.loads(ours.read_bytes()) == json.loads(theirs.read_bytes())


def test_all_of_dev_comes_back_byte_for_byte(dev, data):
    assert_same_bytes(dev.export(), data / "accentor-sgd/dev", 20)


@pytest.mark.parametrize(
    "name",
    [
        "multiwoz/2.0/val.json.zip",
        "multiwoz/2.1/untokenised_5.json",
        "multiwoz/2.2/dialogues_001.json",
        "convlab-unified/multiwoz21_dummy_data.json",
        "convlab-unified/sgd_dummy_data.json",
    ],
)
def test_the_other_layouts_lose_nothing(project, data, name):
    path, stem = data / name, name.rpartition("/")[2].removesuffix(".zip")
    project.load(path)
    with without_cycle_collection():
        original = zipfile.ZipFile(path).read(stem) if path.suffix == ".zip" else path.read_bytes()
        exported = without_lists(json.loads((project.export() / stem).read_bytes()))
        same = json.dumps(exported) == json.dumps(json.loads(original))
    assert same


def check_injection(project, originals, rate):
    out = project.export("injected", inject=rate)
    injected = system_turns = with_good = 0
    with without_cycle_collection():
        for path in originals:
            turns = turns_in(out / path.name)
            injected += count_injected(turns_in(path), turns)
            offers = [turn["beginning"] + turn["end"] for turn in turns if "end" in turn]
            system_turns += len(offers)
            with_good += sum(any(item["label"] == "good" for item in items) for items in offers)
    assert injected / system_turns == project.exported.injection.rate
    assert injected / system_turns == pytest.approx(min(rate, with_good / system_turns), abs=0.002)


@pytest.mark.parametrize("rate", RATES)
def test_injection_into_all_of_dev(dev, data, rate):
    check_injection(dev, list(data.glob("accentor-sgd/dev/dialogues_*")), rate)


@pytest.mark.parametrize("rate", RATES)
def test_injection_into_multiwoz(labelled_multiwoz, rate):
    check_injection(labelled_multiwoz, [labelled_multiwoz.folder / "in/val.json"], rate)


def test_the_card_gives_the_published_counts(dev):
    figures = write_report(dev.database, dev.folder / "card.html")
    assert (figures["candidates"], figures["good"]) == (24_820, 8_329)
    assert list(figures["justifications"].values()) == [7804, 495, 29, 1, 15_804, 657, 25, 5]
