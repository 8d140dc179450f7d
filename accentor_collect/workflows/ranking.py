"""`rank`: choose again from the stored candidates."""

import json

from accentor_collect.errors import InputError
from accentor_collect.filters.frequency import PhraseCounts
from accentor_collect.filters.selection import select
from accentor_collect.filters.stack import FilterStack
from accentor_collect.progress import progress
from accentor_collect.recipe import Recipe
from accentor_collect.store import generation
from accentor_collect.store.database import Database
from accentor_collect.store.reading import dialogues_by_pk
from accentor_collect.text import repair
from accentor_collect.workflows.generating import Tally

_DIALOGUES_PER_COMMIT = 16


def rank(database: Database, recipe: Recipe) -> Tally:
    """Apply the recipe's filters anew. The classifier runs only where it has not scored yet."""
    with database.read() as connection:
        scored_by = generation.rankable_dialogues(connection)
    if not scored_by:
        raise InputError("There are no candidates to rank. Run `accentor-collect generate` first.")
    filters = FilterStack(recipe.filters)
    ranker, pks = filters.revisions["classifier"], list(scored_by)
    settings = generation.Settings(recipe.model_dump_json(), 0, json.dumps(filters.revisions))
    with database.write() as connection:
        run_id = generation.start_run(connection, "rank", settings)
    counts, tally = PhraseCounts(recipe.filters.frequency.horizon), Tally(recipe.selection.top_k)
    with progress("Ranking", len(pks)) as advance:
        for start in range(0, len(pks), _DIALOGUES_PER_COMMIT):
            with database.read() as connection:
                dialogues = dialogues_by_pk(connection, pks[start : start + _DIALOGUES_PER_COMMIT])
                stored = {
                    pk: generation.stored_candidates(connection, pk) for pk in sorted(dialogues)
                }
            results = []
            for pk, everything in stored.items():
                exchanges = dialogues[pk].exchanges()
                candidates = [candidate for candidate in everything if candidate.turn in exchanges]
                before = [candidate.rank for candidate in candidates]
                if scored_by[pk] != ranker:
                    for candidate in candidates:
                        candidate.p_good = None
                chosen = select(filters.judge(dialogues[pk], candidates), recipe, counts)
                counts.add_dialogue(repair(candidate.text) for candidate in chosen)
                tally.add(candidates)
                results.append((pk, candidates, before != [c.rank for c in candidates]))
            with database.write() as connection:
                for pk, candidates, changed in results:
                    generation.store_ranking(
                        connection, pk, candidates, ranker=ranker, changed=changed
                    )
            advance(len(results))
    with database.write() as connection:
        generation.finish_run(connection, run_id)
    return tally
