"""The plain records that every layer shares."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from accentor_collect.text import is_goodbye_turn

Speaker = Literal["user", "assistant"]
Position = Literal["beginning", "end"]
Label = Literal["good", "bad"]
Precision = Literal["auto", "float32", "bfloat16"]

POSITIONS: tuple[Position, ...] = get_args(Position)
JUSTIFICATIONS: dict[Label, tuple[str, ...]] = {
    "good": ("social", "useful", "social & useful", "good - other reason"),
    "bad": ("inappropriate", "misleading", "inappropriate & misleading", "bad - other reason"),
}


class Turn(NamedTuple):
    """Something that user and assistant said to each other."""

    number: int  # index among all turns of the source dialogue, from 0
    speaker: Speaker
    text: str
    domain: str | None = None  # such as "hotels", where the corpus says


class Exchange(NamedTuple):
    """An assistant's response and the utterances before it."""

    history: tuple[str, ...]
    response: str


@dataclass(frozen=True, slots=True)
class Dialogue:
    """Spoken turns only: no prompts, tool traffic or metadata. Speakers need not alternate."""

    corpus: str
    split: str  # "" when there is none
    dialogue_id: str
    turns: tuple[Turn, ...]

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.corpus, self.split, self.dialogue_id

    def exchanges(self) -> dict[int, Exchange]:
        """The exchange of each assistant turn, by turn number."""
        texts = tuple(turn.text for turn in self.turns)
        return {
            turn.number: Exchange(texts[:index], turn.text)
            for index, turn in enumerate(self.turns)
            if turn.speaker == "assistant"
        }

    def up_to(self, number: int) -> tuple[Turn, ...]:
        """The turns up to and including that one."""
        return tuple(turn for turn in self.turns if turn.number <= number)

    def goodbye_turns(self) -> set[int]:
        """The numbers of the assistant turns that only close the conversation."""
        spoken = [turn for turn in self.turns if turn.speaker == "assistant"]
        return {t.number for t in spoken if is_goodbye_turn(t.text, is_last=t is self.turns[-1])}

    def seed(self, run_seed: int) -> int:
        return derive_seed(run_seed, *self.identity)


class Addition(NamedTuple):
    """A line of chit-chat in its context: what rules and classifier judge."""

    exchange: Exchange
    position: Position
    text: str


class LabelledCandidate(NamedTuple):
    turn: int
    position: Position
    text: str
    label: Label
    justification: str


class LabelledDialogue(NamedTuple):
    dialogue: Dialogue
    candidates: list[LabelledCandidate]

    def additions(self) -> tuple[list[Addition], list[bool]]:
        """The candidates on assistant turns, and whether each is good."""
        exchanges = self.dialogue.exchanges()
        placed = [c for c in self.candidates if c.turn in exchanges]
        additions = [Addition(exchanges[c.turn], c.position, c.text) for c in placed]
        return additions, [c.label == "good" for c in placed]


@dataclass(slots=True)
class Candidate:
    """Generated chit-chat on its way through the filters."""

    turn: int
    position: Position
    text: str
    generator: str
    revision: str | None = None  # of the model
    seed: int | None = None
    rejected_by: str | None = None  # a rule's name
    p_good: float | None = None
    signals: dict[str, float] = field(default_factory=dict)
    score: float | None = None
    rank: int | None = None  # from 1 within the dialogue; None when not selected
    passed_over: str | None = None  # why selection left out a candidate that no rule rejected
    explored: bool = False  # drawn from below the cut
    id: int | None = None  # set once stored


def derive_seed(*parts: object) -> int:
    """A 31-bit seed that is the same in every process."""
    digest = hashlib.sha256(ascii(parts).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1
