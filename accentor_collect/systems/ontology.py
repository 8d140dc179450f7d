"""One spelling for the slots, values and placeholders that MultiWOZ systems spell in many ways."""

import re
from collections.abc import Mapping
from functools import cache

from accentor_collect.systems.records import State, slot_key
from accentor_collect.text import repair

DOMAINS = ("attraction", "hospital", "hotel", "police", "restaurant", "taxi", "train")
TIME_SLOTS = ("leaveat", "arriveby", "time", "booktime")


def _by_spelling(groups: str) -> dict[str, str]:
    """Each group opens with the name that stands for all of it."""
    split = [[name.strip() for name in group.split(",")] for group in groups.split(";")]
    return {name: group[0] for group in split for name in group}


_SLOTS = _by_spelling(
    """address, addr; postcode, post; ref, reference; trainid, id, train; pricerange, price_range;
    leaveat, leave, leave_at; arriveby, arrive, arrive_by; departure, depart; destination, dest;
    entrance_fee, entrancefee, fee; price, ticket; openhours, open"""
)
# Placeholders that some systems cannot tell apart count as one.
_CLASSES = _by_spelling(
    """time, leaveat, arriveby, duration; place, departure, destination; type, car;
    price, pricerange, entrance_fee; count, choice, stars, stay, people"""
)
_VALUES = _by_spelling(
    """dontcare, dont care, don't care, do not care; guesthouse, guest house; nightclub, night club;
    swimmingpool, swimming pool; multiple sports, mutliple sports; seafood, sea food;
    british, english; portuguese, portugese, brazilian; asian oriental, asian or oriental;
    north american, modern american; centre, center; christ's college, christ college, christs;
    cafe jello gallery, cafe jello museum; nandos, nando's; caffe uno, cafe uno, caffee uno;
    restaurant two two, restaurant 2 two, restaurant two 2, restaurant 2 2;
    restaurant one seven, restaurant 17, restaurant 1 7; acorn guest house, acorn house;
    bridge guest house, bridge house; huntingdon marriott hotel, huntingdon hotel;
    university arms hotel, university hotel; junction theatre, the junction;
    broughton house gallery, broughton gallery; parkside swimming pool, parkside pools;
    cambridge university botanic gardens, cambridge botanic gardens"""
)
_TIMES_OF_DAY = {"morning": "08:00", "noon": "12:00", "lunch": "12:00", "afternoon": "13:00"}
_CLOCK = re.compile(r"(\d{1,2}?) ?[:.]? ?(\d\d)?(?!\d) ?([ap]\.?m)?")
_PLACEHOLDER = re.compile(r"\[([\w ]+)\](?:-?e?s\b)?")


def slot_name(name: str) -> str:
    """`leave at`, `leaveAt`, `train-leaveat` and `value_leave` are all `leaveat`."""
    key = slot_key(name)
    prefix, _, rest = key.partition("_")
    if rest == "id" and prefix not in ("train", "value"):
        return key
    if rest and prefix in (*DOMAINS, "value"):
        key = rest
    return _SLOTS.get(key, key).replace("book_", "book")


@cache
def slot_value(slot: str, value: str) -> str:
    """As the venue databases spell it."""
    value = " ".join(value.lower().replace("&", " and ").split())
    value = re.sub(r" (?=n?')", "", value)
    if slot in TIME_SLOTS and (clock := _CLOCK.search(value)):
        hour = int(clock[1])
        if clock[3]:
            hour = hour % 12 + 12 * clock[3].startswith("p")
        return f"{hour:02}:{clock[2] or '00'}"
    if slot in TIME_SLOTS and value in _TIMES_OF_DAY:
        return _TIMES_OF_DAY[value]
    if slot in ("parking", "internet") and value == "free":
        return "yes"
    return _VALUES.get(value, value)


def standard_state(state: Mapping[str, Mapping[str, object]]) -> State:
    return {
        domain.lower(): {
            slot_name(slot): slot_value(slot_name(slot), str(value))
            for slot, value in slots.items()
            if value not in ("", None)
        }
        for domain, slots in state.items()
    }


def placeholders(response: str) -> set[str]:
    return set(map(_class_of, _PLACEHOLDER.findall(response)))


def placeholder_domains(response: str) -> list[str]:
    """`[hotel_name]` says that the turn is about a hotel."""
    prefixes = {name.partition("_")[0] for name in _PLACEHOLDER.findall(response.lower())}
    return [domain for domain in DOMAINS if domain in prefixes]


def standard_response(response: str) -> str:
    """Lower-case and detokenised, with each placeholder as one upper-case word."""
    text = re.sub(r" ?-(s|ly)\b", "", repair(response).lower())
    return _PLACEHOLDER.sub(lambda found: _class_of(found[1]).replace("_", "").upper(), text)


@cache
def _class_of(placeholder: str) -> str:
    name = slot_name(placeholder).removeprefix("book")
    return _CLASSES.get(name, name)
