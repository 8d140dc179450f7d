"""Agreement between annotators on good against bad.

`patterns` maps a pair of good and bad vote counts, two votes or more, to its number of candidates.
Each figure is None where it is undefined: with no votes, or with votes for one label only.
"""

from collections.abc import Mapping

Patterns = Mapping[tuple[int, int], int]


def observed_agreement(patterns: Patterns) -> float | None:
    """The share of pairs of votes on one candidate that agree, averaged over the candidates."""
    differing = sum(n * 2 * g * b / ((g + b) * (g + b - 1)) for (g, b), n in patterns.items())
    return 1 - differing / sum(patterns.values()) if patterns else None


def fleiss_kappa(patterns: Patterns) -> float | None:
    good, bad = _totals(patterns)
    observed = observed_agreement(patterns)
    if observed is None or not (good and bad):
        return None
    return 1 - (1 - observed) / (2 * good * bad / (good + bad) ** 2)


def krippendorff_alpha(patterns: Patterns) -> float | None:
    good, bad = _totals(patterns)
    if not (good and bad):
        return None
    coincidences = sum(n * g * b / (g + b - 1) for (g, b), n in patterns.items())
    return 1 - (good + bad - 1) * coincidences / (good * bad)


def _totals(patterns: Patterns) -> tuple[int, int]:
    return (
        sum(n * good for (good, _), n in patterns.items()),
        sum(n * bad for (_, bad), n in patterns.items()),
    )
