"""Reading files, folders and zips into checked dialogues, one file at a time."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import PydanticSerializationError, to_json

from accentor_collect.domain import Turn
from accentor_collect.errors import InputError
from accentor_collect.formats import limits
from accentor_collect.formats.carried import CarriedLabel, check_turns, take_labels
from accentor_collect.formats.files import decode_json, decode_text, dump_json, parse_json
from accentor_collect.formats.folders import Folder, Input
from accentor_collect.formats.layout import Entry, FieldError, Json, Layout
from accentor_collect.formats.multiwoz import SPLIT_LISTS, multiwoz_key
from accentor_collect.formats.recognise import (
    JSON_SUFFIXES,
    LAYOUTS,
    TABLE_SUFFIXES,
    DialogueFile,
    LabelFile,
    UnrecognisedError,
    recognise,
)
from accentor_collect.formats.table import TableOptions

_BROKEN_IN_MULTIWOZ = "taxi_db.json"  # not valid JSON in the official releases


class SourceDialogue(NamedTuple):
    split: str
    dialogue_id: str
    turns: list[Turn]
    raw: str  # JSON, less the labels
    labels: list[CarriedLabel]


@dataclass(frozen=True)
class CorpusFile:
    file: Input
    layout: Layout
    form: Json
    dialogues: list[SourceDialogue]


class PassedOver(NamedTuple):
    """A file in a folder that holds something else."""

    reason: str


def is_wanted(file: Input) -> bool:
    """In a folder, only files that may hold dialogues or labels are read."""
    name = file.name.name.lower()
    may_hold_some = name.endswith(JSON_SUFFIXES + TABLE_SUFFIXES) and name != _BROKEN_IN_MULTIWOZ
    return (file.named or may_hold_some) and not is_companion(name)


def is_companion(name: str) -> bool:
    return any(name.lower() in layout.companions for layout in LAYOUTS.values())


def read_file(
    file: Input, folder: Folder, split: str | None, options: TableOptions
) -> CorpusFile | LabelFile | PassedOver:
    try:
        found = recognise(file, options)
        if isinstance(found, LabelFile):
            return found
        dialogues = list(_dialogues(file, found, folder, split))
    except UnrecognisedError as error:
        if file.named:
            raise
        return PassedOver(str(error))
    except MemoryError:
        raise InputError(
            f"There is not enough memory to read {file.shown}. Split it into smaller files."
        ) from None
    return CorpusFile(file, found.layout, found.form, dialogues)


def companions(folder: Folder, layout: Layout) -> list[Input]:
    """The schema or the split lists that lie beside a layout's files, or in a folder above."""
    return [folder.neighbours[name] for name in layout.companions if name in folder.neighbours]


def companion_content(file: Input) -> str:
    """A split list as it is; JSON in the form in which an export writes it."""
    if file.name.name.lower() in SPLIT_LISTS:
        return decode_text(file.read(), file.shown)
    value = parse_json(decode_json(file.read(), file.shown), file.shown)
    if _depth(value) > limits.NESTING:
        raise limits.too_deep(file.shown)
    return dump_json(value, indent=1)


def _dialogues(
    file: Input, found: DialogueFile, folder: Folder, split: str | None
) -> Iterator[SourceDialogue]:
    listed = _split_lists(companions(folder, found.layout))
    default = file.split or ("train" if {"val", "test"} <= set(listed.values()) else "")
    for entry in found.entries:
        try:
            dialogue_id, turns, raw, labels = _checked(found.layout, entry)
        except FieldError as error:
            has_id = isinstance(entry.dialogue_id, str | int)
            place = f"dialogue {entry.dialogue_id!s:.60}" if has_id else entry.place
            if has_id and entry.place.startswith("line"):
                place = f"{entry.place}, {place}"
            raise InputError(f"{file.shown}, {place}, {error}.") from error
        own = listed.get(multiwoz_key(dialogue_id)) if listed else entry.split
        yield SourceDialogue(
            (own or default) if split is None else split, dialogue_id, turns, raw, labels
        )


def _split_lists(files: list[Input]) -> dict[str, str]:
    return {
        multiwoz_key(dialogue_id.strip('[]",')): SPLIT_LISTS[file.name.name.lower()]
        for file in files
        if file.name.name.lower() in SPLIT_LISTS
        for dialogue_id in decode_text(file.read(), file.shown).replace(",", " ").split()
    }


def _checked(layout: Layout, entry: Entry) -> tuple[str, list[Turn], str, list[CarriedLabel]]:
    turns = layout.spoken_turns(entry.raw)
    _check_limits(layout, entry, turns)
    labels = take_labels(layout, entry.raw)
    check_turns(labels, turns)
    raw = _dump(entry.raw)
    if entry.dialogue_id is not None:
        return str(entry.dialogue_id), turns, raw, labels
    content = json.dumps(entry.raw, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:16], turns, raw, labels


def _check_limits(layout: Layout, entry: Entry, turns: list[Turn]) -> None:
    if not isinstance(entry.dialogue_id, str | int | None):
        raise FieldError("id", f"should be a string or a number, not {entry.dialogue_id!r:.40}")
    for field, name in (("id", entry.dialogue_id), ("split", entry.split)):
        if len(str(name)) > limits.NAME_CHARACTERS:
            raise FieldError(field, f"longer than the limit of {limits.NAME_CHARACTERS} characters")
    count = len(entry.raw[layout.turns_field])
    if count > limits.TURNS:
        raise FieldError(
            layout.turns_field,
            f"{count:,} turns, over the limit of {limits.TURNS:,}. Split the dialogue",
        )
    for turn in turns:
        if len(turn.text) > limits.UTTERANCE_CHARACTERS:
            raise FieldError(
                f"{layout.turns_field}[{turn.number}].{layout.text_field}",
                f"{len(turn.text):,} characters, over the limit of {limits.UTTERANCE_CHARACTERS:,}",
            )


def _dump(raw: Any) -> str:
    try:
        return to_json(raw).decode()
    except PydanticSerializationError:  # too deep, or half of an emoji
        if _depth(raw) > limits.NESTING:
            raise FieldError("", f"nested over the limit of {limits.NESTING} levels") from None
        return dump_json(raw)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, list | dict)]:
        depth += 1
        level = [v for each in level for v in (each.values() if isinstance(each, dict) else each)]
    return depth
