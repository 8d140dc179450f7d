"""How varied a set of candidates is."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from accentor_collect.text import phrase_key, words


def phrase_counts(texts: Iterable[str]) -> Counter[str]:
    """Texts that differ only in letter case, spaces and punctuation count as one phrase."""
    return Counter(map(phrase_key, texts))


def distinct_share(texts: Sequence[str]) -> float:
    return len(phrase_counts(texts)) / len(texts) if texts else 0.0


def top_share(texts: Sequence[str], top: int = 10) -> float:
    """The share that the `top` commonest phrases take."""
    commonest = phrase_counts(texts).most_common(top)
    return sum(count for _, count in commonest) / len(texts) if texts else 0.0


def ngrams(tokens: Sequence[str], n: int) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(n)), strict=False)


def ngram_entropy(texts: Iterable[str], n: int = 2) -> float:
    """In bits. It grows with the number of texts, so compare sets of equal size."""
    counts = Counter(gram for text in texts for gram in ngrams(words(text), n))
    return entropy(list(counts.values()))


def entropy(counts: Sequence[int]) -> float:
    total = sum(counts)
    return sum(count / total * math.log2(total / count) for count in counts)
