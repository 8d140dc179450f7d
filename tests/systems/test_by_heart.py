"""Each system learns a tiny corpus by heart, through the command line."""

import json
import math
import re

import pytest
from click.testing import CliRunner

from accentor_collect.cli.main import main
from accentor_collect.generators.base import Proposal
from accentor_collect.generators.causal import CausalGenerator
from accentor_collect.ml.causal import CausalModel
from accentor_collect.systems.lessons import Learner
from tests.systems.corpora import (
    BAD,
    GOOD_AFTER,
    GOOD_BEFORE,
    HOTELS,
    read_lines,
    write_multiwoz,
    write_sgd,
)

PLAIN = ["In which city, please?", "You could hear Blue Fjord.", "Your cab is on its way."]
CHATTY = [f"{GOOD_BEFORE} {PLAIN[0]}", f"{PLAIN[1]} {GOOD_AFTER}", PLAIN[2]]
SCHEDULE = ("--epochs", 25, "--batch-size", 2, "--learning-rate", 0.005)


@pytest.fixture(scope="module")
def simpletod(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("simpletod")
    for arguments in (
        ("import", write_sgd(folder / "train", copies=6), write_sgd(folder / "test")),
        ("train", "simpletod", "--from", tiny / "gpt2", "--out", folder / "model", *SCHEDULE),
    ):
        arguments = [*map(str, arguments), "--db", str(folder / "db")]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    return folder / "model"


@pytest.fixture
def sgd(cli, tmp_path):
    cli("import", write_sgd(tmp_path / "train", copies=6), write_sgd(tmp_path / "test"))


@pytest.fixture
def suggestions(monkeypatch):
    """The chit-chat model proposes each response's labelled candidate, good or bad."""
    lines = [("beginning", GOOD_BEFORE), ("end", GOOD_AFTER), ("end", BAD)]
    by_response = dict(zip(PLAIN, lines, strict=True))

    def propose(self, dialogue, places, seed):
        turns = {place.turn for place in places}
        return [Proposal(n, *by_response[dialogue.exchanges()[n].response]) for n in turns]

    monkeypatch.setattr(CausalGenerator, "propose", propose)


def recite(cli, tmp_path, system, *options):
    cli("predict", system, "p.jsonl", *options)
    return [turn["text"] for row in read_lines(tmp_path / "p.jsonl") for turn in row["turns"]]


def assert_perfect(cli, bleu):
    scores = json.loads(cli("evaluate", "sgd", "p.jsonl", "--json").stdout)["seen"]
    measures = ("joint_goal_accuracy", "intent_accuracy", "act_slot_f1", bleu)
    assert [scores[name] for name in measures] == [100] * 4


def test_simpletod(cli, tmp_path, sgd, simpletod):
    assert recite(cli, tmp_path, simpletod) == PLAIN
    assert_perfect(cli, "bleu_original")


def test_simpletod_plus(cli, tmp_path, sgd, tiny):
    cli("train", "simpletod+", "--from", tiny / "gpt2", *SCHEDULE)
    assert recite(cli, tmp_path, "models/simpletod+") == CHATTY
    assert_perfect(cli, "bleu_augmented")
    first, second = read_lines(tmp_path / "p.jsonl")[0]["turns"]
    assert first["actions"] == ["chitchat", "events request city"]
    assert second["actions"] == ["events offer event_name", "chitchat"]


@pytest.mark.parametrize("kind", ["arranger", "rewriter"])
def test_systems_built_on_simpletod(cli, tmp_path, sgd, tiny, simpletod, suggestions, kind):
    start = ("--from", tiny / "roberta") if kind == "arranger" else ()
    parts = ("--simpletod", simpletod, "--chitchat-model", tiny / "gpt2")
    cli("train", kind, *parts, *start, *SCHEDULE)
    assert recite(cli, tmp_path, f"models/{kind}") == CHATTY
    assert_perfect(cli, "bleu_augmented")
    assert (
        f"system: {CHATTY[0]}" in cli("chat", f"models/{kind}", input="Find me a concert.").stdout
    )


def test_soloist_with_a_venue_database(cli, tmp_path, tiny):
    data, venues = write_multiwoz(tmp_path, copies=6)
    cli("import", data)
    log = cli(
        "train", "soloist", "--from", tiny / "gpt2", "--venues", venues, *SCHEDULE, "--epochs", 50
    ).stderr
    assert int(re.findall(r"told apart: (\d+)%", log)[-1]) >= 90
    assert recite(cli, tmp_path, "models/soloist", "--limit", 2) == [
        "You could try elm lodge.",
        "The number is 0111.",
        "You could try quay inn.",
        "The number is 0222.",
    ]
    scores = cli("evaluate", "multiwoz", "p.jsonl", "--data", data, "--venues", venues, "--json")
    assert json.loads(scores.stdout)["combined"] == 200
    (venues / "hotel_db.json").write_text(json.dumps([HOTELS[0] | {"name": "new place"}]))
    talk = cli("chat", "models/soloist", "--venues", venues, input="A hotel in the north.")
    assert "system: You could try new place." in talk.stdout


def test_chat_shows_its_reasons_and_fills_slots_from_the_database(cli, simpletod):
    said = "Find me a concert.\n\nIn Oslo.\n/new\nAny cab to the port.\n/quit\nunread\n"
    assert cli("chat", simpletod, input=said).stdout.splitlines()[3:] == [
        "  belief: events FindEvents; city = Oslo",
        "  actions: events offer: event name",
        "system: You could hear Blue Fjord.",
        "  belief: rides GetRide; place = the port; ride type = dontcare",
        "  actions: rides notify success",
        "system: Your cab is on its way.",
    ]


def test_a_conversation_longer_than_the_window(cli, simpletod):
    talk = cli("chat", simpletod, input=("zq " * 400 + "\n") * 9)
    assert talk.stdout.count("system:") == 9


def test_a_stopped_run_resumes_to_the_same_weights(cli, tmp_path, sgd, tiny, monkeypatch):
    command = ("train", "soloist", "--from", tiny / "gpt2", "--epochs", 3)
    cli(*command, "--out", "whole")
    lessons = Learner.lessons

    def stop_after_a_checkpoint(*arguments):
        if (tmp_path / "parts/checkpoint.pt").exists():
            raise KeyboardInterrupt
        return lessons(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Learner, "lessons", stop_after_a_checkpoint)
        cli(*command, "--out", "parts", fails=True)
    assert "Resuming at step 3 of 8" in cli(*command, "--out", "parts").stderr
    for name in ("adapter_model.safetensors", "head.safetensors"):
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "parts" / name).read_bytes()
    assert not (tmp_path / "parts/checkpoint.pt").exists()


