"""Dialogues and disputes as the admin reads them."""

import json
from typing import Any

from accentor_collect.store.crowd import answers, browsing, people
from accentor_collect.store.database import Connection, Database, Record
from accentor_collect.store.reading import as_dialogue, dialogues_by_pk
from accentor_collect.text import repair
from accentor_collect.workflows.crowd.labelling import readable
from accentor_collect.workflows.crowd.settling import votes_by_candidate

PAGE_SIZE = 25
_TURNS_OF_CONTEXT = 4


def search(database: Database, words: str, after: int) -> list[dict[str, Any]]:
    with database.read() as connection:
        rows = browsing.search(connection, words, after, PAGE_SIZE)
    return [{**row._mapping, "turns": readable(as_dialogue(row).turns)} for row in rows]


def dialogue(database: Database, pk: int) -> dict[str, Any] | None:
    """A dialogue's turns, each with its candidates and the reason for their fate."""
    with database.read() as connection:
        found = dialogues_by_pk(connection, [pk]).get(pk)
        candidates = _explained(connection, list(browsing.candidates_of(connection, pk)))
    if found is None:
        return None
    turns = [
        turn | {"candidates": [c for c in candidates if c["turn"] == turn["number"]]}
        for turn in readable(found.turns)
    ]
    return {"dialogue": found, "turns": turns}


def disputes(database: Database, after: int, *, ties: bool) -> list[dict[str, Any]]:
    with database.read() as connection:
        rows = list(browsing.disputes(connection, after, PAGE_SIZE, ties=ties))
        dialogues = dialogues_by_pk(connection, {row.dialogue_pk for row in rows})
        candidates = _explained(connection, rows)
    for c in candidates:
        turns = readable(dialogues[c["dialogue_pk"]].turns)
        c["context"] = [turn for turn in turns if turn["number"] <= c["turn"]][-_TURNS_OF_CONTEXT:]
    return candidates


def _explained(connection: Connection, rows: list[Record]) -> list[dict[str, Any]]:
    task_ids = {row.task_id for row in rows if row.task_id}
    counted = [answer for task_id in task_ids for answer in answers.counted(connection, task_id)]
    votes = votes_by_candidate(counted)
    names = {
        key: people.annotator(connection, key).name for key in {a.annotator_id for a in counted}
    }
    return [
        {
            **row._mapping,
            "text": repair(row.text),
            "signals": json.loads(row.signals or "{}"),
            "why": _why(row),
            "in_dataset": bool(row.rank is not None or row.label or row.task_id),
            "votes": [(names[vote.annotator], vote.justification) for vote in votes[row.id]],
        }
        for row in rows
    ]


def _why(candidate: Record) -> str:
    if candidate.rank is not None:
        drawn = "Drawn from below the cut" if candidate.explored else "Chosen"
        return f"{drawn}, rank {candidate.rank}"
    if candidate.rejected_by:
        return f"Rejected by the rule “{candidate.rejected_by}”"
    if candidate.passed_over:
        return f"Passed over: {candidate.passed_over}"
    others = {"imported": "Imported", "human": "Written by an annotator"}
    return others.get(candidate.generator, "Not ranked yet")
