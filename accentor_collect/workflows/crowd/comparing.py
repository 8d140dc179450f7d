"""The ACUTE-Eval task: two chats side by side, a choice for each question, and a reason."""

import random
from typing import Any

from accentor_collect.errors import InputError
from accentor_collect.store.database import Connection, Record
from accentor_collect.workflows.crowd.job import Answer

SIDES = ("left", "right")


def winners(layout: list[int], choices: list[str]) -> list[int]:
    """For each question, the index of the chosen chat in the task's content."""
    return [layout[SIDES.index(choice)] for choice in choices]


class Comparing:
    """A task holds its `questions`, `systems` and `chats`. A layout orders the two chats."""

    tries = 1  # a second try at a choice between two would prove nothing
    pass_share = 1.0
    offered_again = False

    def lay_out(self, connection: Connection, task: Record, chance: random.Random) -> list[Any]:
        return chance.sample([0, 1], 2)

    def screen(self, connection: Connection, task: Record, layout: list[Any]) -> dict[str, Any]:
        chats = [task.content["chats"][index] for index in layout]
        return {
            "questions": task.content["questions"],
            "chats": [[{"speaker": who, "text": text} for who, text in chat] for chat in chats],
        }

    def validate(self, task: Record, layout: list[Any], answer: Answer) -> None:
        if len(answer.choices) != len(task.content["questions"]) or set(answer.choices) - {*SIDES}:
            raise InputError("Choose left or right for each question.")
        if len(answer.notes) != 1 or not answer.notes[0]:
            raise InputError("Give a short reason for your choices.")

    def count(self, task: Record, layout: list[Any], answer: Answer) -> tuple[int, int]:
        correct = winners(layout, answer.choices).count(task.content.get("correct"))
        return answer.choices.count("left"), correct

    def record(
        self, connection: Connection, task: Record, assignment: Record, answer: Answer
    ) -> None:
        """Votes are read when a report is made."""
