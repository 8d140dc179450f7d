"""What every corpus layout provides, and what they have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, TextIO

from pydantic import TypeAdapter, ValidationError

from accentor_collect.domain import Position, Speaker, Turn
from accentor_collect.formats.files import dump_json
from accentor_collect.text import phrase_key

Json = dict[str, Any]

_SPEAKERS: dict[Speaker | None, str] = {
    "user": "user usr u customer client caller human guest visitor member patient enduser",
    "assistant": "assistant system sys s agent bot chatbot ai model gpt operator support wizard",
    None: "tool function developer note event api ipython",
}
SPEAKERS = {name: speaker for speaker, names in _SPEAKERS.items() for name in names.split()}
_PROBLEMS = {  # by pydantic's name for the fault
    "missing": "missing",
    "dict_type": "should be an object",
    "list_type": "should be a list",
    "string_type": "should be a string",
    "int_type": "should be a whole number",
}


class FieldError(Exception):
    """A fault inside one dialogue. The reader adds the file and the dialogue's id."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"field {field}: {problem}" if field else problem)


class Entry(NamedTuple):
    """One dialogue of a file, not yet checked."""

    dialogue_id: Any
    raw: Any
    place: str  # such as "line 7"
    split: str | None = None  # where the dialogue itself says


class Layout(ABC):
    """A list of dialogues in JSON or JSON Lines, unless a subclass says otherwise."""

    name: str
    turns_field = "turns"
    text_field = "utterance"
    id_fields: tuple[str, ...] = ("dialogue_id",)
    companions: tuple[str, ...] = ()  # files beside the dialogues that an export carries along
    free_form = False  # whether a turn may have a `beginning` or an `end` of the user's own

    def entries(self, placed: Iterable[tuple[str, Any]]) -> Iterator[Entry]:
        for place, raw in placed:
            fields = raw if isinstance(raw, dict) else {}
            ids = (fields[name] for name in self.id_fields if fields.get(name) not in (None, ""))
            yield Entry(next(ids, None), raw, place, self.own_split(fields))

    def own_split(self, raw: Json) -> str | None:
        return None

    @abstractmethod
    def spoken_turns(self, raw: Any) -> list[Turn]:
        """Check a dialogue, and return what user and assistant said. Raises FieldError."""

    def canonical_id(self, dialogue_id: str) -> str:
        """Equal for all spellings of one id."""
        return dialogue_id

    def candidates_key(self, split: str, dialogue_id: str) -> str:
        """The dialogue's key in one of ACCENTOR's `candidates` files."""
        return split + dialogue_id

    def merge(self, raw: Json, number: int, position: Position, affix: str) -> None:
        """Put `affix` before or after a turn's text. Every span keeps selecting the same words."""
        turn = raw[self.turns_field][number]
        text = turn[self.text_field]
        self.move_spans(turn, text, position, affix)
        turn[self.text_field] = affix + text if position == "beginning" else text + affix

    def move_spans(self, turn: Json, text: str, position: Position, affix: str) -> None:  # noqa: B027
        """Nothing to do in a layout without spans."""

    def write(self, file: TextIO, dialogues: list[tuple[str, Json]], form: Json) -> None:
        if form.get("lines"):
            file.writelines(dump_json(raw) + "\n" for _, raw in dialogues)
        else:
            raws = [raw for _, raw in dialogues]
            file.write(dump_json(raws[0] if form.get("single") else raws, indent=1))


def moved_span(
    start: int, end: int, length: int, position: Position, added: int
) -> tuple[int, int]:
    """Where `[start:end]` of `length` units is, once `added` units join them."""
    if start < 0 or end < 0:  # marks a value that is not in the text
        return start, end
    if position == "beginning" or start >= length:
        return start + added, end + added
    return start, min(end, length)  # a span that overshoots must not take in the addition


def move_character_spans(
    spans: Iterable[Json], end_field: str, text: str, position: Position, affix: str
) -> None:
    for span in spans:
        if span.get("start") is not None and span.get(end_field) is not None:
            span["start"], span[end_field] = moved_span(
                span["start"], span[end_field], len(text), position, len(affix)
            )


def check(shape: Any, value: Any, field: str = "") -> None:
    """Raise FieldError unless `value` has the type `shape`."""
    try:
        _adapter(shape).validate_python(value, strict=True)
    except ValidationError as error:
        fault = max(error.errors()[:10], key=lambda fault: len(fault["loc"]))
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"])
        found = f", not {fault['input']!r:.40}" if fault["type"] != "missing" else ""
        problem = _PROBLEMS.get(fault["type"], fault["msg"])
        raise FieldError((field + path).lstrip("."), problem + found) from error


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def speaker_of(name: str, field: str) -> Speaker:
    speaker = SPEAKERS.get(name.lower()) or SPEAKERS.get(phrase_key(name))
    if speaker is None:
        raise FieldError(field, f"should be USER or SYSTEM, not {name!r:.40}")
    return speaker


@cache
def domain_of(service: str) -> str | None:
    """`RentalCars_1` is `rentalcars`."""
    return re.sub(r"_\d+$", "", service).lower() or None
