"""Merging good chit-chat into the system's turns."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accentor_collect.domain import POSITIONS, Dialogue, Turn
from accentor_collect.formats.injection import GoodLine, merge_into, merged, plan_injection
from accentor_collect.formats.recognise import LAYOUTS
from tests.corpora.examples import FILES, MERGED, OFFER
from tests.corpora.spans import count_injected, selected_by_spans, turns_in


def monologue(length, name="d"):
    return Dialogue("c", "", name, tuple(Turn(n, "assistant", "Done.") for n in range(length)))


def on_every_turn(length, name="d"):
    return monologue(length, name), [GoodLine(n, "end", f"{name} {n}") for n in range(length)]


@pytest.mark.parametrize("layout", ["sgd", "multiwoz", "multiwoz22", "convlab"])
def test_spans_stay_on_their_words(project, layout):
    name = FILES[layout][0]
    project.add_example(layout)
    before, after = (
        turns_in(project.folder / "in" / name),
        turns_in(project.export(inject=1) / name),
    )
    assert count_injected(before, after) == 2
    assert [turn.get("text", turn.get("utterance")) for turn in after] == MERGED
    assert selected_by_spans(after[1])[0] in ("Café Zoë", ["Café", "Zoë"])
    assert after[1]["chitchat"] == {
        "position": "beginning",
        "text": "Good choice!",
        "start": 0,
        "exclusive_end": 12,
        "candidate": "  good choice !",
        "labelled_by": "human",
    }


def test_spans_move_in_the_acts_file_of_multiwoz22(project):
    span = ["Restaurant-Inform", "time", "7 pm", 20, 24]
    project.write("in/dialog_acts.json", {"SNG0001.json": {"1": {"span_info": [span]}}})
    project.add_example("multiwoz22")
    acts = json.loads((project.export(inject=1) / "dialog_acts.json").read_bytes())
    *_, start, end = acts["SNG0001.json"]["1"]["span_info"][0]
    assert MERGED[1][start:end] == OFFER[20:24] == "7 pm"


@given(
    text=st.text("ab. \t\né🎉", max_size=12),
    line=st.text("ab.!' é🎉", min_size=1, max_size=12).filter(str.strip),
    position=st.sampled_from(POSITIONS),
    start=st.integers(0, 14),
    end=st.integers(0, 14),
)
def test_any_span_even_a_wrong_one_selects_what_it_did(text, line, position, start, end):
    turns = {
        "sgd": {"utterance": text, "frames": [{"slots": [{"start": start, "exclusive_end": end}]}]},
        "multiwoz": {"text": text, "span_info": [["act", "slot", "value", start // 3, end // 3]]},
    }
    dialogue = Dialogue("c", "", "d", (Turn(0, "assistant", text),))
    for name, turn in turns.items():
        layout, before = LAYOUTS[name], selected_by_spans(turn)
        merge_into(layout, {layout.turns_field: [turn]}, dialogue, {0: GoodLine(0, position, line)})
        assert selected_by_spans(turn) == before


@pytest.mark.parametrize(
    ("position", "line", "text"),
    [
        ("beginning", "  you ' re welcome .", "You're welcome. Done."),
        ("beginning", "Sure", "Sure. Done."),
        ("end", " fish &amp; chips , i think !", "Done. Fish & chips, I think!"),
    ],
)
def test_spacing_and_tokenised_text_are_repaired(position, line, text):
    assert merged(monologue(1), {0: GoodLine(0, position, line)}).turns[0].text == text


@given(st.lists(st.lists(st.integers(0, 3), max_size=8), max_size=6), st.floats(0, 1))
def test_the_rate_is_reached_wherever_the_labels_allow(offers, rate):
    dialogues = [
        (
            monologue(len(counts), str(index)),
            [
                GoodLine(turn, "end", "Nice" * (k + 1))
                for turn, n in enumerate(counts)
                for k in range(n)
            ],
        )
        for index, counts in enumerate(offers)
    ]
    turns = [count for counts in offers for count in counts]
    plan, most = plan_injection(dialogues, rate), plan_injection(dialogues, 1)
    assert plan.injected == min(round(rate * len(turns)), sum(map(bool, turns)))
    for fewer, more in zip(plan.chosen, most.chosen, strict=True):
        assert fewer.items() <= more.items()


def test_the_seed_decides():
    first, again, other = (plan_injection([on_every_turn(40)], 0.2, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_more_certain_line_wins():
    lines = [GoodLine(0, "end", f"Line {n}.", certainty=0.9 if n == 5 else 0.7) for n in range(9)]
    assert plan_injection([(monologue(1), lines)], 1).chosen[0][0].text == "Line 5."


def test_a_stock_phrase_gives_way_to_a_rare_one():
    dialogues = [
        (monologue(1, str(n)), [GoodLine(0, "end", "Enjoy!"), GoodLine(0, "end", f"Line {n}.")])
        for n in range(20)
    ]
    assert len({chosen[0].text for chosen in plan_injection(dialogues, 1).chosen}) == 20


@pytest.mark.parametrize("seed", range(5))
def test_lines_are_spread_over_dialogues_and_turns(seed):
    for chosen in plan_injection([on_every_turn(12, name) for name in "abcd"], 0.25, seed).chosen:
        assert len(chosen) == 3 and not any(turn + 1 in chosen for turn in chosen)


def test_a_user_turn_never_gets_chit_chat(project):
    project.add_example("sgd", [[0, "end", "Nice.", "good", "social"]])
    project.export(inject=1)
    assert project.exported.injection.injected == 0


def test_injecting_into_an_injected_export_adds_nothing(project, new_project):
    project.add_example("sgd")
    again = new_project()
    again.load(project.export(inject=1))
    assert [message["content"] for message in again.rows("chat")[0]["messages"]] == MERGED


def test_the_command_reports_the_rate_that_it_reached(cli, project):
    project.add_example("sgd", [[1, "end", "Nice.", "good", "social"]])
    result = cli("export", "out", "--inject", 0.9)
    assert "1 of 2 system turns: a rate of 0.500" in result.stdout
    assert "That is below 0.9" in result.stderr
