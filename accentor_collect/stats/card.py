"""The figures of a data card, gathered one candidate at a time."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from accentor_collect.domain import JUSTIFICATIONS, Label
from accentor_collect.stats.diversity import entropy, ngrams
from accentor_collect.text import phrase_key, repair, words

_NGRAM_SIZES = (1, 2, 3, 4, 5)
_COMMONEST = 15
_Z = 1.96


class Tally:
    def __init__(self) -> None:
        self.texts: dict[Label | None, Counter[str]] = {
            "good": Counter(),
            "bad": Counter(),
            None: Counter(),
        }
        self.justifications: Counter[str | None] = Counter()
        self.groups: dict[str, dict[Any, Counter[Label | None]]] = defaultdict(
            lambda: defaultdict(Counter)
        )

    def add(
        self, text: str, label: Label | None, justification: str | None, **groups: object
    ) -> None:
        """`groups` gives the candidate's value for each breakdown, or None if it has none."""
        self.texts[label][repair(text)] += 1
        self.justifications[justification] += 1
        for name, value in groups.items():
            by_value = self.groups[name]
            if value is not None:
                by_value[value][label] += 1

    def figures(self) -> dict[str, Any]:
        good, bad = self.texts["good"], self.texts["bad"]
        everything, labelled = good + bad + self.texts[None], good.total() + bad.total()
        return {
            "candidates": everything.total(),
            "labelled": labelled,
            "good": good.total(),
            "bad": bad.total(),
            "good_rate": good.total() / labelled if labelled else None,
            "justifications": {
                reason: self.justifications[reason]
                for reasons in JUSTIFICATIONS.values()
                for reason in reasons
            },
            "statistics": {
                "all": text_statistics(everything),
                "good": text_statistics(good),
                "bad": text_statistics(bad),
            },
            "commonest": self._commonest(everything),
        }

    def good_rates(self, breakdown: str) -> list[dict[str, Any]]:
        """Numbers in order; names by how many candidates they have."""
        rates = [
            {"name": name, "candidates": counts.total(), **good_rate(counts["good"], counts["bad"])}
            for name, counts in self.groups[breakdown].items()
        ]
        return sorted(
            rates, key=lambda r: r["name"] if isinstance(r["name"], int) else -r["candidates"]
        )

    def _commonest(self, everything: Counter[str]) -> list[dict[str, Any]]:
        spellings = defaultdict(list)
        for text, _ in everything.most_common():
            spellings[phrase_key(text)].append(text)
        counts = Counter(
            {key: sum(everything[t] for t in texts) for key, texts in spellings.items()}
        )
        return [
            {
                "name": spellings[key][0],
                "candidates": count,
                **good_rate(
                    sum(self.texts["good"][text] for text in spellings[key]),
                    sum(self.texts["bad"][text] for text in spellings[key]),
                ),
            }
            for key, count in counts.most_common(_COMMONEST)
        ]


def good_rate(good: int, bad: int) -> dict[str, Any]:
    """With Wilson's 95% interval."""
    n = good + bad
    if not n:
        return {"labelled": 0, "good": 0, "good_rate": None, "interval": None}
    centre = (good + _Z**2 / 2) / (n + _Z**2)
    margin = _Z * math.sqrt(good * bad / n + _Z**2 / 4) / (n + _Z**2)
    interval = [max(centre - margin, 0.0), min(centre + margin, 1.0)]
    return {"labelled": n, "good": good, "good_rate": good / n, "interval": interval}


def text_statistics(texts: Mapping[str, int]) -> dict[str, Any]:
    """The paper's table, for texts with their counts. Entropy is in bits, by n-gram size."""
    total = sum(texts.values())
    phrases: Counter[str] = Counter()
    for text, count in texts.items():
        phrases[phrase_key(text)] += count
    tokenised = [(words(text), count) for text, count in texts.items()]
    distinct, entropies = {}, {}
    for n in _NGRAM_SIZES:
        grams = Counter(
            gram for tokens, count in tokenised for gram in [*ngrams(tokens, n)] * count
        )
        distinct[str(n)], entropies[str(n)] = len(grams), entropy(list(grams.values()))
    length = sum(len(tokens) * count for tokens, count in tokenised)
    return {
        "candidates": total,
        "unique": len(phrases),
        "top_ten_share": sum(n for _, n in phrases.most_common(10)) / total if total else None,
        "vocabulary": distinct.pop("1"),
        "distinct_ngrams": distinct,
        "mean_length": length / total if total else None,
        "entropy": entropies,
    }
