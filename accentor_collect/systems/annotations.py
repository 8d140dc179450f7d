"""Beliefs, actions and delexicalised responses, read from SGD's and MultiWOZ's annotations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NotRequired

from typing_extensions import TypedDict

from accentor_collect.domain import Dialogue, LabelledCandidate
from accentor_collect.errors import InputError
from accentor_collect.formats.layout import FieldError, Json, check, domain_of
from accentor_collect.systems.ontology import slot_name
from accentor_collect.systems.records import (
    Act,
    Facts,
    Frame,
    Reply,
    TaskDialogue,
    TaskTurn,
    slot_key,
)
from accentor_collect.systems.venues import as_row
from accentor_collect.text import repair

_NO_VALUE = ("", "none", "not mentioned")
_NOT_SPOKEN = (*_NO_VALUE, "?", "dontcare", "true", "false", "yes", "no")
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_NUMBERS = dict(zip("123456789", _NUMBER_WORDS, strict=True))

Span = tuple[int, int, str]


class _State(TypedDict, total=False):
    active_intent: str
    slot_values: dict[str, list[str]]


class _Action(TypedDict):
    act: str
    slot: NotRequired[str]
    values: NotRequired[list[str]]


class _Span(TypedDict):
    slot: str


class _Frame(TypedDict, total=False):
    state: _State
    actions: list[_Action]
    slots: list[_Span]
    service_results: list[Json]


class _DomainState(TypedDict, total=False):
    semi: dict[str, str]
    book: Json


def annotate(
    dialogue: Dialogue, layout: str, raw: Json, candidates: Sequence[LabelledCandidate] = ()
) -> TaskDialogue:
    """A layout without annotations gives turns that have only their text."""
    turns = []
    for turn in dialogue.turns:
        if turn.speaker != "assistant":
            continue
        try:
            if layout == "multiwoz":
                found = multiwoz_turn(raw["log"], turn.number)
            elif layout in ("sgd", "multiwoz22"):
                found = _sgd_turn(raw["turns"], turn.number, layout == "multiwoz22")
            else:
                found = TaskTurn(Reply(turn.number, response=turn.text, text=turn.text))
        except FieldError as error:
            raise InputError(f"Dialogue {dialogue.dialogue_id}, {error}.") from error
        own = [c._replace(text=repair(c.text)) for c in candidates if c.turn == turn.number]
        turns.append(replace(found, candidates=[each for each in own if each.text]))
    return TaskDialogue(dialogue, turns)


def _sgd_turn(turns: list[Json], number: int, is_multiwoz: bool) -> TaskTurn:
    for place in range(max(0, number - 1), number + 1):
        check(list[_Frame], turns[place].get("frames", []), f"turns[{place}].frames")
    key = slot_name if is_multiwoz else slot_key
    frames = []
    for frame in turns[number - 1].get("frames", []) if number else []:
        state = frame.get("state", {})
        slots = {key(slot): said for slot, said in state.get("slot_values", {}).items() if said}
        intent = state.get("active_intent", "")
        if state and (slots or intent != "NONE" or not is_multiwoz):
            frames.append(Frame(frame.get("service", ""), _domain(frame), intent, slots))
    spans, values, actions, results = [], [], [], []
    for frame in turns[number].get("frames", []):
        results += [(_domain(frame), as_row(row)) for row in frame.get("service_results", [])]
        for span in frame.get("slots", []):
            if span.get("start") is not None and span.get("exclusive_end") is not None:
                spans.append((span["start"], span["exclusive_end"], key(span["slot"])))
        for action in frame.get("actions", []):
            slot = key(action.get("slot", ""))
            actions.append(Act(_domain(frame), slot_key(action["act"]), slot))
            values += [(slot, value) for value in action.get("values", [])]
    turn = _task_turn(number, turns[number]["utterance"], frames, actions, spans, values)
    looked_up = {slot: [cell] for _, row in results[:1] for slot, cell in row.items()}
    counted = {"count": [str(len(results))]} if results else {}
    return replace(turn, facts=counted | looked_up | turn.facts, results=results)


def _domain(frame: Json) -> str:
    return slot_key(domain_of(frame.get("service", "")) or "") or "service"


def multiwoz_turn(log: list[Json], number: int) -> TaskTurn:
    """Many of MultiWOZ 2.1's spans are wrong, so values are found by their words."""
    turn = log[number]
    metadata = turn.get("metadata", {})
    check(dict[str, _DomainState], metadata, f"log[{number}].metadata")
    frames, actions, values = [], [], []
    for domain, state in metadata.items():
        booking = {f"book{slot}": value for slot, value in state.get("book", {}).items()}
        slots = {
            slot_name(slot): value.split("|")
            for slot, value in (state.get("semi", {}) | booking).items()
            if isinstance(value, str) and value not in _NO_VALUE
        }
        frames += [Frame(domain, domain, "", slots)] if slots else []
        values += [("ref", str(made.get("reference", ""))) for made in bookings(state)]
    acts = turn.get("dialog_act")
    acts = acts if isinstance(acts, dict) else {}  # some turns say "No Annotation"
    check(dict[str, list[list[str]]], acts, f"log[{number}].dialog_act")
    for name, pairs in acts.items():
        domain, _, act = name.lower().partition("-")
        for slot, value in ((pair[0], pair[-1]) for pair in pairs if pair):
            slot = "" if slot == "none" else _act_slot(domain, slot)
            actions.append(Act(domain, slot_key(act), slot))
            values.append((slot, value))
    values += [
        (_act_slot(str(act).lower().partition("-")[0], str(slot)), str(value))
        for act, slot, value, *_ in turn.get("span_info", ())
    ]
    return _task_turn(number, repair(turn["text"]), frames, actions, [], values)


