"""ConvLab-3's unified layout."""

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


class _Act(TypedDict, total=False):
    domain: str | None
    start: int | None
    end: int | None


class _Turn(TypedDict):
    speaker: str
    utterance: str
    dialogue_acts: NotRequired[dict[str, list[_Act]]]


class _Dialogue(TypedDict):
    turns: list[_Turn]


class ConvLab(Layout):
    name = "convlab"
    companions = ("ontology.json",)

    def own_split(self, raw: Json) -> str | None:
        split = raw.get("data_split")
        return split if isinstance(split, str) else None

    def spoken_turns(self, raw: Any) -> list[Turn]:
        check(_Dialogue, raw)
        turns, domain = [], None
        for number, turn in enumerate(raw["turns"]):
            named = (domain_of(act.get("domain") or "") for act in _acts(turn))
            domain = next((name for name in named if name and name != "general"), domain)
            speaker = speaker_of(turn["speaker"], f"turns[{number}].speaker")
            turns.append(Turn(number, speaker, turn["utterance"], domain))
        return turns

    def candidates_key(self, split: str, dialogue_id: str) -> str:
        return dialogue_id  # it already names the split

    def move_spans(self, turn: Json, text: str, position: Position, affix: str) -> None:
        move_character_spans(_acts(turn), "end", text, position, affix)


def _acts(turn: Json) -> list[Json]:
    return [act for acts in turn.get("dialogue_acts", {}).values() for act in acts]
