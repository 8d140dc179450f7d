"""MultiWOZ 2.0 and 2.1: one object of dialogues by id, with spans as inclusive word indices."""

from collections.abc import Iterable, Iterator
from typing import Any, NotRequired, TextIO

from typing_extensions import TypedDict

from accentor_collect.domain import Position, Turn
from accentor_collect.formats.files import dump_json
from accentor_collect.formats.layout import Entry, FieldError, Json, Layout, check, moved_span

SPLIT_LISTS = {
    f"{split}listfile{suffix}": split
    for split in ("train", "val", "test")
    for suffix in ("", ".txt", ".json")
}
_NO_DOMAIN = ("general", "booking")


class _Turn(TypedDict):
    text: str
    span_info: NotRequired[list[list[Any]]]


class _Dialogue(TypedDict):
    log: list[_Turn]


def multiwoz_key(dialogue_id: str) -> str:
    """`SNG0073.json`, `SNG0073` and `sng0073` name one dialogue."""
    return dialogue_id.strip().upper().removesuffix(".JSON") + ".json"


class MultiWoz(Layout):
    name = "multiwoz"
    turns_field = "log"
    text_field = "text"
    companions = (*SPLIT_LISTS, "dialogue_acts.json", "system_acts.json", "ontology.json")

    def entries(self, placed: Iterable[tuple[str, Any]]) -> Iterator[Entry]:
        return (Entry(key, raw, f"dialogue {key!r:.40}") for key, raw in placed)

    def spoken_turns(self, raw: Any) -> list[Turn]:
        check(_Dialogue, raw)
        log = raw["log"]
        turns, domain = [], None
        for number, turn in enumerate(log):
            for index, span in enumerate(turn.get("span_info", ())):
                if len(span) != 5 or not all(isinstance(end, int) for end in span[3:]):
                    raise FieldError(
                        f"log[{number}].span_info[{index}]",
                        "should be [act, slot, value, first word, last word]",
                    )
            found = _act_domains(turn) or _changed_domains(log, number)
            domain = found[0] if found and domain not in found else domain
            turns.append(Turn(number, "assistant" if number % 2 else "user", turn["text"], domain))
        return turns

    def canonical_id(self, dialogue_id: str) -> str:
        return multiwoz_key(dialogue_id)

    def candidates_key(self, split: str, dialogue_id: str) -> str:
        return multiwoz_key(dialogue_id)

    def move_spans(self, turn: Json, text: str, position: Position, affix: str) -> None:
        length, added = len(text.split()), len(affix.split())
        for span in turn.get("span_info", ()):
            start, end = moved_span(span[3], span[4] + 1, length, position, added)
            span[3:] = start, end - 1

    def write(self, file: TextIO, dialogues: list[tuple[str, Json]], form: Json) -> None:
        file.write(dump_json(dict(dialogues), indent=1))


def _act_domains(turn: Json) -> list[str]:
    domains = (act.partition("-")[0].lower() for act in _object(turn, "dialog_act"))
    return [domain for domain in domains if domain not in _NO_DOMAIN]


def _changed_domains(log: list[Json], number: int) -> list[str]:
    """The domains whose state this exchange changed. The state is kept on system turns."""
    reply = number | 1
    if reply >= len(log):
        return []
    before = _object(log[reply - 2], "metadata") if reply > 1 else {}
    return [
        domain
        for domain, state in _object(log[reply], "metadata").items()
        if state != before.get(domain) and any(_object(state, "semi").values())
    ]


def _object(parent: Any, key: str) -> Json:
    """Real files have a text, such as `No Annotation`, where an object is due."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}
