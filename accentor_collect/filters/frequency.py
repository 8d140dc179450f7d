"""How often a phrase, or one like it, has been selected so far."""

import math
from collections import Counter
from collections.abc import Iterable

from accentor_collect.text import gist

_OPENING_WORDS = 3
_OPENING_WEIGHT = 0.25


class PhraseCounts:
    """Counts are taken for each `horizon` dialogues, so a long run never exhausts good phrases."""

    def __init__(self, horizon: int) -> None:
        self._horizon = horizon
        self._dialogues = 0
        self._phrases: Counter[tuple[str, ...]] = Counter()
        self._openings: Counter[tuple[str, ...]] = Counter()

    def add_dialogue(self, selected: Iterable[str]) -> None:
        phrases = list(map(gist, selected))
        self._dialogues += bool(phrases)
        self._phrases.update(phrases)
        self._openings.update(phrase[:_OPENING_WORDS] for phrase in phrases)

    def frequency(self, text: str) -> float:
        """0 for a new phrase with a new opening; it grows with the logarithm of the counts."""
        phrase, scale = gist(text), self._horizon / max(self._horizon, self._dialogues)
        opening = self._openings[phrase[:_OPENING_WORDS]]
        return math.log1p(self._phrases[phrase] * scale) + _OPENING_WEIGHT * math.log1p(
            opening * scale
        )
