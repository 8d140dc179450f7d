"""Looking up the venues, trains or other records that fit a belief."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from rapidfuzz.fuzz import partial_ratio

from accentor_collect.errors import InputError
from accentor_collect.formats.files import read_json
from accentor_collect.systems.ontology import slot_value
from accentor_collect.systems.records import Facts, slot_key

Row = dict[str, str]

_NOT_SEARCHED = ("taxi", "police", "hospital")
_NO_CONSTRAINT = ("dontcare", "not mentioned")
_FUZZY_SLOTS = ("name", "food", "departure", "destination")
_FUZZY_FROM = 89.5  # 90 once rounded
_BOUNDS = ("leaveat", "arriveby")
# An unknown cell fits any wish. So does a date or a time, which users say in their own words.
_FITS_ALL = re.compile(r"\?|\d{4}-\d\d-\d\d|\d\d:\d\d")
_MOST_NAMED = 5


class Venues:
    def __init__(self, tables: Mapping[str, list[Row]]) -> None:
        self.tables = dict(tables)
        self._fitting = cache(self._rows_that_fit)

    def find(self, domain: str, constraints: Mapping[str, str]) -> list[Row]:
        """A slot that is not a column, such as the day of a booking, constrains nothing."""
        rows = self.tables.get(domain, [])
        places = set(range(len(rows)))
        for slot, value in constraints.items():
            places &= self._fitting(domain, slot, slot_value(slot, value))
        return [rows[place] for place in sorted(places)]

    def facts(self, domain: str, constraints: Mapping[str, str]) -> Facts:
        """What a response may say: the first matches, and how many there are."""
        if domain not in self.tables:
            return {}
        rows = self.find(domain, constraints)
        if "arriveby" in constraints and "leaveat" not in constraints:
            rows.sort(key=lambda row: row.get("arriveby", ""), reverse=True)
        facts: Facts = {"choice": [str(len(rows))], "count": [str(len(rows))]}
        for row in rows[:_MOST_NAMED]:
            for slot, cell in row.items():
                is_users_own = slot in constraints and slot not in _BOUNDS and _FITS_ALL.match(cell)
                if cell != "?" and not is_users_own:
                    facts.setdefault(slot, []).append(cell)
        return facts

    def _rows_that_fit(self, domain: str, slot: str, wish: str) -> set[int]:
        return {
            place
            for place, row in enumerate(self.tables.get(domain, ()))
            if wish in _NO_CONSTRAINT or slot not in row or _fits(slot, row[slot], wish)
        }


def _fits(slot: str, cell: str, wish: str) -> bool:
    if slot in _BOUNDS:
        bound = wish if re.fullmatch(r"\d\d:\d\d", wish) else "00:00"
        return cell >= bound if slot == "leaveat" else cell <= bound
    if slot in _FUZZY_SLOTS:
        return partial_ratio(cell.lower(), wish) >= _FUZZY_FROM
    return slot_value(slot, cell) == wish or _FITS_ALL.fullmatch(cell) is not None


def as_row(record: Mapping[str, object]) -> Row:
    return {slot_key(key): str(cell) for key, cell in record.items() if isinstance(cell, str | int)}


def read_venues(folder: Path) -> Venues:
    """A folder of `DOMAIN_db.json` files, each a list of objects, as MultiWOZ has."""
    tables = {}
    for path in sorted(folder.glob("*_db.json")):
        domain = path.name.removesuffix("_db.json").lower()
        if domain in _NOT_SEARCHED or domain.startswith("."):
            continue
        records = read_json(path)
        if not isinstance(records, list) or not all(isinstance(row, dict) for row in records):
            raise InputError(f"{path} should hold a list of objects, one for each venue.")
        tables[domain] = list(map(as_row, records))
    if not tables:
        raise InputError(
            f"{folder} has no venue files, such as hotel_db.json. Name MultiWOZ's db folder."
        )
    return Venues(tables)


def recorded_venues(results: Iterable[tuple[str, Row]]) -> Venues:
    """A database of the distinct rows that a corpus's service calls returned."""
    tables: dict[str, dict[tuple[tuple[str, str], ...], Row]] = {}
    for domain, row in results:
        tables.setdefault(domain, {})[tuple(row.items())] = row
    return Venues({domain: list(rows.values()) for domain, rows in tables.items()})
