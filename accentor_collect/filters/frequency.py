"""How often a phrase, or its wording, has been selected so far."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from accentor_collect.text import gist, words

_WORDING_WEIGHT = 0.5


class PhraseCounts:
    """Counts are taken for each `horizon` dialogues, so a long run never exhausts good phrases."""

    def __init__(self, horizon: int) -> None:
        self._horizon = horizon
        self._dialogues = 0
        self._phrases: Counter[tuple[str, ...]] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()

    def add_dialogue(self, selected: Iterable[str]) -> None:
        texts = list(selected)
        self._dialogues += bool(texts)
        self._phrases.update(map(gist, texts))
        self._pairs.update(pair for text in texts for pair in _word_pairs(text))

    def frequency(self, text: str) -> float:
        """0 for a new phrase in new words; it grows with the logarithm of the counts."""
        scale, pairs = self._horizon / max(self._horizon, self._dialogues), _word_pairs(text)
        wording = sum(math.log1p(self._pairs[pair] * scale) for pair in pairs) / len(pairs)
        return math.log1p(self._phrases[gist(text)] * scale) + _WORDING_WEIGHT * wording


@lru_cache(maxsize=1 << 12)
def _word_pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise(words(text))) or [("", text)]
