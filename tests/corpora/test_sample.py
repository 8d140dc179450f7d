"""The bundled sample's annotations agree with its text."""

import json

from accentor_collect.resources import bundled
from tests.corpora.spans import selected_by_spans, turns_in

SAMPLE = bundled("sample_data")


def test_it_has_twenty_varied_dialogues_in_two_layouts(project):
    result = project.load(SAMPLE)
    assert result.corpora == {("sgd", ""): 14, ("multiwoz", ""): 6} and not result.notes
    assert len({turn.domain for each in project.dialogues() for turn in each.turns}) >= 12


def test_sgd_spans_acts_and_states_fit_the_schema():
    services = json.loads((SAMPLE / "sgd/schema.json").read_bytes())
    slots = {each["service_name"]: {slot["name"] for slot in each["slots"]} for each in services}
    for turn in turns_in(SAMPLE / "sgd/dialogues_001.json"):
        assert turn["frames"]
        for frame in turn["frames"]:
            assert frame["actions"] and ("state" in frame) == (turn["speaker"] == "USER")
            said = {(act["slot"], value) for act in frame["actions"] for value in act["values"]}
            for span in frame["slots"]:
                assert (
                    span["slot"],
                    turn["utterance"][span["start"] : span["exclusive_end"]],
                ) in said
            assert set(frame.get("state", {}).get("slot_values", ())) <= slots[frame["service"]]


def test_multiwoz_spans_select_their_values():
    turns = turns_in(SAMPLE / "multiwoz/data.json")
    values = [span[2].lower() for turn in turns for span in turn["span_info"]]
    assert len(values) > 50
    selected = [" ".join(words) for turn in turns for words in selected_by_spans(turn)]
    assert [text.lower().rstrip(".,?") for text in selected] == values
    assert all(turn["dialog_act"] for turn in turns) and all(t["metadata"] for t in turns[1::2])
