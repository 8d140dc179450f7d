"""Choosing which good chit-chat goes into which turn. It works on plain records."""

import heapq
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from accentor_collect.domain import Dialogue, Position
from accentor_collect.errors import InputError
from accentor_collect.formats.carried import INJECTED, OTHER_PREFIX
from accentor_collect.formats.layout import Json, Layout
from accentor_collect.text import phrase_key, repair

# What each fault costs a line whose certainty is between 0 and 1.
_COMMON = 0.03  # times the log of how often the phrase is on offer
_REUSED = 0.15  # times the log of how often it is merged already
_SAID_BEFORE = 1.0  # if it is merged in this dialogue
_CROWDED = 1.5  # times the share of this dialogue's assistant turns that have chit-chat
_CLOSE = 0.25  # divided by the distance, in assistant turns, to the nearest of those
_CHANCE = 0.05


class GoodLine(NamedTuple):
    """A candidate that is labelled good."""

    turn: int
    position: Position
    text: str
    certainty: float = 1.0  # that the label is right
    labelled_by: str = "human"


Chosen = Mapping[int, GoodLine]  # by turn number


@dataclass(frozen=True)
class Injection:
    chosen: list[Chosen]  # for each dialogue, in the order given
    system_turns: int
    wanted: int

    @property
    def injected(self) -> int:
        return sum(map(len, self.chosen))

    @property
    def rate(self) -> float:
        return self.injected / self.system_turns if self.system_turns else 0.0


class _Offer(NamedTuple):
    dialogue: int
    place: int  # among the dialogue's assistant turns
    phrase: str
    merit: float
    line: GoodLine


def plan_injection(
    dialogues: Iterable[tuple[Dialogue, Iterable[GoodLine]]], rate: float, seed: int = 0
) -> Injection:
    """Pick at most one line a turn, for `rate` of all assistant turns or as many as have one.

    Lines are picked best first, so a lower rate gives a subset of what a higher one gives.
    """
    if not 0 <= rate <= 1:
        raise InputError(f"An injection rate is a share from 0 to 1, such as 0.25, not {rate}.")
    sizes, offers = [], []
    for index, (dialogue, lines) in enumerate(dialogues):
        sizes.append(sum(turn.speaker == "assistant" for turn in dialogue.turns))
        offers += _offers(index, dialogue, list(lines), seed)
    wanted = round(rate * sum(sizes))
    chosen: list[dict[int, GoodLine]] = [{} for _ in sizes]
    for offer in _pick(offers, sizes, wanted):
        chosen[offer.dialogue][offer.line.turn] = offer.line
    return Injection(list(chosen), sum(sizes), wanted)


def merged(dialogue: Dialogue, chosen: Chosen) -> Dialogue:
    """The dialogue with the chosen lines in its turns' text."""
    turns = []
    for turn in dialogue.turns:
        if line := chosen.get(turn.number):
            added = affix(line, turn.text)
            first = line.position == "beginning"
            turn = turn._replace(text=added + turn.text if first else turn.text + added)
        turns.append(turn)
    return replace(dialogue, turns=tuple(turns))


def merge_into(
    layout: Layout, raw: Json, dialogue: Dialogue, chosen: Chosen, *, record: bool = True
) -> None:
    """Merge into a source dialogue, and record on each changed turn what was added and where."""
    for turn in dialogue.turns:
        if (line := chosen.get(turn.number)) is None:
            continue
        added = affix(line, turn.text)
        layout.merge(raw, turn.number, line.position, added)
        if record:
            text = added.strip()
            start = 0 if line.position == "beginning" else len(turn.text + added) - len(text)
            fields = raw[layout.turns_field][turn.number]
            fields[OTHER_PREFIX + "added" if INJECTED in fields else INJECTED] = {
                "position": line.position,
                "text": text,
                "start": start,
                "exclusive_end": start + len(text),
                "candidate": line.text,
                "labelled_by": line.labelled_by,
            }


def affix(line: GoodLine, response: str) -> str:
    """The repaired line, with the space that joins it to the response."""
    text = repair(line.text)
    if line.position == "end":
        return " " + text if response[-1:].strip() else text
    if response and text[-1:].isalnum():
        text += "."
    return text + " " if response[:1].strip() else text


def _offers(index: int, dialogue: Dialogue, lines: list[GoodLine], seed: int) -> list[_Offer]:
    responses = {turn.number: turn.text for turn in dialogue.turns if turn.speaker == "assistant"}
    lines = [line for line in lines if line.turn in responses and repair(line.text)]
    places = {number: place for place, number in enumerate(responses)}
    taken = {line.turn for line in lines if _is_merged(line, responses[line.turn])}
    chance = random.Random(dialogue.seed(seed))
    return [
        _Offer(
            index,
            places[line.turn],
            phrase_key(line.text),
            line.certainty + _CHANCE * chance.random(),
            line,
        )
        for line in lines
        if line.turn not in taken
    ]


def _is_merged(line: GoodLine, response: str) -> bool:
    """True after an injected export is imported again."""
    added = affix(line, response)
    return response.startswith(added) if line.position == "beginning" else response.endswith(added)


def _pick(offers: list[_Offer], sizes: list[int], wanted: int) -> list[_Offer]:
    """Greedy. A value can only fall, so it is worked out again when it reaches the top."""
    on_offer = Counter(offer.phrase for offer in offers)
    uses: Counter[str] = Counter()
    taken: dict[int, dict[int, str]] = defaultdict(dict)  # dialogue to place to phrase

    def cost(offer: _Offer) -> float:
        here = taken[offer.dialogue]
        nearest = min((abs(offer.place - place) for place in here), default=math.inf)
        return (
            _COMMON * math.log(on_offer[offer.phrase])
            + _REUSED * math.log1p(uses[offer.phrase])
            + _SAID_BEFORE * (offer.phrase in here.values())
            + _CROWDED * (len(here) + 0.5) / sizes[offer.dialogue]
            + _CLOSE / nearest
            - offer.merit
        )

    queue = sorted((cost(offer), index) for index, offer in enumerate(offers))
    picked: list[_Offer] = []
    while queue and len(picked) < wanted:
        earlier, index = heapq.heappop(queue)
        offer = offers[index]
        if offer.place in taken[offer.dialogue]:
            continue
        if (now := cost(offer)) > earlier:
            heapq.heappush(queue, (now, index))
            continue
        picked.append(offer)
        taken[offer.dialogue][offer.place] = offer.phrase
        uses[offer.phrase] += 1
    return picked
