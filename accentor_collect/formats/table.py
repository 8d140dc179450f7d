"""A table of turns (CSV or TSV): a dialogue id, a speaker and a text on each row.

A dialogue is kept as `{"turns": [{"speaker", "utterance", "cells"}, ...]}`.
"""

import csv
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, TextIO

from accentor_collect.domain import POSITIONS, Position, Speaker, Turn
from accentor_collect.errors import InputError
from accentor_collect.formats.carried import INJECTED, OTHER_PREFIX
from accentor_collect.formats.delimited import (
    MissingColumnsError,
    Table,
    parse_table,
    spreadsheet_safe,
)
from accentor_collect.formats.files import decode_text, dump_json, parse_json
from accentor_collect.formats.layout import SPEAKERS, Entry, Json, Layout
from accentor_collect.text import phrase_key

_GROUPS = ("dialogue", "dialog", "conversation", "conv", "convo", "chat", "session", "thread")
_ID_NAMES = [
    *(f"{group} id" for group in (*_GROUPS, "dial", "call", "ticket", "transcript")),
    *_GROUPS,
    "id",
]
_SPEAKER_NAMES = "role sender_type author_type sender author from who participant actor".split()  # noqa: SIM905
_TEXT_NAMES = "utterance message content message_text body utt msg transcript".split()  # noqa: SIM905
_TURN_NAMES = ["turn id", "turn index", "turn number", "turn no", "turn idx", "utt idx"]


@dataclass(frozen=True)
class TableOptions:
    """Names for columns and speakers that are not spelt in one of the usual ways."""

    id_column: str | None = None
    speaker_column: str | None = None
    text_column: str | None = None
    users: tuple[str, ...] = ()
    assistants: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()


class TurnTable(Layout):
    name = "table"
    free_form = True

    def spoken_turns(self, raw: Any) -> list[Turn]:
        return [
            Turn(number, turn["speaker"], turn["utterance"])
            for number, turn in enumerate(raw["turns"])
            if turn["speaker"] and turn["utterance"].strip()
        ]

    def merge(self, raw: Json, number: int, position: Position, affix: str) -> None:
        super().merge(raw, number, position, affix)
        if position == "beginning":
            turn = raw["turns"][number]
            turn["utterance"] = spreadsheet_safe(turn["utterance"])

    def write(self, file: TextIO, dialogues: list[tuple[str, Json]], form: Json) -> None:
        header = form["header"]
        turns = [turn for _, raw in dialogues for turn in raw["turns"]]
        prefix = OTHER_PREFIX if set(POSITIONS) & set(header) else ""
        added: dict[str, str] = {prefix + position: position for position in POSITIONS}
        if any(INJECTED in turn for turn in turns):
            added[OTHER_PREFIX + "added" if INJECTED in header else INJECTED] = INJECTED
        file.write(("\ufeff" if form["bom"] else "") + form["title"])
        writer = csv.writer(file, delimiter=form["delimiter"], lineterminator="\n")
        writer.writerow([*header, *added])
        for index in form["order"] or range(len(turns)):
            turn = turns[index]
            cells = list(turn["cells"])
            cells[turn["text_cell"]] = turn["utterance"]
            writer.writerow(
                cells + [dump_json(turn[k]) if k in turn else "" for k in added.values()]
            )


def read_turn_table(data: bytes, source: str, options: TableOptions) -> tuple[list[Entry], Json]:
    """The dialogues, and the form that writing the table again needs."""
    text = decode_text(data, source)
    table, (id_cell, speaker_cell, text_cell) = _parse(text, source, options)
    speakers = _speakers(table, speaker_cell, source, options)
    if "system" not in map(phrase_key, options.ignored):
        _check_system_is_silent(table, id_cell, speaker_cell, speakers, source)
    label_cells = _label_cells(table)
    kept = [index for index in range(len(table.header)) if index not in label_cells.values()]
    grouped = defaultdict(list)
    for line, cells in table.rows:
        if not cells[id_cell].strip():
            raise InputError(
                f"{source}, line {line}: the column {table.header[id_cell]!r} is empty. "
                "Every row needs its dialogue's id."
            )
        grouped[cells[id_cell].strip()].append((line, cells))
    _check_grouping(table, len(grouped), id_cell, source)
    entries, lines = [], []
    for dialogue_id, rows in grouped.items():
        turns = []
        for line, cells in _in_turn_order(rows, table.columns.get("turn")):
            turn = {
                "speaker": speakers[cells[speaker_cell]],
                "utterance": cells[text_cell],
                "text_cell": kept.index(text_cell),
                "cells": [cells[index] for index in kept],
            }
            for position, index in label_cells.items():
                turn[position] = parse_json(cells[index].strip() or "[]", source, line)
            turns.append(turn)
            lines.append(line)
        entries.append(Entry(dialogue_id, {"turns": turns}, f"line {rows[0][0]}"))
    return entries, {
        "title": table.title,
        "delimiter": table.delimiter,
        "header": [table.header[index] for index in kept],
        # Excel reads UTF-8 only after a byte-order mark, so all but plain UTF-8 gets one.
        "bom": data.replace(b"\r", b"").replace(b"\n", b"") != text.replace("\n", "").encode(),
        "order": lines != sorted(lines) and sorted(range(len(lines)), key=lines.__getitem__),
    }


