import json
import math

import pytest

from accentor_collect.resources import bundled
from accentor_collect.stats.sgd_metrics import Gold, GoldFrame, Predicted, sgd_scores
from tests.systems.corpora import GOOD_AFTER, GOOD_BEFORE, read_lines, write_sgd

TASK_MEASURES = [
    "joint_goal_accuracy",
    "average_goal_accuracy",
    "joint_goal_accuracy_fuzzy",
    "average_goal_accuracy_fuzzy",
    "slot_f1",
    "intent_accuracy",
    "act_slot_f1",
    "corpus_bleu_original",
]


def belief(wanted, given, intent="Find", free_text=()):
    frame = GoldFrame("Find", {slot: said.split("|") for slot, said in wanted.items()}, free_text)
    return Gold({"d": frame}, set(), ""), Predicted({"d": given}, {"d": intent}, set(), "")


def said(response, original, *augmented):
    return Gold({}, set(), original, augmented), Predicted({}, {}, set(), response)


def test_belief_measures_on_a_worked_case():
    scores = sgd_scores(
        [
            belief({}, {}),
            belief({"city": "NY|New York"}, {"city": "new york"}),
            belief({"city": "Oslo", "seats": "dontcare"}, {"city": "Oslo"}),
            belief({"city": "Oslo"}, {"city": "Oslo", "day": "Monday", "seats": "2"}, "Book"),
        ]
    )
    assert scores["joint_goal_accuracy"] == 50
    assert scores["average_goal_accuracy"] == 83.33  # (1 + 1/2 + 1) / 3
    assert scores["slot_f1"] == 66.67  # 3 right, of 5 given and 4 wanted
    assert scores["intent_accuracy"] == 75


def test_only_free_text_slots_get_partial_credit():
    case = {"place": "abcd", "kind": "abcd"}, {"place": "abcx", "kind": "abcx"}
    scores = sgd_scores([belief(*case, free_text={"place"})])
    assert scores["average_goal_accuracy"] == scores["joint_goal_accuracy_fuzzy"] == 0
    assert scores["average_goal_accuracy_fuzzy"] == 37.5


def test_act_f1_comes_from_mean_precision_and_mean_recall():
    offer, count, bye = ("offer", "name"), ("inform_count", "count"), ("goodbye", "")
    turns = [
        (Gold({}, wanted, ""), Predicted({}, {}, given, ""))
        for wanted, given in (({offer, count}, {offer}), ({bye}, {bye, offer, count}))
    ]
    assert sgd_scores(turns)["act_slot_f1"] == 70.59  # precision 2/3, recall 3/4


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("A b c d e", 100),
        ("a b c d x", 100 * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25),
        ("a b c d", 100 * math.exp(1 - 5 / 4)),
        ("a b c x e", 0),
        ("a b c d. e", 0),
        ("", 0),
    ],
)
def test_sentence_bleu_is_unsmoothed_and_split_on_spaces(response, expected):
    score = sgd_scores([said(response, "a b c d e")])["bleu_original"]
    assert score == pytest.approx(expected, abs=0.01)


def test_a_response_under_four_words_has_no_sentence_bleu():
    scores = sgd_scores([said("Bye now.", "Bye now."), said("a b c d", "a b c d")])
    assert (scores["bleu_original"], scores["corpus_bleu_original"]) == (50, 100)


def test_augmented_bleu_counts_only_turns_with_good_chitchat():
    scores = sgd_scores([said("a b c d y", "a b c d", "x a b c d", "a b c d y"), said("z", "a")])
    assert scores["bleu_augmented"] == scores["corpus_bleu_augmented"] == 100


def test_what_is_not_predicted_is_not_scored():
    scores = sgd_scores([(Gold({"d": GoldFrame("Find", {})}, {("a", "")}, "x"), said("x", "x")[1])])
    assert scores["intent_accuracy"] is scores["act_slot_f1"] is scores["bleu_augmented"] is None


def scored(cli, *options):
    return json.loads(cli("evaluate", "sgd", "p.jsonl", "--json", *options).stdout)


def test_gold_annotations_of_the_sample_score_100(cli):
    cli("import", bundled("sample_data") / "sgd")
    cli("predict", "gold", "p.jsonl")
    result = scored(cli)
    assert {result[part][name] for part in ("seen", "all") for name in TASK_MEASURES} == {100}


def test_gold_annotations_of_real_dialogues_score_100(cli, data):
    dev = data / "accentor-sgd/dev"
    cli("import", dev / "dialogues_013.json")
    cli("predict", "gold", "p.jsonl")
    assert {scored(cli)["all"][name] for name in TASK_MEASURES} == {100}


@pytest.fixture
def rows(cli, tmp_path):
    cli("import", write_sgd(tmp_path / "dev"))
    cli("predict", "gold", "p.jsonl")
    return read_lines(tmp_path / "p.jsonl")


def rewrite(tmp_path, rows):
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_augmented_gold_scores_100_and_keeps_its_acts(cli, tmp_path, rows):
    first, second = rows[0]["turns"]
    first.update(
        response=f"{GOOD_BEFORE} {first['response']}", actions=["chitchat", *first["actions"]]
    )
    second.update(response=f"{second['response']} {GOOD_AFTER}")
    rewrite(tmp_path, rows)
    scores = scored(cli)["all"]
    assert scores["bleu_augmented"] == scores["act_slot_f1"] == 100
    assert scores["chitchat_rate"] == 33.33


def test_a_missing_turn_is_reported_and_wrong_and_unseen_services_stand_apart(cli, tmp_path, rows):
    rows[1].update(turns=[], seen_services=[])
    rewrite(tmp_path, rows)
    assert "taxi0 turn 1" in cli("evaluate", "sgd", "p.jsonl").stderr
    result = scored(cli)
    assert result["seen"]["joint_goal_accuracy"] == 100
    assert result["all"]["joint_goal_accuracy"] == 66.67


def test_compare_reads_the_predictions(cli, rows):
    cli("predict", "trivial", "t.jsonl")
    assert "2 pairs of gold, trivial" in cli("compare", "create", "s", "p.jsonl", "t.jsonl").stdout


def test_the_trivial_baseline_has_an_empty_belief(cli, rows):
    cli("predict", "trivial", "p.jsonl")
    scores = scored(cli)["all"]
    assert (scores["joint_goal_accuracy"], scores["slot_f1"]) == (33.33, 0)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.append(rows[0]), "line 3: dialogue concert0 is predicted twice"),
        (lambda rows: rows[0].update(split="test"), "sgd/test/concert0"),
        (lambda rows: rows[1]["turns"][0].pop("response"), "line 2, field turns[0].response"),
        (lambda rows: rows.clear(), "holds no predictions"),
    ],
)
def test_bad_predictions_are_refused(cli, tmp_path, rows, spoil, message):
    spoil(rows)
    rewrite(tmp_path, rows)
    assert message in cli("evaluate", "sgd", "p.jsonl", fails=True).stderr
