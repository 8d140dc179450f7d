import json

import pytest

from accentor_collect.stats.multiwoz_metrics import (
    Goal,
    SystemTurn,
    domains_in_focus,
    inform_and_success,
)
from accentor_collect.systems import ontology
from accentor_collect.systems.venues import Venues, as_row
from tests.systems.corpora import HOTELS, write_multiwoz

TRAINS = [
    {"id": "early", "leaveat": "08:00", "arriveby": "09:00", "destination": "london kings cross"},
    {"id": "late", "leaveat": "17:00", "arriveby": "18:00", "destination": "london kings cross"},
]
VENUES = Venues({"hotel": list(map(as_row, HOTELS)), "train": TRAINS})


def search(domain, constraints):
    return {row["id"] for row in VENUES.find(domain, constraints)}


def turn(placeholders, domain="hotel", booked=(), **state):
    return SystemTurn(placeholders.split(), {domain: state}, [domain], booked)


@pytest.mark.parametrize(
    ("turns", "outcome"),
    [
        ([turn("name phone", area="south"), turn("ref", booked=["hotel"])], (True, True)),
        ([turn("name phone ref", area="south")], (True, False)),  # nothing was booked
        ([turn("name ref", booked=["hotel"], area="south"), turn("phone", "taxi")], (True, False)),
        ([turn("name phone ref", booked=["hotel"])], (False, False)),  # might be in the north
        ([turn("phone ref", booked=["hotel"], area="south")], (False, False)),
        ([turn("name", area="north"), turn("name", area="south")], (True, False)),
        ([turn("name", area="south"), turn("name", area="north")], (False, False)),
        ([turn("name", name="quay inn"), turn("name")], (True, False)),
    ],
)
def test_inform_and_success_on_worked_cases(turns, outcome):
    goals = {"hotel": Goal({"area": "south"}, {"phone", "ref"})}
    assert inform_and_success(goals, turns, search) == outcome


def test_some_goals_need_no_offer():
    def informs(domain, constraints, requested, *turns):
        return inform_and_success({domain: Goal(constraints, requested)}, turns, search)[0]

    assert informs("hotel", {"name": "elm lodge"}, ())
    assert informs("taxi", {}, ())
    assert informs("train", {"leaveat": "12:00"}, ())
    assert not informs("train", {"leaveat": "12:00"}, {"trainid"})
    assert not informs("train", {"leaveat": "12:00"}, (), turn("trainid", "train"))


@pytest.mark.parametrize(
    ("domain", "constraints", "found"),
    [
        ("hotel", {"area": "dontcare", "bookday": "monday"}, {"1", "2", "3"}),
        ("hotel", {"name": "The Quay Inn"}, {"2"}),
        ("hotel", {"area": "sout"}, set()),
        ("train", {"leaveat": "5 pm", "destination": "kings cross"}, {"late"}),
        ("train", {"arriveby": "9:00"}, {"early"}),
    ],
)
def test_venue_search(domain, constraints, found):
    assert search(domain, constraints) == found


def test_focus_follows_the_state():
    hotel, taxi, train = (
        {"hotel": {"a": "1"}},
        {"taxi": {"a": "1"}},
        {"train": {"a": "1", "b": "2"}},
    )
    states = [{}, hotel, hotel, hotel | taxi | train, hotel | taxi | train]
    assert list(domains_in_focus(states)) == [[], ["hotel"], ["hotel"], ["train"], ["taxi"]]


@pytest.mark.parametrize(
    ("standard", "spellings"),
    [
        ("name", ["name", "value_name", "hotel_name"]),
        ("trainid", ["id", "train", "train_id", "value_id", "trainid", "train_trainid"]),
        ("ref", ["ref", "reference", "value_reference", "train_reference"]),
        ("time", ["leave at", "value_arrive", "train_leaveat", "booktime", "duration"]),
        ("price", ["price range", "value_pricerange", "entrance fee", "attraction_entrancefee"]),
        ("restaurant_id", ["restaurant_id"]),
    ],
)
def test_placeholder_spellings(standard, spellings):
    assert ontology.placeholders(" ".join(f"[{each}]" for each in spellings)) == {standard}


