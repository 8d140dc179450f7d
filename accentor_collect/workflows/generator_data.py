"""Choosing and weighting the good candidates that a generator learns from."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence

from scipy.special import expit

from accentor_collect.domain import Addition, LabelledDialogue
from accentor_collect.filters import ngrams
from accentor_collect.filters.rules import first_broken
from accentor_collect.generators.tuning import Example, Target
from accentor_collect.text import phrase_key, repair, sentences, words

_STOCK_PHRASE_POWER = 0.55  # a phrase seen n times weighs n ** -power each time
_STOCK_OPENING_POWER = 0.15
_GOODBYE_WEIGHT = 0.35
_LIGHTEST = 0.25  # of the mean weight: lighter candidates are drawn by lot instead, to save time
_HEAVIEST = 3.0
_MOST_SENTENCES = 2
_MID_SENTENCE_WORD = re.compile(r"(?<=[a-z,] )[A-Za-z]{2,}\b")


def weighted_examples(labelled: Sequence[LabelledDialogue]) -> list[Example]:
    """Good candidates that break no rule, with stock phrases and goodbye turns weighed down.

    One label is noisy, so a candidate also weighs less where similar ones were labelled bad.
    """
    recase = _name_capitaliser(labelled)
    linear = ngrams.fit_weights([item.additions() for item in labelled])
    examples = []
    for dialogue, candidates in labelled:
        exchanges, goodbyes = dialogue.exchanges(), dialogue.goodbye_turns()
        targets = []
        for turn, position, text, label, _ in candidates:
            if label != "good" or turn not in exchanges:
                continue
            addition = Addition(exchanges[turn], position, recase(repair(text)))
            if not first_broken(addition) and len(sentences(addition.text)) <= _MOST_SENTENCES:
                agreement = float(expit(ngrams.features([addition]) @ linear)[0]) ** 2
                weight = agreement * (_GOODBYE_WEIGHT if turn in goodbyes else 1)
                targets.append(Target(turn, position, addition.text, weight))
        examples.append((dialogue, targets))
    return _thinned(_flattened(examples))


def _flattened(examples: list[Example]) -> list[Example]:
    texts = [target.text for _, targets in examples for target in targets]
    phrases = Counter(map(phrase_key, texts))
    openings = Counter(tuple(words(text)[:3]) for text in set(texts))

    def flatten(target: Target) -> Target:
        commonness = phrases[phrase_key(target.text)] ** _STOCK_PHRASE_POWER
        commonness *= openings[tuple(words(target.text)[:3])] ** _STOCK_OPENING_POWER
        return target._replace(weight=target.weight / commonness)

    return [(dialogue, list(map(flatten, targets))) for dialogue, targets in examples]


def _thinned(examples: list[Example]) -> list[Example]:
    weights = [target.weight for _, targets in examples for target in targets]
    mean = sum(weights) / max(1, len(weights))
    thinned = []
    for dialogue, targets in examples:
        rng = random.Random(dialogue.seed(0))
        kept = [
            target._replace(weight=min(max(target.weight / mean, _LIGHTEST), _HEAVIEST))
            for target in targets
            if rng.random() * _LIGHTEST < target.weight / mean
        ]
        if kept:
            thinned.append((dialogue, kept))
    return thinned


def _name_capitaliser(labelled: Sequence[LabelledDialogue]) -> Callable[[str], str]:
    """Lower-case candidates get the capitals that their words nearly always have in the others."""
    forms = Counter(
        word
        for _, candidates in labelled
        for candidate in candidates
        if not candidate.text.islower()
        for word in _MID_SENTENCE_WORD.findall(candidate.text)
    ) + Counter(
        word
        for dialogue, _ in labelled
        for turn in dialogue.turns
        if turn.speaker == "assistant"
        for word in re.findall(r"(?<=\w )[A-Za-z]{2,}\b", turn.text)
    )
    names = {
        word.lower(): word
        for word, n in sorted(forms.items(), key=lambda item: item[1])
        if n > 9 * forms[word.lower()]
    }
    return lambda text: re.sub(r"\b[a-z]{2,}\b", lambda word: names.get(word[0], word[0]), text)
