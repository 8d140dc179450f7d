"""MultiWOZ 2.2: SGD's layout, with MultiWOZ's ids and more spans in `dialog_acts.json`."""

from collections.abc import Mapping
from typing import Any

from accentor_collect.domain import Position
from accentor_collect.formats.layout import Json, domain_of, moved_span
from accentor_collect.formats.multiwoz import multiwoz_key
from accentor_collect.formats.sgd import Sgd

ACTS_FILE = "dialog_acts.json"

# A dialogue's key and a turn's number, to its text's length, the position and the added length.
Growth = Mapping[tuple[str, str], tuple[int, Position, int]]


class MultiWoz22(Sgd):
    name = "multiwoz22"
    companions = ("schema.json", ACTS_FILE)

    def domain(self, frames: list[Json], previous: str | None) -> str | None:
        """A user's turn has a frame for every service, so look for the active ones."""
        active = [frame for frame in frames if _is_active(frame)]
        mentioned = [frame for frame in active if frame.get("slots")]
        domains = [domain_of(frame.get("service", "")) for frame in mentioned or active]
        return domains[0] if domains and previous not in domains else previous

    def canonical_id(self, dialogue_id: str) -> str:
        return multiwoz_key(dialogue_id)

    def candidates_key(self, split: str, dialogue_id: str) -> str:
        return multiwoz_key(dialogue_id)


def _is_active(frame: Json) -> bool:
    state = frame.get("state")
    return not isinstance(state, dict) or state.get("active_intent", "NONE") != "NONE"


def move_act_spans(acts: Any, growth: Growth) -> None:
    """Keep the character spans of `dialog_acts.json` on their words."""
    for dialogue_id, turns in _items(acts):
        for number, turn in _items(turns):
            grown = growth.get((multiwoz_key(dialogue_id), number))
            match turn:
                case {"span_info": [*spans]} if grown:
                    for span in spans:
                        match span:
                            case [_, _, _, int(start), int(end)]:
                                span[3:] = moved_span(start, end, *grown)


def _items(value: Any) -> Any:
    return value.items() if isinstance(value, dict) else ()
