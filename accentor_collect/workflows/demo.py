"""`demo`: the main job on the bundled sample, and a preview of what it selected."""

from collections.abc import Iterator

from accentor_collect.domain import Candidate, Dialogue
from accentor_collect.errors import InputError
from accentor_collect.recipe import load_recipe
from accentor_collect.resources import bundled
from accentor_collect.store import generation
from accentor_collect.store.database import Database
from accentor_collect.store.reading import corpus_names, dialogues_by_pk
from accentor_collect.workflows.generating import Tally, generate
from accentor_collect.workflows.importing import import_paths

_FOLDERS = {"sample-sgd": "sgd", "sample-multiwoz": "multiwoz"}


def generate_for_sample(database: Database) -> tuple[Tally, list[int]]:
    """The tally, and the first dialogue of each sample corpus."""
    with database.read() as connection:
        if corpus_names(connection) - set(_FOLDERS):
            raise InputError(
                f"{database.name} holds other dialogues, and the sample must not mix with them. "
                "Give the demo a --db of its own."
            )
    firsts = [
        import_paths(database, [bundled("sample_data") / folder], corpus=corpus).dialogue_pks[0]
        for corpus, folder in _FOLDERS.items()
    ]
    return generate(database, load_recipe()), firsts


def selections(database: Database, pks: list[int]) -> Iterator[tuple[Dialogue, list[Candidate]]]:
    with database.read() as connection:
        for pk, dialogue in dialogues_by_pk(connection, pks).items():
            yield dialogue, [c for c in generation.stored_candidates(connection, pk) if c.rank]
