"""Reading dialogues and their final labels as plain records."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, select

from accentor_collect.domain import Dialogue, LabelledCandidate, LabelledDialogue, Turn
from accentor_collect.store.tables import candidates, dialogues, labels


def as_dialogue(row: Row[Any]) -> Dialogue:
    turns = tuple(Turn(*turn) for turn in json.loads(row.turns))
    return Dialogue(row.corpus, row.split, row.dialogue_id, turns)


def dialogues_by_pk(connection: Connection, pks: Collection[int]) -> dict[int, Dialogue]:
    """For up to a few thousand keys at a time."""
    rows = connection.execute(select(dialogues).where(dialogues.c.id.in_(pks)))
    return {row.id: as_dialogue(row) for row in rows}


def corpus_names(connection: Connection) -> set[str]:
    return set(connection.scalars(select(dialogues.c.corpus).distinct()))


def labelled_dialogues(
    connection: Connection, corpus: str | None = None, split: str | None = None
) -> list[LabelledDialogue]:
    """Dialogues with the labels that people gave, in order of import."""
    scope = [
        column == value
        for column, value in ((dialogues.c.corpus, corpus), (dialogues.c.split, split))
        if value is not None
    ]
    query = (
        select(
            *candidates.c["dialogue_pk", "turn", "position", "text"],
            *labels.c["label", "justification"],
        )
        .select_from(labels.join(candidates).join(dialogues))
        .where(labels.c.labelled_by == "human", *scope)
        .order_by(candidates.c.id)
    )
    found = defaultdict(list)
    for pk, *fields in connection.execute(query):
        found[pk].append(LabelledCandidate(*fields))
    rows = connection.execute(select(dialogues).where(*scope).order_by(dialogues.c.id))
    return [LabelledDialogue(as_dialogue(row), found[row.id]) for row in rows if row.id in found]
