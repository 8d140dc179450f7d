"""Annotated dialogues from the database, and the predictions made on them."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NotRequired

from typing_extensions import TypedDict

from accentor_collect.errors import InputError
from accentor_collect.formats.files import read_json_lines
from accentor_collect.formats.layout import FieldError, check
from accentor_collect.store.database import Connection
from accentor_collect.store.dataset import batches
from accentor_collect.store.reading import labelled_dialogues
from accentor_collect.store.sources import Identity, stored_dialogues
from accentor_collect.systems.annotations import annotate
from accentor_collect.systems.records import TaskDialogue

EVALUATION_SPLITS = ("test", "dev", "val", "valid", "validation")


class PredictedTurn(TypedDict):
    response: str
    state: NotRequired[dict[str, dict[str, str | int | None]]]
    active_domains: NotRequired[list[str]]


class NumberedTurn(PredictedTurn):
    turn: int
    intents: NotRequired[dict[str, str]]
    actions: NotRequired[list[str]]


class Prediction(TypedDict):
    corpus: str
    split: str
    dialogue_id: str
    seen_services: NotRequired[list[str]]
    turns: list[NumberedTurn]


def task_dialogues(connection: Connection, chosen: Collection[Identity]) -> list[TaskDialogue]:
    """With the labels that people gave."""
    labels = {
        item.dialogue.identity: item.candidates
        for corpus, split in {(each.corpus, each.split) for each in chosen}
        for item in labelled_dialogues(connection, corpus, split)
    }
    return [
        annotate(dialogue, layout, raw, labels.get(dialogue.identity, ()))
        for pks in batches([each.pk for each in chosen])
        for _, dialogue, layout, raw in stored_dialogues(connection, pks=pks)
    ]


def read_predictions(path: Path) -> Iterator[Prediction]:
    """The JSON Lines that `predict` writes."""
    known = set()
    for number, row in read_json_lines(path):
        checked(Prediction, row, f"{path}, line {number}")
        identity = row["corpus"], row["split"], row["dialogue_id"]
        if identity in known:
            raise InputError(f"{path}, line {number}: dialogue {identity[2]} is predicted twice.")
        known.add(identity)
        yield row
    if not known:
        raise InputError(
            f"{path} holds no predictions. Write some with `accentor-collect predict`."
        )


def checked(shape: Any, value: Any, place: str) -> Any:
    try:
        check(shape, value)
    except FieldError as error:
        raise InputError(f"{place}, {error}.") from error
    return value


def some_of(names: Collection[str]) -> str:
    """A count and a few examples, for a message."""
    return f"{len(names):,} ({', '.join(list(names)[:3])}{', ...' * (len(names) > 3)})"
