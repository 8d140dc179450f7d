"""The exports that are one file: `candidates`, `jsonl`, `csv` and `chat`."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from accentor_collect.domain import Dialogue
from accentor_collect.formats.delimited import spreadsheet_safe
from accentor_collect.formats.files import dump_json
from accentor_collect.formats.layout import Json

COLUMNS = (
    *("corpus", "split", "dialogue_id", "turn", "position", "candidate", "history", "response"),
    *("generator", "rank", "p_good", "label", "justification", "labelled_by"),
)
_FOR_TOOL_CALLS = ("tools", "functions", "parallel_tool_calls")


def write_json_lines(file: TextIO, values: Iterable[Json]) -> None:
    file.writelines(dump_json(value) + "\n" for value in values)


def write_csv(file: TextIO, rows: Iterable[Json]) -> None:
    """`history` is a JSON list, and null is an empty cell."""
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    writer.writerows([_cell(row[column]) for column in COLUMNS] for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_safe(value)
    return dump_json(value) if isinstance(value, list) else value


def write_candidates(file: TextIO, dialogues: Iterable[tuple[str, Sequence[Any]]]) -> None:
    """One object, written a dialogue at a time."""
    file.write("{")
    separator = ""
    for key, rows in dialogues:
        file.write(separator + dump_json({key: rows}, indent=1)[1:-2])
        separator = ","
    file.write("\n}" if separator else "}")


def chat_from_turns(dialogue: Dialogue) -> Json:
    return {"messages": [{"role": turn.speaker, "content": turn.text} for turn in dialogue.turns]}


def chat_from_log(raw: Json) -> Json:
    """A chat log keeps its prompts and tool traffic: without them, answers would look made up."""
    return {key: raw[key] for key in ("messages", *_FOR_TOOL_CALLS) if key in raw}
