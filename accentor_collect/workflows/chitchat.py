"""Adding chit-chat to a live bot's responses."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from accentor_collect.domain import Candidate, Dialogue, Turn
from accentor_collect.errors import InputError
from accentor_collect.filters.frequency import PhraseCounts
from accentor_collect.filters.selection import select
from accentor_collect.formats.chat import Chat
from accentor_collect.formats.layout import FieldError
from accentor_collect.recipe import load_recipe
from accentor_collect.text import gist, repair, sentences
from accentor_collect.workflows.pipeline import Pipeline

History = Sequence[str | Mapping[str, Any]]

_SUGGESTIONS = 3


class ChitChat:
    """Loads a recipe's local models once. Use an instance from one thread at a time."""

    def __init__(
        self,
        rate: float = 0.25,
        *,
        seed: int = 0,
        min_p_good: float = 0.6,
        pipeline: str | Path = "default",
    ) -> None:
        if not 0 <= rate <= 1:
            raise InputError(f"rate is a share of the responses, from 0 to 1, not {rate}.")
        recipe = load_recipe(pipeline).changed(
            selection={"top_k": _SUGGESTIONS, "scope": "turn", "explore": 0.0},
            filters={"classifier": {"min_p_good": min_p_good}},
            top_up={"rounds": 0},
        )
        self._pipeline = Pipeline(recipe)
        if not self._pipeline.generators:
            raise InputError(f"ChitChat runs local generators, and {pipeline} has none.")
        self.rate = rate
        self._rng = random.Random(seed)
        self._counts = PhraseCounts(recipe.filters.frequency.horizon)
        self._owed = 0.0

    def add(self, history: History, response: str) -> str:
        """The response, with chit-chat on about `rate` of the calls.

        When nothing good enough fits a response, a later one makes up for it.
        """
        turns = _turns(history)
        self._owed = min(1.0, self._owed + self.rate)
        if self._rng.random() >= self._owed or not (found := self._lines(turns, response)):
            return response
        self._owed -= 1
        best = found[0]
        self._counts.add_dialogue([best.text])
        if best.position == "beginning":
            return f"{best.text} {response.lstrip()}"
        stop = "." if response.rstrip()[-1].isalnum() else ""
        return f"{response.rstrip()}{stop} {best.text}"

    def suggest(self, history: History, response: str) -> list[Candidate]:
        """Up to three lines for this response, best first, none of which was said before."""
        return self._lines(_turns(history), response)

    def _lines(self, turns: list[Turn], response: str) -> list[Candidate]:
        if not response.strip():
            return []
        number = turns[-1].number + 1 if turns else 0
        dialogue = Dialogue("", "", "", (*turns, Turn(number, "assistant", response)))
        judged = self._pipeline.run(dialogue, self._rng.getrandbits(31), turns=[number])
        said = {gist(line) for turn in turns for line in sentences(repair(turn.text))}
        chosen = select(judged, self._pipeline.recipe, self._counts)
        return [line for line in chosen if said.isdisjoint(map(gist, sentences(line.text)))]


def _turns(history: History) -> list[Turn]:
    """Plain strings alternate, and the user spoke last. Messages are read like a chat log's."""
    if isinstance(history, str):
        raise InputError("history is a list of the earlier utterances, not one string.")
    messages = [
        {"role": "user" if (len(history) - number) % 2 else "assistant", "content": item}
        if isinstance(item, str)
        else item
        for number, item in enumerate(history)
    ]
    try:
        return Chat().spoken_turns({"messages": messages})
    except FieldError as error:
        raise InputError(f"history: {error}") from error
