"""`evaluate ranker`: the classifier and the rules against people's labels."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from accentor_collect.domain import Addition, LabelledDialogue
from accentor_collect.errors import InputError
from accentor_collect.filters.classifier import Classifier
from accentor_collect.filters.negatives import Topics
from accentor_collect.filters.rules import RULES
from accentor_collect.progress import progress
from accentor_collect.stats.ranking import ranking_figures
from accentor_collect.store.database import Database
from accentor_collect.store.reading import labelled_dialogues
from accentor_collect.text import repair

_TOPIC_PAIRS = 500
_HOST_DRAWS = 20


def human_labels(
    database: Database, corpus: str | None = None, split: str | None = None
) -> list[LabelledDialogue]:
    """The dialogues in which people labelled a candidate on an assistant turn."""
    with database.read() as connection:
        found = labelled_dialogues(connection, corpus, split)
    labelled = [item for item in found if item.additions()[0]]
    if not labelled:
        where = " in that corpus and split" if corpus or split else ""
        raise InputError(
            f"There are no labels from people{where}. Collect some with `accentor-collect serve`, "
            "or import labelled data."
        )
    return labelled


def evaluate_ranker(classifier: Classifier, labelled: Sequence[LabelledDialogue]) -> dict[str, Any]:
    return {
        **classifier_figures(classifier, labelled),
        **topic_figures(classifier, labelled),
        "rules": rule_figures(labelled),
    }


def classifier_figures(
    classifier: Classifier, labelled: Sequence[LabelledDialogue]
) -> dict[str, float | None]:
    p_good, good, sizes = [], [], []
    with progress("Scoring", len(labelled)) as advance:
        for item in labelled:
            additions, labels = item.additions()
            p_good += classifier.p_good(additions)
            good += labels
            sizes.append(len(labels))
            advance(1)
    return ranking_figures(np.array(good), np.array(p_good), sizes)


def topic_figures(
    classifier: Classifier, labelled: Sequence[LabelledDialogue]
) -> dict[str, float | None]:
    """How often a good candidate that names its topic scores higher at home than elsewhere.

    Elsewhere is a place that took a good candidate, in a dialogue about other things.
    """
    hosts = defaultdict(list)
    for item in labelled:
        for addition, good in zip(*item.additions(), strict=True):
            if good:
                hosts[addition.position].append((item.dialogue, addition))
    rng, named = random.Random(0), Topics(labelled).named
    pairs: list[list[Addition]] = []
    for home, topic, domains in rng.sample(named, min(_TOPIC_PAIRS, len(named))):
        drawn = rng.choices(hosts[home.position], k=_HOST_DRAWS)
        foreign = [host for dialogue, host in drawn if Topics.is_foreign(topic, domains, dialogue)]
        pairs += [[home, host._replace(text=home.text)] for host in foreign[:1]]
    wins = 0
    with progress("Moving candidates", len(pairs)) as advance:
        for pair in pairs:
            at_home, away = classifier.p_good(pair)
            wins += at_home > away
            advance(1)
    return {"topic_pairs": len(pairs), "higher_at_home": wins / len(pairs) if pairs else None}


def rule_figures(labelled: Sequence[LabelledDialogue]) -> dict[str, dict[str, float | None]]:
    """Each rule's hits, whatever other rules say, and the share of those labelled good."""
    hits: dict[str, list[bool]] = {name: [] for name in RULES}
    for item in labelled:
        for addition, good in zip(*item.additions(), strict=True):
            repaired = addition._replace(text=repair(addition.text))
            for name, rule in RULES.items():
                if rule(repaired):
                    hits[name].append(good)
    return {
        name: {"hits": len(labels), "good_rate": sum(labels) / len(labels) if labels else None}
        for name, labels in hits.items()
    }
