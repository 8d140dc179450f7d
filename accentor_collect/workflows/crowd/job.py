"""What differs between labelling and comparing. Seats, joining and stages are shared."""

import random
from typing import Any, NamedTuple, Protocol

from accentor_collect.store.database import Connection, Record

LONGEST_NOTE = 300


class Answer(NamedTuple):
    choices: list[str]
    notes: list[str]  # suggested wordings, one for each choice, or the one reason for a vote


class Job(Protocol):
    tries: int  # at the qualification
    pass_share: float  # of its answers
    offered_again: bool  # whether someone who let a task lapse may be given it once more

    def lay_out(self, connection: Connection, task: Record, chance: random.Random) -> list[Any]:
        """Fix what one annotator will see of a task."""

    def screen(self, connection: Connection, task: Record, layout: list[Any]) -> dict[str, Any]:
        """All that the browser is told."""

    def validate(self, task: Record, layout: list[Any], answer: Answer) -> None:
        """Raise InputError unless the answer is whole and fits the layout."""

    def count(self, task: Record, layout: list[Any], answer: Answer) -> tuple[int, int]:
        """The choices that are `good` or `left`, and those that are known to be correct."""

    def record(
        self, connection: Connection, task: Record, assignment: Record, answer: Answer
    ) -> None:
        """Act on a stored answer to a work task."""
