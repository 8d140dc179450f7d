"""Choosing a dialogue's best candidates, one at a time, trading quality against variety."""

from __future__ import annotations

import math
import random
from typing import TYPE_CHECKING

import numpy as np

from accentor_collect.domain import Candidate
from accentor_collect.filters.frequency import PhraseCounts
from accentor_collect.recipe import Recipe
from accentor_collect.text import gist, repair

if TYPE_CHECKING:
    from accentor_collect.filters.stack import Judged


def select(judged: Judged, recipe: Recipe, counts: PhraseCounts) -> list[Candidate]:
    """Set every candidate's rank, score and remaining signals. Return the chosen, best first."""
    for candidate in judged.candidates:
        candidate.rank = candidate.score = candidate.passed_over = None
        candidate.explored = False
    passed = [candidate for candidate in judged.candidates if not candidate.rejected_by]
    groups: dict[int, list[int]] = {}
    for index, candidate in enumerate(passed):
        candidate.signals["frequency"] = round(counts.frequency(repair(candidate.text)), 3)
        groups.setdefault(candidate.turn if recipe.selection.scope == "turn" else 0, []).append(
            index
        )
    rng, goodbyes = random.Random(judged.dialogue.seed(0)), judged.dialogue.goodbye_turns()
    return [
        chosen
        for _, group in sorted(groups.items())
        for chosen in _choose(
            [passed[i] for i in group], judged.embeddings[group], goodbyes, recipe, rng
        )
    ]


def _own_score(candidate: Candidate, recipe: Recipe) -> float:
    """The part of the score that does not depend on what else the dialogue gets."""
    filters, signals = recipe.filters, candidate.signals
    return (
        filters.classifier.weight * signals["classifier"]
        - (0 if math.isinf(filters.rules.weight) else filters.rules.weight * signals["rules"])
        - filters.frequency.weight * signals["frequency"]
        - filters.response_similarity.weight * signals["response_similarity"]
        + sum(custom.weight * signals[custom.name or custom.type] for custom in filters.custom)
    )


def _choose(
    pool: list[Candidate],
    embeddings: np.ndarray,
    goodbyes: set[int],
    recipe: Recipe,
    rng: random.Random,
) -> list[Candidate]:
    options, similarity = recipe.selection, recipe.filters.candidate_similarity
    per_turn = options.per_turn if options.scope == "dialogue" else options.top_k
    turns = np.array([candidate.turn for candidate in pool])
    gists = [gist(repair(candidate.text)) for candidate in pool]
    own = np.array([_own_score(candidate, recipe) for candidate in pool])
    own -= options.goodbye_penalty * np.isin(turns, list(goodbyes))
    weak = np.array([c.signals["classifier"] < recipe.filters.classifier.min_p_good for c in pool])
    nearest, on_turn = np.zeros(len(pool)), np.zeros(len(pool))
    duplicate = np.zeros(len(pool), dtype=bool)

    def scores() -> np.ndarray:
        return own - similarity.weight * nearest - options.crowding_penalty * on_turn

    def record(index: int, score: float) -> None:
        pool[index].score = round(float(score), 4)
        pool[index].signals["candidate_similarity"] = round(float(nearest[index]), 3)

    chosen: list[Candidate] = []
    on_merit = sum(rng.random() >= options.explore for _ in range(options.top_k))
    while len(chosen) < options.top_k:
        exploring = len(chosen) >= on_merit
        free = np.flatnonzero(~duplicate & (on_turn < per_turn) & (exploring | ~weak))
        if not len(free):
            break
        now = scores()
        pick = int(rng.choice(free) if exploring else free[now[free].argmax()])
        record(pick, now[pick])
        chosen.append(pool[pick])
        pool[pick].rank, pool[pick].explored = len(chosen), exploring
        nearest = np.maximum(nearest, (embeddings * embeddings[pick]).sum(axis=1).clip(max=1))
        duplicate |= (nearest > similarity.duplicate_above) | [
            other == gists[pick] for other in gists
        ]
        on_turn += turns == turns[pick]

    reasons = np.select(
        [weak, duplicate, on_turn >= per_turn],
        ["low p_good", "duplicate", "turn is full"],
        "below the cut",
    )
    for index, score in enumerate(scores()):
        if pool[index].rank is None:
            record(index, score)
            pool[index].passed_over = str(reasons[index])
    return chosen