def test_a_run_that_diverges_saves_nothing(cli, tmp_path, sgd, tiny, monkeypatch):
    monkeypatch.setattr(CausalModel, "logits", lambda self, states: states.repeat(1, 99) * math.nan)
    monkeypatch.setattr(CausalModel, "_tree_matches_plain_model", lambda self: True)
    failed = cli("train", "simpletod", "--from", tiny / "gpt2", "--epochs", 1, fails=True)
    assert "Lower --learning-rate" in failed.stderr
    assert not any((tmp_path / "models/simpletod").iterdir())


def test_mistakes_are_named_and_write_nothing(cli, tmp_path, simpletod):
    cli("import", write_sgd(tmp_path / "dev", copies=6))
    on_dev = ("--split", "dev", "--simpletod")
    for arguments, message in [
        (("train", "simpletod"), "12 in dev and test splits are left out"),
        (("train", "rewriter", *on_dev, "dev"), "dev is not a trained system"),
        (("train", "rewriter", *on_dev, simpletod, "--out", simpletod), "is not empty"),
        (("train", "soloist", "--split", "dev", "--venues", "dev"), "has no venue files"),
        (("predict", "dev", "p.jsonl"), "dev is not a trained system"),
        (("predict", "gold", "p.jsonl", "--split", "test"), "no dialogues to answer"),
        (("predict", "gold", "accentor.db"), "is the database"),
    ]:
        assert message in cli(*arguments, fails=True).stderr
    assert not (tmp_path / "models").exists() and not (tmp_path / "p.jsonl").exists()
