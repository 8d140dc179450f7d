import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accentor_collect.domain import Dialogue
from accentor_collect.errors import InputError
from accentor_collect.formats.sgd import Sgd
from accentor_collect.systems import sequences
from accentor_collect.systems.annotations import annotate, delexicalise, multiwoz_turn
from accentor_collect.systems.records import CHITCHAT, Act, fill
from tests.systems.corpora import CONCERT

NAMES = st.from_regex(r"[a-z]{1,4}(_[a-z]{1,4})?", fullmatch=True)
VALUES = st.from_regex(r"[A-Z0-9][a-z=:, ]{0,6}[a-z]", fullmatch=True)


def annotated(turns, layout="sgd"):
    raw = {"turns": turns}
    return annotate(Dialogue("c", "", "d1", tuple(Sgd().spoken_turns(raw))), layout, raw)


def test_an_sgd_turn():
    turn = annotated(CONCERT).turns[1]
    assert turn.gold.state == {"events": {"city": "Oslo"}}
    assert turn.gold.intents == {"events": "FindEvents"}
    assert turn.gold.actions == [Act("events", "offer", "event_name")]
    assert turn.gold.response == "You could hear [event_name]."
    assert turn.facts["date"] == ["2030-05-01"]


def test_multiwoz_22_drops_idle_services_and_slot_prefixes():
    frames = [
        {"service": "taxi", "state": {"active_intent": "NONE", "slot_values": {}}},
        {"service": "hotel", "state": {"slot_values": {"hotel-bookday": ["monday"]}}},
    ]
    turns = [
        {"speaker": "USER", "utterance": "Monday.", "frames": frames},
        {"speaker": "SYSTEM", "utterance": "Done.", "frames": []},
    ]
    assert annotated(turns, "multiwoz22").turns[0].gold.state == {"hotel": {"bookday": "monday"}}


def test_a_multiwoz_turn_with_a_wrong_span():
    semi = {"area": "dontcare", "name": "not mentioned", "stars": "3|4"}
    turn = {
        "text": "Rosa 's Inn is booked for two , as AB12 .",
        "metadata": {
            "hotel": {"semi": semi, "book": {"booked": [{"reference": "AB12"}], "people": "2"}}
        },
        "dialog_act": {"Booking-Book": [["People", "2"], ["none", "none"]]},
        "span_info": [["Booking-Book", "Name", "rosa 's inn", 5, 7]],
    }
    gold = multiwoz_turn([{}, turn], 1).gold
    assert gold.response == "[name] is booked for [bookpeople], as [ref]."
    assert gold.state == {"hotel": {"area": "dontcare", "stars": "3", "bookpeople": "2"}}


def test_a_broken_state_names_its_place():
    turns = copy.deepcopy(CONCERT)
    turns[2]["frames"][0]["state"]["slot_values"]["city"] = "Oslo"
    with pytest.raises(
        InputError, match=r"d1, field turns\[2\].frames\[0\].state.slot_values.city"
    ):
        annotated(turns)


def test_values_are_found_as_whole_words_once_each():
    values = [("beds", "2"), ("baths", "2"), ("pets", "True")]
    response, _ = delexicalise("At 2:30, 12 Elm has 2 beds and two baths. True!", [], values)
    assert response == "At 2:30, 12 Elm has [beds] beds and [baths] baths. True!"


@given(
    st.from_regex(r"[ab12]{1,3}( [ab12]{1,3}){0,6}", fullmatch=True),
    st.lists(st.tuples(st.integers(-2, 30), st.integers(-2, 30), NAMES), max_size=3),
    st.lists(st.tuples(NAMES, st.text("ab12 ", max_size=3)), max_size=3),
)
def test_filling_undoes_delexicalising(text, spans, values):
    assert fill(*delexicalise(text, spans, values)) == text


def test_a_slot_without_a_value_stays_visible():
    assert fill("[name] or [name], [ref]", {"name": ["A", "B"]}) == "A or B, [ref]"


@given(st.dictionaries(NAMES, st.dictionaries(NAMES, VALUES, max_size=3), max_size=3))
def test_beliefs_are_read_as_written(state):
    intents = dict.fromkeys(list(state)[:1], "FindHome")
    assert sequences.read_belief(sequences.write_belief(state, intents)) == (state, intents)


@given(st.sets(st.builds(Act, NAMES, NAMES, NAMES | st.just("")), max_size=4))
def test_actions_are_read_as_written(acts):
    acts = [*acts, Act("a", "book", ""), Act("a", "book", "day"), CHITCHAT]
    assert set(sequences.read_actions(sequences.write_actions(acts))) == set(acts)
