"""The JSON Lines rows that `score` reads."""

from pathlib import Path
from typing import Any

from accentor_collect.domain import POSITIONS, Addition, Exchange
from accentor_collect.errors import InputError
from accentor_collect.formats.files import read_json_lines


def read_score_rows(path: Path) -> list[tuple[dict[str, Any], Addition]]:
    return [(row, _addition(row, f"{path}, line {line}")) for line, row in read_json_lines(path)]


def _addition(row: Any, where: str) -> Addition:
    if not isinstance(row, dict):
        raise InputError(f"{where}: a row is an object of history, response, position, candidate.")
    history, position = row.get("history"), str(row.get("position")).strip().lower()
    for field, is_valid, expected in (
        (
            "history",
            isinstance(history, list) and all(isinstance(text, str) for text in history),
            "a list of strings",
        ),
        ("response", isinstance(row.get("response"), str), "a string"),
        ("position", position in POSITIONS, '"beginning" or "end"'),
        ("candidate", isinstance(row.get("candidate"), str), "a string"),
    ):
        if not is_valid:
            raise InputError(f"{where}: {field!r} must be {expected}.")
    exchange = Exchange(tuple(row["history"]), row["response"])
    return Addition(exchange, "end" if position == "end" else "beginning", row["candidate"])
