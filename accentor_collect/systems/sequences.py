"""How a turn is written for a causal model: the context, then fields of one line each.

A field lies between its marker and a line break. Both are tokens that the model already has, so
it needs no new embeddings.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from accentor_collect.domain import Dialogue
from accentor_collect.ml.causal import CausalModel
from accentor_collect.ml.tree import Segment, recent
from accentor_collect.systems.records import CHITCHAT, Act, Line, Reply, State, slot_key
from accentor_collect.systems.venues import Venues
from accentor_collect.text import repair

_NOTHING = "none"
_TAGS = {"user": "User: ", "assistant": "System: "}
_POSITIONS = {"beginning": "before", "end": "after"}
_MOST_COUNTED = 3


class Field(NamedTuple):
    marker: str
    tokens: int  # at most, marker included, of a window of 1,024


CONTEXT_TOKENS = 503
UTTERANCE = Field("", 128)
BELIEF = Field("Belief:", 160)
DATABASE = Field("Database:", 24)
ACTIONS = Field("Actions:", 56)
RESPONSE = Field("Response:", 88)
SUGGESTION = Field("Chat:", 32)
FINAL_ACTIONS = Field("Final actions:", 56)
FINAL_RESPONSE = Field("Final response:", 104)

Filled = tuple[Field, str]


class Writer:
    """Turns text into the segments of a path, within the model's window."""

    def __init__(self, model: CausalModel) -> None:
        self.model = model
        self.line_break = model.tokens("\n")[-1:]
        self._scale = min(model.max_positions, 2048) / 1024

    def context(self, dialogue: Dialogue, number: int) -> list[Segment]:
        lines = [
            self.line(UTTERANCE, _TAGS[turn.speaker] + repair(turn.text))
            for turn in dialogue.up_to(number - 1)
        ]
        return [self.model.start, *recent(lines, int(CONTEXT_TOKENS * self._scale))]

    def fields(self, filled: Iterable[Filled]) -> list[Segment]:
        """Two segments for each field: its marker and its line."""
        return [
            segment
            for field, text in filled
            for segment in (self.model.tokens(field.marker), self.line(field, text or _NOTHING))
        ]

    def line(self, field: Field, text: str) -> Segment:
        text = " " * bool(field.marker) + " ".join(text.split())
        return self.model.tokens(text)[: self.room(field) - 1] + self.line_break

    def room(self, field: Field) -> int:
        return max(2, int(field.tokens * self._scale) - len(self.model.tokens(field.marker)))

    def text(self, tokens: Sequence[int]) -> str:
        text = self.model.tokenizer.decode(tokens, skip_special_tokens=True)
        text = text.strip().partition("\n")[0].strip()
        return "" if text == _NOTHING else text


def write_belief(state: State, intents: Mapping[str, str]) -> str:
    """`hotels SearchHotel; city = Oslo; number of rooms = 2 | weather GetWeather`"""
    return " | ".join(
        "; ".join(
            [
                f"{domain} {_plain(intents.get(domain, ''))}".strip(),
                *(f"{_spaced(slot)} = {_plain(value)}" for slot, value in sorted(slots.items())),
            ]
        )
        for domain, slots in state.items()
    )


def read_belief(text: str) -> tuple[State, dict[str, str]]:
    """Any text gives a belief: what cannot be read is left out."""
    state: State = {}
    intents = {}
    for part in text.split("|"):
        head, *pairs = part.split(";")
        domain, _, intent = head.strip().partition(" ")
        if not domain:
            continue
        slots = state.setdefault(domain, {})
        if intent:
            intents[domain] = intent.strip()
        for slot, _, value in (pair.partition("=") for pair in pairs):
            if slot_key(slot) and value.strip():
                slots[slot_key(slot)] = value.strip()
    return state, intents


def write_actions(actions: Iterable[Act]) -> str:
    """`chitchat; hotels offer: hotel name, star rating; hotels req more`"""
    grouped: dict[str, list[str]] = {}
    for domain, act, slot in actions:
        grouped.setdefault(f"{domain} {_spaced(act)}".strip(), []).append(_spaced(slot))
    return "; ".join(
        f"{act}: {', '.join(slots)}" if any(slots) else act for act, slots in grouped.items()
    )


def read_actions(text: str) -> list[Act]:
    actions = []
    for head, _, slots in (part.partition(":") for part in text.split(";")):
        domain, _, act = head.strip().partition(" ")
        if domain == CHITCHAT.act:
            actions.append(CHITCHAT)
        elif slot_key(act):
            actions += [Act(domain, slot_key(act), slot_key(slot)) for slot in slots.split(",")]
    return list(dict.fromkeys(actions))


def looked_up(state: State, venues: Venues | None) -> list[Filled]:
    """The database field, such as `hotel 2; train many`, if there is a database."""
    if venues is None:
        return []
    counts = {d: len(venues.find(d, slots)) for d, slots in state.items() if d in venues.tables}
    found = (f"{domain} {n if n <= _MOST_COUNTED else 'many'}" for domain, n in counts.items())
    return [(DATABASE, "; ".join(found))]


def belief_fields(reply: Reply, venues: Venues | None) -> list[Filled]:
    return [(BELIEF, write_belief(reply.state, reply.intents)), *looked_up(reply.state, venues)]


def answer_fields(reply: Reply) -> list[Filled]:
    return [(ACTIONS, write_actions(reply.actions)), (RESPONSE, reply.response)]


def write_suggestion(line: Line | None) -> str:
    return f"{_POSITIONS[line.position]}: {line.text}" if line else ""


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _plain(value: str) -> str:
    return value.replace(";", ",").replace("|", "/")