def test_state_and_response_spellings():
    state = {
        "price range": "Cheap",
        "leave at": "after 9:15",
        "arriveBy": "1730",
        "parking": "free",
        "name": "Christ College",
    }
    assert ontology.standard_state({"Hotel": state}) == {
        "hotel": {
            "pricerange": "cheap",
            "leaveat": "09:15",
            "arriveby": "17:30",
            "parking": "yes",
            "name": "christ's college",
        }
    }
    response = "I 've [value_count] [value_type]s and restaurant -s ."
    assert ontology.standard_response(response) == "i've COUNT TYPE and restaurant."


@pytest.fixture
def evaluate(cli, tmp_path):
    data, venues = write_multiwoz(tmp_path)

    def run(predictions, **options):
        if predictions is not None:
            (tmp_path / "p.json").write_text(json.dumps(predictions))
        arguments = ("p.json", "--data", data, "--venues", venues, "--json")
        result = cli("evaluate", "multiwoz", *arguments, **options)
        return json.loads(result.stdout or "{}") | {"messages": result.stderr}

    return run


def answers(area, name="[value_name]", **more):
    state = {"state": {"hotel": {"area": area}}} if area else {}
    texts = (f"you could try {name} .", "the number is [value_phone] .")
    return [{"response": text, **state, **more} for text in texts]


def test_combined_adds_bleu_to_the_mean(evaluate):
    result = evaluate({"north0": answers("north"), "SOUTH0.json": answers("north")})
    assert [result[key] for key in ("inform", "success", "bleu", "combined")] == [50, 50, 100, 150]


def test_what_is_missing_is_reported_and_the_rest_scored(evaluate):
    result = evaluate({"north0": answers("north")[:1], "other": []})
    assert (result["inform"], result["success"], result["turns"]) == (100, 0, 1)
    for name in ("SOUTH0.json", "NORTH0.json turn 3", "OTHER.json"):
        assert name in result["messages"]


def test_stated_domains_count_before_placeholders_and_those_before_states(evaluate):
    assert evaluate({"north0": answers("north", "[restaurant_name]")})["inform"] == 0
    stated = answers("north", "[restaurant_name]", active_domains=["hotel"])
    assert evaluate({"north0": stated})["inform"] == 100
    assert evaluate({"north0": answers("north", active_domains=[])})["inform"] == 0


def test_predictions_without_states_use_the_gold_ones(evaluate):
    result = evaluate({"north0": answers(None)})
    assert (result["success"], result["states"]) == (100, "gold")


def test_it_reads_what_predict_writes(cli, evaluate):
    cli("import", "data.json")
    assert "evaluate multiwoz" in cli("predict", "gold", "p.json").stderr
    assert evaluate(None)["combined"] == 200


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ({"other": answers("north")}, "None of the dialogues"),
        ({"north0": [{"text": "Hi"}]}, "north0[0].response: missing"),
        ({"north0": answers("north"), "NORTH0.json": answers("south")}, "predicts twice"),
        ([1], "should be an object"),
    ],
)
def test_bad_predictions_are_refused(evaluate, predictions, message):
    assert message in evaluate(predictions, fails=True)["messages"]


@pytest.mark.parametrize(
    ("system", "inform", "success"),
    [("damd", 57.9, 47.6), ("ubar", 83.4, 70.3), ("soloist", 82.3, 72.4)],
)
def test_published_scores(cli, data, system, inform, success):
    folder = data / "multiwoz"
    arguments = ("--data", folder / "2.1/test.json.zip", "--venues", folder / "db", "--json")
    printed = cli("evaluate", "multiwoz", folder / f"predictions/{system}.json", *arguments).stdout
    result = json.loads(printed)
    assert [result["inform"], result["success"]] == pytest.approx([inform, success], abs=0.2)
