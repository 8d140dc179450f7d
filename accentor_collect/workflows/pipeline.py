"""A recipe's local models, loaded: a dialogue goes in, its judged candidates come out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from accentor_collect.domain import POSITIONS, Candidate, Dialogue, derive_seed
from accentor_collect.filters.frequency import PhraseCounts
from accentor_collect.filters.selection import select
from accentor_collect.filters.stack import FilterStack, Judged
from accentor_collect.generators.base import BUILT_IN, Generator, Place, Proposal, candidate_texts
from accentor_collect.generators.endpoint import EndpointGenerator
from accentor_collect.recipe import Recipe, plugin_class
from accentor_collect.text import phrase_key

_TOP_UP_PLACES = 8
_TOP_UP_REPEATS = 2


def build_generators(recipe: Recipe, *, endpoints: bool) -> dict[str, Any]:
    """The recipe's endpoint generators, or its local ones, by a name unique to each."""
    checked = [(plugin, *plugin_class(plugin, BUILT_IN)) for plugin in recipe.generators]
    built, names = {}, []
    for plugin, generator_class, options in checked:
        name = plugin.name or plugin.type
        names.append(name)
        if issubclass(generator_class, EndpointGenerator) == endpoints:
            unique = name if names.count(name) == 1 else f"{name}-{names.count(name)}"
            built[unique] = generator_class(options)
    return built


def as_candidates(
    proposals: Iterable[Proposal], generator: str, revision: str, seed: int
) -> list[Candidate]:
    return [
        Candidate(turn, position, text, generator, revision, seed)
        for turn, position, raw in proposals
        for text in candidate_texts(raw)
    ]


class Pipeline:
    """It knows nothing of the database or of other dialogues, so it can run on any worker."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.generators: dict[str, Generator] = build_generators(recipe, endpoints=False)
        self.filters = FilterStack(recipe.filters)

    def revisions(self) -> dict[str, str]:
        generators = {name: generator.revision for name, generator in self.generators.items()}
        return generators | self.filters.revisions

    def run(
        self,
        dialogue: Dialogue,
        run_seed: int,
        given: Sequence[Candidate] = (),
        turns: Sequence[int] | None = None,
    ) -> Judged:
        """Propose for `turns` (default: all the assistant's), and judge those and `given` ones."""
        turns = list(dialogue.exchanges()) if turns is None else turns
        places = [Place(turn, position) for turn in turns for position in POSITIONS]
        # A vector's last digits depend on its batch, and a result must not depend on earlier work.
        self.filters.embedder.forget()
        seen: set[tuple[int, str, str]] = set()
        candidates: list[Candidate] = []
        for attempt in range(1 + self.recipe.top_up.rounds):
            proposed = [] if attempt else list(given)
            for name, generator in self.generators.items():
                seed = derive_seed(dialogue.seed(run_seed), name, attempt)
                proposals = generator.propose(dialogue, places, seed) if places else []
                proposed += as_candidates(proposals, name, generator.revision, seed)
            judged = self.filters.judge(dialogue, _unseen(proposed, seen), candidates)
            candidates = judged.candidates
            places = self._top_up_places(judged, turns)
            if not places or not self.generators:
                break
        return judged

    def run_all(
        self, jobs: Iterable[tuple[Dialogue, list[Candidate]]], seed: int
    ) -> Iterator[Judged]:
        return (self.run(dialogue, seed, given) for dialogue, given in jobs)

    def _top_up_places(self, judged: Judged, turns: Sequence[int]) -> list[Place]:
        """Where to sample again: nowhere once there are enough good ones, else the best places."""
        options, bar = self.recipe.selection, self.recipe.top_up.good_above
        chosen = select(judged, self.recipe, PhraseCounts(1))
        good = [c.turn for c in chosen if c.explored or (c.p_good or 0) >= bar]
        if options.scope == "dialogue" and len(good) >= options.top_k:
            return []
        room = options.top_k if options.scope == "turn" else min(options.top_k, options.per_turn)
        scores: dict[Place, list[float]] = {
            Place(turn, position): []
            for turn in turns
            if good.count(turn) < room
            for position in POSITIONS
        }
        for candidate in judged.candidates:
            scores.get(Place(candidate.turn, candidate.position), []).append(candidate.p_good or 0)
        best = sorted(scores, key=lambda place: -sum(sorted(scores[place])[-3:]))
        return sorted(best[:_TOP_UP_PLACES] * _TOP_UP_REPEATS)


def _unseen(candidates: Iterable[Candidate], seen: set[tuple[int, str, str]]) -> list[Candidate]:
    fresh = []
    for candidate in candidates:
        key = (candidate.turn, candidate.position, phrase_key(candidate.text))
        if key not in seen:
            seen.add(key)
            fresh.append(candidate)
    return sorted(fresh, key=lambda candidate: candidate.turn)