def bookings(domain_state: Json) -> list[Json]:
    made = domain_state.get("book", {}).get("booked")
    return [each for each in made if isinstance(each, dict)] if isinstance(made, list) else []


def _act_slot(domain: str, slot: str) -> str:
    """Acts reuse a few short names for different columns."""
    name = slot.lower()
    if name == "price" and domain != "train":
        return "pricerange"
    if name == "time" and domain == "train":
        return "duration"
    is_booking = name in ("people", "stay", "time") or (name == "day" and domain != "train")
    return "book" * is_booking + slot_name(name)


def _task_turn(
    number: int,
    text: str,
    frames: list[Frame],
    actions: list[Act],
    spans: list[Span],
    values: Iterable[tuple[str, str]],
) -> TaskTurn:
    response, facts = delexicalise(text, spans, values)
    state = {
        frame.domain: {slot: said[0] for slot, said in frame.slots.items()} for frame in frames
    }
    intents = {frame.domain: frame.intent for frame in frames if frame.intent}
    gold = Reply(number, state, intents, list(dict.fromkeys(actions)), response, text)
    return TaskTurn(gold, frames, facts)


def delexicalise(
    text: str, spans: Iterable[Span], values: Iterable[tuple[str, str]]
) -> tuple[str, Facts]:
    """Put a placeholder for each span, then for one mention of each value that has no span."""
    taken: list[Span] = []

    def take_first_free(options: Iterable[Span]) -> None:
        for start, end, slot in options:
            if 0 <= start < end <= len(text) and all(end <= a or b <= start for a, b, _ in taken):
                taken.append((start, end, slot))
                return

    for span in spans:
        take_first_free([span])
    spanned = {slot for *_, slot in taken}
    for slot, value in sorted(dict.fromkeys(values), key=lambda pair: -len(pair[1])):
        if slot and slot not in (*spanned, "internet", "parking"):
            take_first_free((*found.span(), slot) for found in _mentions(value, text))
    facts: Facts = {}
    pieces, done = [], 0
    for start, end, slot in sorted(taken):
        pieces += [text[done:start], f"[{slot}]"]
        facts.setdefault(slot, []).append(text[start:end])
        done = end
    return " ".join(("".join(pieces) + text[done:]).split()), facts


def _mentions(value: str, text: str) -> Iterator[re.Match[Any]]:
    words = re.findall(r"\w+", value)
    if words and value.lower() not in _NOT_SPOKEN:
        for pattern in filter(None, (r"\W{0,3}".join(words), _NUMBERS.get(value))):
            yield from re.finditer(rf"(?<!\w)(?<!\d[:.,]){pattern}(?!\w|[:.,]\d)", text, re.I)
