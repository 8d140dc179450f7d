"""The signals that depend on one dialogue alone, so that any worker can compute them."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from accentor_collect.domain import Addition, Candidate, Dialogue
from accentor_collect.filters.classifier import Classifier
from accentor_collect.filters.rules import check_names, first_broken
from accentor_collect.filters.similarity import Embedder
from accentor_collect.recipe import Filters, plugin_class
from accentor_collect.text import repair


class Filter(Protocol):
    """A signal of the user's own. Built as `Class(options)`, like a generator."""

    def score(self, additions: Sequence[Addition]) -> list[float]:
        """One value for each addition. Times the recipe's weight, it is added to the score."""


class Judged(NamedTuple):
    """A dialogue's candidates, with an embedding for each that no rule rejected, in order."""

    dialogue: Dialogue
    candidates: list[Candidate]
    embeddings: np.ndarray


class FilterStack:
    def __init__(self, options: Filters) -> None:
        check_names(options.rules.skip)
        self._rules = options.rules
        self._custom: dict[str, Filter] = {}
        for plugin in options.custom:
            filter_class, filter_options = plugin_class(plugin, {})
            self._custom[plugin.name or plugin.type] = filter_class(filter_options)
        self.classifier = Classifier.load(options.classifier.model, options.classifier.precision)
        self.embedder = Embedder(options.embedder)
        self.revisions = {
            "classifier": self.classifier.encoder.revision,
            "embedder": self.embedder.revision,
        }

    def apply_rules(self, dialogue: Dialogue, candidates: Sequence[Candidate]) -> None:
        for candidate, addition in zip(candidates, _additions(dialogue, candidates), strict=True):
            broken = first_broken(addition, self._rules.skip)
            candidate.signals = {"rules": float(broken is not None)}
            candidate.rejected_by = broken if math.isinf(self._rules.weight) else None

    def classify(self, dialogue: Dialogue, candidates: Sequence[Candidate]) -> None:
        """Give `p_good` to the candidates that lack it, unless a rule rejected them."""
        waiting = [c for c in candidates if not c.rejected_by and c.p_good is None]
        scores = self.classifier.p_good(_additions(dialogue, waiting))
        for candidate, p_good in zip(waiting, scores, strict=True):
            candidate.p_good = p_good

    def compare(self, dialogue: Dialogue, candidates: list[Candidate]) -> Judged:
        """Embed the classified candidates, and complete their signals."""
        passed = [candidate for candidate in candidates if not candidate.rejected_by]
        additions = _additions(dialogue, passed)
        texts = [a.text for a in additions] + [a.exchange.response for a in additions]
        lines, responses = np.split(self.embedder.embed(list(map(repair, texts))), 2)
        for candidate, line, response in zip(passed, lines, responses, strict=True):
            candidate.signals["classifier"] = candidate.p_good or 0.0
            candidate.signals["response_similarity"] = round(float(line @ response), 3)
        for name, custom in self._custom.items():
            for candidate, value in zip(passed, custom.score(additions), strict=True):
                candidate.signals[name] = float(value)
        return Judged(dialogue, candidates, lines)

    def judge(
        self, dialogue: Dialogue, new: list[Candidate], earlier: Sequence[Candidate] = ()
    ) -> Judged:
        """Judge new candidates, and return them after the dialogue's earlier ones."""
        self.apply_rules(dialogue, new)
        self.classify(dialogue, new)
        return self.compare(dialogue, [*earlier, *new])


def _additions(dialogue: Dialogue, candidates: Sequence[Candidate]) -> list[Addition]:
    exchanges = dialogue.exchanges()
    return [Addition(exchanges[c.turn], c.position, c.text) for c in candidates]
