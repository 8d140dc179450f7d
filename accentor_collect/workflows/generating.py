"""`generate`: propose, judge, select and store, a dialogue at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from accentor_collect.domain import Candidate, Dialogue
from accentor_collect.filters.frequency import PhraseCounts
from accentor_collect.filters.selection import select
from accentor_collect.progress import progress, say
from accentor_collect.recipe import Recipe
from accentor_collect.store import generation
from accentor_collect.store.database import Database
from accentor_collect.store.generation import Settings
from accentor_collect.store.reading import dialogues_by_pk
from accentor_collect.text import repair
from accentor_collect.workflows.cluster import cluster
from accentor_collect.workflows.endpoints import Endpoints
from accentor_collect.workflows.importing import import_paths
from accentor_collect.workflows.pipeline import Pipeline


@dataclass
class Tally:
    top_k: int
    dialogues: int = 0
    candidates: int = 0
    rejected: int = 0
    selected: int = 0
    short: int = 0  # dialogues that got fewer than top_k

    def add(self, candidates: Sequence[Candidate]) -> None:
        selected = sum(candidate.rank is not None for candidate in candidates)
        self.dialogues += 1
        self.candidates += len(candidates)
        self.rejected += sum(candidate.rejected_by is not None for candidate in candidates)
        self.selected += selected
        self.short += selected < self.top_k


def generate(
    database: Database,
    recipe: Recipe,
    paths: Sequence[Path] = (),
    *,
    limit: int | None = None,
    seed: int = 0,
    ray_address: str | None = None,
    corpus: str | None = None,
    split: str | None = None,
) -> Tally:
    """Import `paths`, and generate for their dialogues (else all) that have no selection yet.

    An interrupted run resumes, and ends as an unbroken one would.
    """
    with ExitStack() as stack:
        endpoints = Endpoints(recipe)
        say("Loading the models.")
        runner = (
            stack.enter_context(cluster(ray_address, recipe)) if ray_address else Pipeline(recipe)
        )
        revisions = runner.revisions() | {n: g.revision for n, g in endpoints.generators.items()}
        settings = Settings(recipe.model_dump_json(), seed, json.dumps(revisions))
        scope = None
        if paths:
            scope = import_paths(database, paths, corpus=corpus, split=split).dialogue_pks
        run_id, waiting = _plan(database, settings, scope, limit)

        counts = PhraseCounts(recipe.filters.frequency.horizon)
        tally = Tally(recipe.selection.top_k)
        with database.read() as connection:
            for texts in generation.selected_texts(connection):
                counts.add_dialogue(map(repair, texts))
        if endpoints.generators:
            stack.callback(lambda: say(endpoints.summary()))
        jobs = stack.enter_context(
            closing(endpoints.candidates(database, _read(database, list(waiting)), seed))
        )
        advance = stack.enter_context(progress("Generating", len(waiting)))
        for (pk, previous), judged in zip(waiting.items(), runner.run_all(jobs, seed), strict=True):
            counts.add_dialogue(chosen.text for chosen in select(judged, recipe, counts))
            with database.write() as connection:
                stored = generation.store_generated(
                    connection,
                    pk,
                    judged.candidates,
                    run_id=run_id,
                    previous_run=previous,
                    ranker=revisions["classifier"],
                )
            if stored:
                tally.add(judged.candidates)
            advance(1)
    with database.write() as connection:
        generation.finish_run(connection, run_id)
    return tally


def _plan(
    database: Database, settings: Settings, scope: Sequence[int] | None, limit: int | None
) -> tuple[int, dict[int, int | None]]:
    """The run to go on with or to start, and the dialogues that it has still to do."""
    with database.read() as connection:
        waiting = generation.waiting_dialogues(connection, settings)
        run_id, earlier = generation.unfinished_run(connection) or (None, None)
        done = set(generation.done_in_run(connection, run_id)) if run_id else set()
    if scope is not None:
        waiting = {pk: waiting[pk] for pk in scope if pk in waiting}
        done &= set(scope)
    if run_id and earlier == settings:
        say(f"Resuming an interrupted run: {len(done)} dialogues are done.")
        limit = None if limit is None else max(0, limit - len(done))
    else:
        if done:
            say(
                f"The interrupted run had another recipe, seed or model, so this is a new run. "
                f"Its {len(done)} finished dialogues keep their candidates."
            )
        with database.write() as connection:
            run_id = generation.start_run(connection, "generate", settings)
    return run_id, dict(list(waiting.items())[:limit])


def _read(database: Database, pks: Sequence[int]) -> Iterator[Dialogue]:
    for pk in pks:
        with database.read() as connection:
            dialogue = dialogues_by_pk(connection, [pk])[pk]
        yield dialogue
