"""CSV and TSV: finding the header and the delimiter, and keeping text from becoming a formula."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from accentor_collect.errors import InputError
from accentor_collect.formats import limits
from accentor_collect.text import phrase_key

Spellings = Mapping[str, Sequence[str]]

_DELIMITERS = ",\t;|"
_TITLE_LINES = 30


class MissingColumnsError(InputError):
    """No line of the file is the expected header."""


@dataclass(frozen=True)
class Table:
    title: str  # the lines above the header
    delimiter: str
    header: list[str]
    columns: dict[str, int]  # where each column that was asked for is
    rows: list[tuple[int, list[str]]]  # a line number, and as many cells as the header has

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line number and stripped cells, by the names that were asked for."""
        for line, cells in self.rows:
            yield line, {name: cells[index].strip() for name, index in self.columns.items()}


def parse_table(
    text: str, source: object, columns: Spellings, optional: Spellings | None = None
) -> Table:
    """Every cell stays text. Blank rows and repeats of the header are left out."""
    csv.field_size_limit(limits.FILE_BYTES)
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _find_header(lines[:_TITLE_LINES], source, columns)
    found = _locate(header, {**(optional or {}), **columns})
    keys = [phrase_key(cell) for cell in header]
    for index in found.values():
        if keys.count(keys[index]) > 1:
            raise InputError(f"{source} has two columns named {header[index]!r}. Rename one.")
    spaced = lines[start].count(delimiter) == lines[start].count(delimiter + " ")  # `a, b, c`
    rows = []
    for line, cells in _rows(lines[start + 1 :], start + 2, delimiter, spaced, source):
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{source}, line {line}: {len(cells)} cells, but the header has {len(header)}. "
                f"Put double quotes around any text that holds {delimiter!r}."
            )
        if any(map(str.strip, cells)) and cells != header:
            rows.append((line, cells[: len(header)] + [""] * (len(header) - len(cells))))
    return Table("".join(lines[:start]), delimiter, header, found, rows)


def spreadsheet_safe(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + cell if risky else cell


def _find_header(
    lines: list[str], source: object, columns: Spellings
) -> tuple[int, str, list[str]]:
    nearest: list[str] = []
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            header = next(
                csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            found = len(_locate(header, columns))
            if found == len(columns):
                return number, delimiter, header
            if (found, len(header)) > (len(_locate(nearest, columns)), len(nearest)):
                nearest = header
    missing = [name for name in columns if name not in _locate(nearest, columns)]
    seen = ", ".join(repr(cell[:30]) for cell in nearest[:12]) or "none"
    raise MissingColumnsError(
        f"{source} has no column for {', '.join(missing)}. Its columns are: {seen}."
    )


def _locate(header: list[str], columns: Spellings) -> dict[str, int]:
    keys = [phrase_key(cell) for cell in header]
    found = {}
    for name, others in columns.items():
        for key in map(phrase_key, (name, *others)):
            if key in keys:
                found[name] = keys.index(key)
                break
    return found


def _rows(
    lines: list[str], first_line: int, delimiter: str, spaced: bool, source: object
) -> list[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    rows, line = [], first_line
    try:
        for cells in reader:
            rows.append((line, cells))
            line = first_line + reader.line_num
    except csv.Error as error:
        if delimiter == "\t":  # plain TSV, where a quote is only a character
            return [(n, text.rstrip("\n").split("\t")) for n, text in enumerate(lines, first_line)]
        raise InputError(
            f"{source}, line {line}: a quoted cell is not closed properly ({error})."
        ) from error
    return rows