def _parse(text: str, source: str, options: TableOptions) -> tuple[Table, list[int]]:
    columns = dict(
        (given, []) if given else usual
        for given, usual in (
            (options.id_column, ("dialogue id", _ID_NAMES)),
            (options.speaker_column, ("speaker", _SPEAKER_NAMES)),
            (options.text_column, ("text", _TEXT_NAMES)),
        )
    )
    try:
        table = parse_table(text, source, columns, {"turn": _TURN_NAMES})
    except MissingColumnsError as error:
        raise MissingColumnsError(
            f"{error} Name yours with --id-column, --speaker-column and --text-column."
        ) from error
    cells = [table.columns[name] for name in columns]
    if len(set(cells)) < 3:
        raise InputError("--id-column, --speaker-column and --text-column must name three columns.")
    return table, cells


def _check_grouping(table: Table, dialogues: int, id_cell: int, source: str) -> None:
    if not table.rows:
        raise InputError(f"{source} has a header but no rows.")
    if dialogues == len(table.rows) > 1:
        raise InputError(
            f"{source}: no two rows have the same {table.header[id_cell]!r}, so each dialogue "
            "would have one turn. Name the column of dialogue ids with --id-column."
        )


def _check_system_is_silent(
    table: Table, id_cell: int, speaker_cell: int, speakers: dict[str, Speaker | None], source: str
) -> None:
    """Where only `system` answers a user, it may be the assistant under a second name."""
    asked, answered, doubts = set(), set(), {}
    for line, cells in table.rows:
        dialogue, name = cells[id_cell].strip(), cells[speaker_cell]
        if speakers[name] == "user":
            asked.add(dialogue)
        elif speakers[name] == "assistant":
            answered.add(dialogue)
        elif dialogue in asked and phrase_key(name) == "system":
            doubts[dialogue] = line
    if lines := [line for dialogue, line in doubts.items() if dialogue not in answered]:
        raise InputError(
            f"{source}, line {lines[0]}: `system` may be the assistant or a notice. "
            "Say which with --assistant system or --ignore-speaker system."
        )


def _speakers(
    table: Table, column: int, source: str, options: TableOptions
) -> dict[str, Speaker | None]:
    """Who each value of the speaker column is. None marks a row that nobody said to the other."""
    first_lines = {cells[column]: line for line, cells in reversed(table.rows)}
    keys = {name: phrase_key(name) or name.strip() for name in first_lines}
    chosen: dict[str, Speaker | None] = {}
    roles: list[tuple[Speaker | None, tuple[str, ...]]] = [
        ("user", options.users),
        ("assistant", options.assistants),
        (None, options.ignored),
    ]
    for speaker, names in roles:
        chosen |= {phrase_key(name) or name.strip(): speaker for name in names}
    known = SPEAKERS | chosen
    if any(known.get(key) == "assistant" for key in keys.values() if key != "system"):
        known["system"] = chosen.get("system")  # beside an assistant, it is a prompt or a notice
    unknown = sorted((first_lines[name], name) for name, key in keys.items() if key not in known)
    if unknown and not unknown[0][1].strip():
        raise InputError(
            f"{source}, line {unknown[0][0]}: the column {table.header[column]!r} is empty. Fill "
            'it in, delete the row, or leave such rows out with --ignore-speaker "".'
        )
    if unknown:
        raise InputError(
            f"{source}, line {unknown[0][0]}, column {table.header[column]!r}: unknown speaker "
            f"{', '.join(f'{name!r:.30}' for _, name in unknown[:5])}. Say who that is with "
            "--user NAME or --assistant NAME, or leave those rows out with --ignore-speaker NAME."
        )
    return {name: known[key] for name, key in keys.items()}


def _label_cells(table: Table) -> dict[Position, int]:
    """The columns that an earlier export added."""
    for prefix in (OTHER_PREFIX, ""):
        if all(prefix + position in table.header for position in POSITIONS):
            found = {position: table.header.index(prefix + position) for position in POSITIONS}
            values = [cells[index] for _, cells in table.rows for index in found.values()]
            if any(values) and all(value[:2] in ("", "[]", "[{") for value in values):
                return found
    return {}


def _in_turn_order(
    rows: list[tuple[int, list[str]]], column: int | None
) -> list[tuple[int, list[str]]]:
    """By the turn column if it numbers the rows one by one, else as in the file."""
    if column is None:
        return rows
    numbers = [cells[column].strip() for _, cells in rows]
    if len(set(numbers)) < len(rows) or not all(n.isdecimal() and len(n) < 20 for n in numbers):
        return rows
    return sorted(rows, key=lambda row: int(row[1][column]))
