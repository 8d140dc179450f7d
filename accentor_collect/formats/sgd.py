"""The Schema-Guided Dialogue layout, and ACCENTOR's augmented files, which add labels to it."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from accentor_collect.domain import Position, Turn
from accentor_collect.formats.layout import (
    Json,
    Layout,
    check,
    domain_of,
    move_character_spans,
    speaker_of,
)


class _Span(TypedDict, total=False):
    start: int | None
    exclusive_end: int | None


class _Frame(TypedDict, total=False):
    service: str
    slots: list[_Span]


class _Turn(TypedDict):
    speaker: str
    utterance: str
    frames: NotRequired[list[_Frame]]


class _Dialogue(TypedDict):
    turns: list[_Turn]


class Sgd(Layout):
    name = "sgd"
    companions: tuple[str, ...] = ("schema.json",)

    def spoken_turns(self, raw: Any) -> list[Turn]:
        check(_Dialogue, raw)
        turns, domain = [], None
        for number, turn in enumerate(raw["turns"]):
            speaker = speaker_of(turn["speaker"], f"turns[{number}].speaker")
            domain = self.domain(turn.get("frames", []), domain)
            turns.append(Turn(number, speaker, turn["utterance"], domain))
        return turns

    def domain(self, frames: list[Json], previous: str | None) -> str | None:
        return domain_of(frames[0].get("service", "")) if frames else previous

    def move_spans(self, turn: Json, text: str, position: Position, affix: str) -> None:
        for frame in turn.get("frames", ()):
            move_character_spans(frame.get("slots", ()), "exclusive_end", text, position, affix)
