"""The labelling task: a dialogue, and a judgement of each of its candidates."""

import random
import re
from collections.abc import Iterable
from typing import Any

from accentor_collect.domain import Turn
from accentor_collect.errors import InputError
from accentor_collect.stats.aggregation import LABEL_OF
from accentor_collect.store.crowd import labels, tasks
from accentor_collect.store.database import Connection, Record
from accentor_collect.text import repair
from accentor_collect.workflows.crowd.job import Answer
from accentor_collect.workflows.crowd.settling import settle

_TOKENISED = re.compile(r"\w [.,?!]$")


def readable(turns: Iterable[Turn]) -> list[dict[str, Any]]:
    """Turns as the pages show them: as they were written, unless the dialogue is tokenised."""
    turns = list(turns)
    tokenised = 2 * sum(bool(_TOKENISED.search(turn.text[-8:].rstrip())) for turn in turns) > len(
        turns
    )
    return [
        {"number": t.number, "speaker": t.speaker, "text": repair(t.text) if tokenised else t.text}
        for t in turns
    ]


class Labelling:
    """A layout lists candidates' ids or, for a check, indices into the task's own content."""

    tries = 2
    pass_share = 0.75
    offered_again = True

    def lay_out(self, connection: Connection, task: Record, chance: random.Random) -> list[Any]:
        if task.content:
            return list(range(len(task.content["candidates"])))
        return [c.id for c in labels.candidates_of(connection, task.id) if c.wanted]

    def screen(self, connection: Connection, task: Record, layout: list[Any]) -> dict[str, Any]:
        if task.content:
            turns = tuple(Turn(*turn) for turn in task.content["turns"])
            candidates = task.content["candidates"]
        else:
            turns = labels.dialogue(connection, task.dialogue_pk).turns
            stored = labels.candidates_of(connection, task.id)
            candidates = [c._mapping for c in stored if c.id in layout]
        feedback = ("label", "why") if task.kind == "practice" else ()
        shown = [
            {
                **{name: c[name] for name in ("turn", "position", *feedback)},
                "text": repair(c["text"]),
            }
            for c in candidates
        ]
        return {"turns": readable(turns), "candidates": shown}

    def validate(self, task: Record, layout: list[Any], answer: Answer) -> None:
        if not len(answer.choices) == len(answer.notes) == len(layout):
            raise InputError(f"This dialogue needs exactly {len(layout)} labels.")
        if not LABEL_OF.keys() >= set(answer.choices):
            raise InputError(f"A label must be one of: {', '.join(LABEL_OF)}.")

    def count(self, task: Record, layout: list[Any], answer: Answer) -> tuple[int, int]:
        given = [LABEL_OF[choice] for choice in answer.choices]
        known = [c["label"] for c in task.content["candidates"]] if task.content else []
        return given.count("good"), sum(a == b for a, b in zip(given, known, strict=False))

    def record(
        self, connection: Connection, task: Record, assignment: Record, answer: Answer
    ) -> None:
        settle(connection, task)
        suggested = []
        for candidate_id, wording in zip(assignment.layout, answer.notes, strict=True):
            original = labels.candidate(connection, candidate_id) if wording else None
            if original and wording != repair(original.text):
                suggested.append(labels.add_suggestion(connection, original, wording))
        if new_ids := [new_id for new_id in suggested if new_id]:
            inherited = {name: task._mapping[name] for name in ("study_id", "opinions", "adaptive")}
            group = (task.dialogue_pk, new_ids)
            tasks.add_suggestions(connection, group, assignment.annotator_id, **inherited)
