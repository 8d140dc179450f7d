"""ACUTE-Eval statistics: win rates of pairs of systems, with tests and intervals."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import bdtr, stdtrit

_STARS = (0.05, 0.01, 0.001)


class Preference(NamedTuple):
    """One rater's answer to one question."""

    dialogue: str
    question: str
    system_a: str
    system_b: str
    winner: str


@dataclass(frozen=True)
class Comparison:
    question: str
    system_a: str
    system_b: str
    wins_a: int
    wins_b: int
    p_value: float  # exact two-sided binomial test
    p_holm: float  # corrected over all the comparisons of the report
    low: float  # the 95% interval of system_a's win rate
    high: float

    @property
    def win_rate(self) -> float:
        return self.wins_a / (self.wins_a + self.wins_b)

    @property
    def stars(self) -> str:
        return "*" * sum(self.p_holm < level for level in _STARS)

    @property
    def shade(self) -> int:
        """Its colour in a heat map: from 0 for a heavy loss, through 3 for even, to 6."""
        return 3 + max(-3, min(3, round((self.win_rate - 0.5) * 10)))

    def mirrored(self) -> "Comparison":
        """The same result from system_b's side."""
        sides = (self.system_b, self.system_a, self.wins_b, self.wins_a)
        return Comparison(
            self.question, *sides, self.p_value, self.p_holm, 1 - self.high, 1 - self.low
        )


def compare(preferences: Iterable[Preference]) -> list[Comparison]:
    """Each question and pair of systems once, in the order in which they first appear."""
    wins: dict[tuple[str, str, str], dict[str, list[int]]] = {}
    for dialogue, question, a, b, winner in preferences:
        if (question, b, a) in wins:
            a, b = b, a
        wins.setdefault((question, a, b), defaultdict(lambda: [0, 0]))[dialogue][winner != a] += 1
    groups = [list(by_dialogue.values()) for by_dialogue in wins.values()]
    totals = [(sum(a for a, _ in group), sum(b for _, b in group)) for group in groups]
    p_values = [binomial_test(*total) for total in totals]
    return [
        Comparison(*key, *total, p, corrected, *interval(group))
        for key, group, total, p, corrected in zip(
            wins, groups, totals, p_values, holm(p_values), strict=True
        )
    ]


def binomial_test(wins: int, losses: int) -> float:
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    corrected, highest = [1.0] * len(p_values), 0.0
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - place) * p_values[index])
        corrected[index] = min(highest, 1.0)
    return corrected


def interval(dialogues: Sequence[Sequence[int]]) -> tuple[float, float]:
    """Wilson's 95% interval, from each dialogue's wins and losses.

    Votes on one dialogue tend to agree, so they count as the smaller number of independent votes
    that would vary as much as the dialogues do.
    """
    if len(dialogues) < 2:
        return 0.0, 1.0
    votes = sum(map(sum, dialogues))
    rate = sum(wins for wins, _ in dialogues) / votes
    variance = sum((wins - rate * (wins + losses)) ** 2 for wins, losses in dialogues) / votes**2
    if rate in (0, 1):
        size = float(len(dialogues))
    else:
        size = min(votes, rate * (1 - rate) / variance) if variance else votes
    weight = float(stdtrit(len(dialogues) - 1, 0.975)) ** 2 / size
    centre = (rate + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)
