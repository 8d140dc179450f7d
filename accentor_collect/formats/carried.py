"""ACCENTOR's labels: the lists on each turn, and the rows of a `candidates` file."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from accentor_collect.domain import JUSTIFICATIONS, POSITIONS, Label, Position, Turn
from accentor_collect.errors import InputError
from accentor_collect.formats import limits
from accentor_collect.formats.layout import FieldError, Json, Layout

INJECTED = "chitchat"  # the field that records what injection added to a turn
OTHER_PREFIX = "chitchat_"  # for the lists, where a turn has a `beginning` or `end` of its own


class CarriedLabel(NamedTuple):
    turn: int
    position: Position
    text: str
    label: Label
    justification: str
    labelled_by: str = "human"


def take_labels(layout: Layout, raw: Json) -> list[CarriedLabel]:
    """Remove the label lists from a dialogue's turns, and return their contents."""
    labels = []
    for number, turn in enumerate(raw[layout.turns_field]):
        if "beginning" not in turn and "end" not in turn:
            continue
        prefix = OTHER_PREFIX if OTHER_PREFIX + "end" in turn else ""
        if layout.free_form and not all(isinstance(turn.get(prefix + p), list) for p in POSITIONS):
            continue
        for position in POSITIONS:
            field = f"{layout.turns_field}[{number}].{prefix}{position}"
            items = turn.pop(prefix + position, [])
            if not isinstance(items, list):
                raise FieldError(field, f"should be a list, not {items!r:.40}")
            for index, item in enumerate(items):
                labels.append(_label(number, position, item, f"{field}[{index}]"))
    return labels


def put_labels(
    layout: Layout, raw: Json, turns: Iterable[Turn], labels: Iterable[CarriedLabel]
) -> None:
    """Give every assistant turn its two lists."""
    lists: dict[int, dict[Position, list[Json]]] = {
        turn.number: {"beginning": [], "end": []} for turn in turns if turn.speaker == "assistant"
    }
    for number, position, text, label, justification, labelled_by in labels:
        item = {"candidate": text, "label": label, "justification": justification}
        if labelled_by != "human":
            item["labelled_by"] = labelled_by
        lists.setdefault(number, {"beginning": [], "end": []})[position].append(item)
    for number, by_position in lists.items():
        turn = raw[layout.turns_field][number]
        prefix = OTHER_PREFIX if "beginning" in turn or "end" in turn else ""
        for position, items in by_position.items():
            turn[prefix + position] = items


def check_turns(labels: Iterable[CarriedLabel], turns: Iterable[Turn]) -> None:
    spoken = {turn.number for turn in turns}
    for label in labels:
        if label.turn not in spoken:
            raise FieldError("turn", f"a label is for turn {label.turn}, where nobody speaks")


def is_candidates_file(value: Any) -> bool:
    return isinstance(value, dict) and any(map(_has_label_rows, value.values()))


def _has_label_rows(rows: Any) -> bool:
    match rows:
        case [[int(), "beginning" | "end", *_], *_]:
            return True
    return False


def parse_candidates(value: Any, source: object) -> dict[str, list[CarriedLabel]]:
    """`{dialogue key: [[turn, position, candidate, label, justification], ...]}`"""
    if not isinstance(value, dict) or not all(isinstance(rows, list) for rows in value.values()):
        raise InputError(
            f"{source} is not a candidates file: that is one JSON object of "
            "{dialogue key: [[turn, position, candidate, label, justification], ...]}."
        )
    found = {}
    for key, rows in value.items():
        try:
            found[key] = [_row(row, f"[{index}]") for index, row in enumerate(rows)]
        except FieldError as error:
            raise InputError(f"{source}, dialogue {key:.60}, {error}.") from error
    return found


def _row(row: Any, field: str) -> CarriedLabel:
    match row:
        case [int(turn), "beginning" | "end" as position, text, label, justification]:
            item = {"candidate": text, "label": label, "justification": justification}
            return _label(int(turn), position, item, field)
    raise FieldError(
        field,
        f"should be [turn, beginning or end, candidate, label, justification], not {row!r:.60}",
    )


def _label(turn: int, position: Position, item: Any, field: str) -> CarriedLabel:
    if not isinstance(item, dict):
        raise FieldError(field, f"should be an object, not {item!r:.40}")
    text = item.get("candidate")
    if not isinstance(text, str) or len(text) > limits.UTTERANCE_CHARACTERS:
        raise FieldError(
            f"{field}.candidate",
            f"should be a string of at most {limits.UTTERANCE_CHARACTERS:,} characters",
        )
    label = _one_of(item.get("label"), ("good", "bad"), field, "label")
    reason = _one_of(item.get("justification"), JUSTIFICATIONS[label], field, "justification")
    labelled_by = _one_of(
        item.get("labelled_by", "human"), ("human", "model"), field, "labelled_by"
    )
    return CarriedLabel(turn, position, text, label, reason, labelled_by)


def _one_of(value: Any, choices: tuple[str, ...], field: str, name: str) -> Any:
    if value in choices:
        return value
    if isinstance(value, str) and value.strip().lower() in choices:
        return value.strip().lower()
    raise FieldError(f"{field}.{name}", f"should be one of {', '.join(choices)}; not {value!r:.40}")
