"""Inform and Success, as Nekvinda and Dušek (2021) standardised them for MultiWOZ."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

Constraints = Mapping[str, str]
Search = Callable[[str, Constraints], set[str]]  # the ids of a domain's venues that fit

REQUESTABLE = frozenset({"phone", "address", "postcode", "ref", "trainid"})
# The placeholder by which a response offers a venue. Other domains have nothing to choose from.
OFFERED_BY = {"attraction": "name", "hotel": "name", "restaurant": "name", "train": "trainid"}


class Goal(NamedTuple):
    constraints: Constraints
    requested: Collection[str]  # of REQUESTABLE


class SystemTurn(NamedTuple):
    placeholders: Collection[str]
    state: Mapping[str, Constraints]
    active_domains: Collection[str]
    booked_domains: Collection[str]  # in the original dialogue, by this turn


def inform_and_success(
    goals: Mapping[str, Goal], turns: Sequence[SystemTurn], search: Search
) -> tuple[bool, bool]:
    """Whether every domain's offer fits its goal, and whether every request was also answered."""
    informed = answered = True
    for domain, goal in goals.items():
        own = [turn for turn in turns if domain in turn.active_domains]
        given = {
            slot
            for turn in own
            for slot in turn.placeholders
            if slot != "ref" or domain in turn.booked_domains
        }
        informed &= _offer_fits(domain, goal, own, search)
        answered &= given.issuperset(goal.requested)
    return informed, informed and answered


def _offer_fits(domain: str, goal: Goal, turns: Sequence[SystemTurn], search: Search) -> bool:
    if domain not in OFFERED_BY or "name" in goal.constraints:
        return True
    offered: set[str] = set()
    for turn in turns:
        if OFFERED_BY[domain] in turn.placeholders:
            found = search(domain, turn.state[domain]) if domain in turn.state else set()
            if not offered or not offered <= found:  # a wider search leaves the offer standing
                offered = found
    if not offered:
        return domain == "train" and "trainid" not in goal.requested
    return offered <= search(domain, goal.constraints)


def domains_in_focus(states: Iterable[Mapping[str, Constraints]]) -> Iterator[list[str]]:
    """For each turn, the domain whose state changed last, if any has.

    Where several change at once, the one in focus stays, or else the fullest is taken. Another of
    them gets its turn as soon as nothing changes.
    """
    focus: list[str] = []
    waiting: list[str] = []
    before: Mapping[str, Constraints] = {}
    for state in states:
        changed = [d for d, slots in state.items() if slots.items() - before.get(d, {}).items()]
        if not changed:
            focus = [domain for domain in waiting if domain in state][:1] or focus
        elif not set(focus) & set(changed):
            focus = sorted(changed, key=lambda domain: -len(state[domain]))[:1]
        before, waiting = state, [domain for domain in changed if domain not in focus]
        yield focus
