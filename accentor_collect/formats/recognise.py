"""Telling a file's layout from its content."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from accentor_collect.errors import InputError
from accentor_collect.formats.carried import CarriedLabel, is_candidates_file, parse_candidates
from accentor_collect.formats.chat import Chat
from accentor_collect.formats.convlab import ConvLab
from accentor_collect.formats.delimited import MissingColumnsError
from accentor_collect.formats.files import decode_json, parse_json, parse_json_lines
from accentor_collect.formats.folders import Input
from accentor_collect.formats.layout import Entry, Json, Layout
from accentor_collect.formats.multiwoz import MultiWoz
from accentor_collect.formats.multiwoz22 import MultiWoz22
from accentor_collect.formats.sgd import Sgd
from accentor_collect.formats.table import TableOptions, TurnTable, read_turn_table

LAYOUTS: dict[str, Layout] = {
    layout.name: layout
    for layout in (Sgd(), MultiWoz(), MultiWoz22(), ConvLab(), Chat(), TurnTable())
}
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")

_STARTS_AS_JSON = re.compile(rb"[\s\0\xef\xbb\xbf\xff\xfe]*[\[{]")
_SAMPLE = 50


class DialogueFile(NamedTuple):
    layout: Layout
    entries: Iterable[Entry]
    form: Json


class LabelFile(NamedTuple):
    shown: str
    labels: dict[str, list[CarriedLabel]]


class UnrecognisedError(InputError):
    """A well-formed file that holds neither dialogues nor labels."""


def recognise(file: Input, options: TableOptions) -> DialogueFile | LabelFile:
    data, suffix = file.read(), file.name.suffix.lower()
    if not data.strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe"):
        raise InputError(f"{file.shown} is empty.")
    if suffix in TABLE_SUFFIXES or not (suffix in JSON_SUFFIXES or _STARTS_AS_JSON.match(data)):
        try:
            return DialogueFile(LAYOUTS["table"], *read_turn_table(data, file.shown, options))
        except MissingColumnsError as error:
            raise UnrecognisedError(str(error)) from error
    text = decode_json(data, file.shown)
    del data
    if _has_a_value_to_a_line(text):
        lines = parse_json_lines(text, file.shown)
        return _listed(file, ((f"line {number}", raw) for number, raw in lines), {"lines": True})
    value = parse_json(text, file.shown)
    if isinstance(value, list):
        return _listed(file, ((f"item {number}", raw) for number, raw in enumerate(value, 1)), {})
    if not isinstance(value, dict):
        raise _unrecognised(file)
    if value.keys() & {"messages", "turns"}:
        form = {"single": True} if suffix == ".json" else {"lines": True}
        return _listed(file, iter([("line 1", value)]), form)
    if _fields(value.values()) & {"log", "goal"}:
        return DialogueFile(LAYOUTS["multiwoz"], LAYOUTS["multiwoz"].entries(value.items()), {})
    if is_candidates_file(value):
        return LabelFile(file.shown, parse_candidates(value, file.shown))
    raise _unrecognised(file)


def _has_a_value_to_a_line(text: str) -> bool:
    """Whether the first line is a whole object, and more follows."""
    first = re.match(r"\s*(\{[^\r\n]*+)[\r\n]\s*\S", text)
    if first is None:
        return False
    try:
        json.loads(first[1])
    except (ValueError, RecursionError):
        return first[0].endswith("{")  # a broken first line, with another object after it
    return True


def _listed(file: Input, placed: Iterator[tuple[str, Any]], form: Json) -> DialogueFile:
    first = list(islice(placed, _SAMPLE))
    raws = [raw for _, raw in first if isinstance(raw, dict)]
    fields = _fields(raws)
    turn_fields = _fields(
        turn for raw in raws if isinstance(raw.get("turns"), list) for turn in raw["turns"][:2]
    )
    if "messages" in fields and "utterance" not in turn_fields:
        layout = LAYOUTS["chat"]
    elif not ("turns" in fields or {"dialogue_id", "services"} <= fields):
        raise _unrecognised(file)
    elif "data_split" in fields or turn_fields & {"utt_idx", "dialogue_acts"}:
        layout = LAYOUTS["convlab"]
    elif {"turn_id", "frames"} <= turn_fields:
        layout = LAYOUTS["multiwoz22"]
    else:
        layout = LAYOUTS["sgd"]
    return DialogueFile(layout, layout.entries(chain(first, placed)), form)


def _fields(values: Iterable[Any]) -> set[str]:
    return {key for value in islice(values, _SAMPLE) if isinstance(value, dict) for key in value}


def _unrecognised(file: Input) -> UnrecognisedError:
    layouts = (
        ": SGD or ConvLab (`turns`), MultiWOZ (`log`), chat logs (`messages`), "
        "a CSV or TSV table of turns, or ACCENTOR's candidates"
    )
    hint = layouts if file.named else ""
    return UnrecognisedError(f"{file.shown} holds no dialogues in a known layout{hint}.")
