"""The shipped models, on real weights."""

import json
import socket
from pathlib import Path

import numpy as np
import pytest
import torch

from accentor_collect.domain import Addition, Dialogue, Exchange, Turn
from accentor_collect.filters.classifier import Classifier
from accentor_collect.generators.base import Place
from accentor_collect.generators.causal import CausalGenerator
from accentor_collect.ml.loading import SHIPPED
from accentor_collect.ml.sampling import Frontier
from accentor_collect.ml.tree import TokenTree
from tests.generation import tiny

CAR = Exchange(("I need a rental car in Denver.",), "I found a compact car at the airport.")
HOTEL = Exchange(("I need a hotel in Denver.",), "I found the Pine Lodge, with four stars.")


def test_the_weights_are_small_safe_and_documented():
    files = [path for path in SHIPPED.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 20_000_000
    assert {path.suffix for path in files} == {".safetensors", ".json", ".md"}
    for name in ("ranker", "generator"):
        assert "CC BY-SA 4.0" in (SHIPPED / name / "README.md").read_text()


def test_the_ranker_knows_the_wrong_topic_the_wrong_voice_and_litter():
    wrong = ["It's a great hotel.", "-", "I found a compact car.", "Can you book it for me?"]
    additions = [Addition(HOTEL, "end", wrong[0]), *(Addition(CAR, "end", t) for t in wrong)]
    at_home, *others = Classifier.load("shipped:ranker").p_good(additions)
    assert at_home > 0.5
    assert max(others) < 0.35


def test_bfloat16_keeps_the_generators_probabilities():
    turns = (Turn(0, "user", HOTEL.history[0]), Turn(1, "assistant", HOTEL.response))
    found = []
    for precision in ("float32", "bfloat16"):
        options = CausalGenerator.Options(model="shipped:generator", precision=precision)
        generator, tree = CausalGenerator(options), TokenTree()
        places = [Place(1, "beginning"), Place(1, "end")]
        paths = generator.prompts(Dialogue("", "", "", turns), places)
        with torch.inference_mode():
            tips = np.array([tree.add(path)[-1][-1] for path in paths])
            found.append(Frontier(generator.model, tree, tips).logits().float().softmax(-1))
    assert (found[0] - found[1]).abs().sum(dim=1).max() / 2 < 0.05


def test_cached_models_need_no_network_and_threads_change_nothing(cli, process, stored, tmp_path):
    chats = tiny.write_chats(tmp_path / "c.jsonl", 2)
    cli("generate", chats, "--db", "online.db")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        offline = process("generate", chats, HF_ENDPOINT=hub, OMP_NUM_THREADS="2")
    assert offline.returncode == 0, offline.stderr
    assert "Retrying" not in offline.stderr
    assert stored() == stored("online.db")


@pytest.mark.parametrize("path", ["sgd/dev", "multiwoz/2.1/val.json.zip"])
def test_real_corpora_get_ten_candidates_a_dialogue(cli, data, path):
    cli("generate", data / path, "--limit", 2)
    cli("export", "rows.jsonl", "--format", "jsonl")
    rows = list(map(json.loads, Path("rows.jsonl").read_text().splitlines()))
    assert len({row["candidate"] for row in rows}) >= 18
    scored = list(map(json.loads, cli("score", "rows.jsonl").stdout.splitlines()))
    assert [row["rejected_by"] for row in scored] == [None] * len(rows)
    expected = pytest.approx([row["p_good"] for row in rows], abs=0.03)
    assert [row["p_good"] for row in scored] == expected


def test_with_no_network_a_model_that_is_not_cached_is_named_at_once(process, tmp_path):
    chats = tiny.write_chats(tmp_path / "c.jsonl", 1)
    result = process("generate", chats, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "empty"))
    assert result.returncode == 1
    assert "distilbert/distilgpt2" in result.stderr
    assert "not cached, and the hub cannot be reached" in result.stderr
