"""`train ranker`, `train generator` and `evaluate ranker`, on tiny models and made labels."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from sklearn.metrics import roc_auc_score

from accentor_collect.domain import Dialogue, LabelledCandidate, LabelledDialogue, Turn
from accentor_collect.ml import training
from accentor_collect.ml.splits import hold_out
from accentor_collect.stats.ranking import auc, ranking_figures
from accentor_collect.workflows.generator_data import weighted_examples
from tests.generation import tiny

GOOD, BAD = ["Sounds fun."], ["Visit www.example.com today.", "Cheese sleeps loudly."]


@pytest.fixture
def labelled(cli):
    """Import dialogues, with `good` lines labelled good and `bad` ones bad."""

    def load(good=GOOD, bad=BAD, count=15, db="accentor.db"):
        rows = [[turn, "end", text, "good", "social"] for turn in (2, 4) for text in good]
        rows += [[2, "end", text, "bad", "inappropriate"] for text in bad]
        Path("labels.json").write_text(json.dumps({f"d{n}": rows for n in range(count)}))
        chats = tiny.write_chats(Path("c.jsonl"), count, exchanges=2)
        cli("import", chats, "--labels", "labels.json", "--db", db)

    return load


def test_a_new_ranker_learns_the_labels(cli, labelled, models):
    labelled()
    result = cli("train", "ranker", "--from", models.encoder)
    assert "Next: accentor-collect rank --pipeline models/ranker/recipe.toml" in result.stderr
    figures = json.loads(cli("evaluate", "ranker", "--model", "models/ranker", "--json").stdout)
    assert (figures["labels"], figures["auc"], figures["top_fifth_good_rate"]) == (60, 1, 1)
    assert figures["rules"]["url"] == {"hits": 15, "good_rate": 0}
    assert [path.name for path in Path("models").iterdir()] == ["ranker"]
    assert "never overwritten" in cli("train", "ranker", fails=True).stderr

    # It cannot improve on a perfect AUC, so the next one is not adopted.
    result = cli("train", "ranker", "--from", "models/ranker", "--out", "next")
    assert "was not saved" in result.stderr
    assert not list(Path().glob("next*"))

    labelled(good=BAD[1:], bad=GOOD, count=40, db="other.db")
    options = ("--from", "models/ranker", "--out", "next", "--db", "other.db", "--json")
    outcome = json.loads(cli("train", "ranker", *options).stdout)
    assert outcome["before"]["auc"] < 0.5 < outcome["after"]["auc"]
    assert Path("next/recipe.toml").exists()


def test_a_tuned_generator_writes_what_people_liked(cli, labelled, models, recipe, stored):
    labelled()
    options = ("--from", models.gpt2, "--epochs", 30, "--learning-rate", 0.01, "--json")
    outcome = json.loads(cli("train", "generator", *options).stdout)
    assert outcome["after"]["loss"] < outcome["before"]["loss"] / 3
    pipeline = recipe(extends="models/generator/recipe.toml", generators="")
    cli("generate", "c.jsonl", "--corpus", "new", "--pipeline", pipeline, "--limit", 1)
    assert GOOD[0] in [row.text for row in stored() if row.generator == "tuned"]


def test_interrupted_training_resumes_to_the_same_weights(cli, labelled, models, monkeypatch):
    labelled()
    command = ("train", "generator", "--from", models.gpt2, "--epochs", 4, "--out")
    cli(*command, "unbroken")
    with monkeypatch.context() as patch:
        rate = training._rate

        def interrupt(step, steps):
            if step == 6:
                raise KeyboardInterrupt
            return rate(step, steps)

        patch.setattr(training, "_rate", interrupt)
        cli(*command, "resumed", fails=True)
    assert "other data or settings" in cli(*command, "resumed", "--seed", 1, fails=True).stderr
    assert "Resuming at step 5 of 6" in cli(*command, "resumed").stderr
    weights = [load_file(f"{name}/adapter_model.safetensors") for name in ("unbroken", "resumed")]
    np.testing.assert_equal(*weights)


def test_too_few_labels_are_refused(cli, labelled):
    labelled(count=3)
    assert "at least 10 dialogues" in cli("train", "ranker", fails=True).stderr
    assert "no labels from people" in cli("evaluate", "ranker", "--split", "x", fails=True).stderr


def dialogue(number, *lines):
    turns = (Turn(0, "user", "Thanks."), Turn(1, "assistant", "Which day?"))
    turns += (Turn(2, "assistant", "Goodbye."),)
    good = [LabelledCandidate(turn, "beginning", text, "good", "social") for turn, text in lines]
    return LabelledDialogue(Dialogue("c", "", str(number), turns), good)


def test_the_split_is_by_dialogue_whatever_the_order():
    items = [dialogue(number) for number in range(50)]
    training_part, held_out = hold_out(items)
    assert (len(training_part), len(held_out)) == (40, 10)
    assert hold_out(items[::-1]) == (training_part, held_out)


def test_lessons_are_repaired_and_stock_phrases_and_goodbyes_weigh_less():
    items = [dialogue(number, (1, "you ' re welcome .")) for number in range(30)]
    items.append(dialogue(30, (1, "Picnics are fun."), (2, "Boats are fun."), (1, "Call 5550199.")))
    weights = {t.text: t.weight for _, targets in weighted_examples(items) for t in targets}
    assert sorted(weights) == ["Boats are fun.", "Picnics are fun.", "You're welcome."]
    assert max(weights, key=weights.get) == "Picnics are fun."
    assert weights["Picnics are fun."] > 2 * weights["You're welcome."]


def test_the_figures_on_a_worked_case():
    good, p_good = np.array([1, 0, 1, 0, 0, 0], bool), np.array([0.9, 0.8, 0.3, 0.3, 0.1, 0.1])
    figures = ranking_figures(good, p_good, [2, 2, 2])
    assert figures["auc"] == auc(good, p_good) == pytest.approx(roc_auc_score(good, p_good))
    assert figures["auc_within_dialogue"] == 0.75
    assert figures["top_fifth_good_rate"] == 1
    assert figures["calibration_error"] == pytest.approx((0.1 + 0.8 + 0.4 + 0.2) / 6)
