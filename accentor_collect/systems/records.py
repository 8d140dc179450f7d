"""The annotations that a dialogue model learns from, and the replies that it gives."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from accentor_collect.domain import Dialogue, LabelledCandidate, Position

Kind = Literal["simpletod", "simpletod+", "soloist", "arranger", "rewriter"]
State = dict[str, dict[str, str]]  # domain, slot, value
Facts = dict[str, list[str]]  # the values for each placeholder, in order of use

BUILT_ON_SIMPLETOD = ("arranger", "rewriter")
PLACEHOLDER = re.compile(r"\[(\w+)\]")


class Act(NamedTuple):
    domain: str
    act: str
    slot: str  # "" when the act takes none

    def __str__(self) -> str:
        return " ".join(self).strip()


CHITCHAT = Act("", "chitchat", "")


class Line(NamedTuple):
    """Chit-chat, and the place that it was written for."""

    turn: int
    position: Position
    text: str


Suggest = Callable[[Dialogue, Sequence[int], int], list[Line]]  # for those turns, with a seed


class Frame(NamedTuple):
    """What the user wants of one service."""

    service: str
    domain: str
    intent: str  # "" where the corpus has none
    slots: dict[str, list[str]]  # every accepted spelling


@dataclass(frozen=True)
class Reply:
    turn: int
    state: State = field(default_factory=dict)
    intents: dict[str, str] = field(default_factory=dict)  # by domain
    actions: list[Act] = field(default_factory=list)
    response: str = ""  # delexicalised
    text: str = ""  # with its slots filled in
    active_domains: list[str] = field(default_factory=list)

    def with_chitchat(self, position: Position, line: str) -> "Reply":
        order = 1 if position == "beginning" else -1
        return replace(
            self,
            actions=[CHITCHAT, *self.actions] if order == 1 else [*self.actions, CHITCHAT],
            response=" ".join([line, self.response][::order]).strip(),
            text=" ".join([line, self.text][::order]).strip(),
        )


@dataclass(frozen=True)
class TaskTurn:
    """An assistant's turn, with the state that the user's words before it led to."""

    gold: Reply
    frames: list[Frame] = field(default_factory=list)
    facts: Facts = field(default_factory=dict)  # what the original assistant said or looked up
    results: list[tuple[str, dict[str, str]]] = field(default_factory=list)  # domain and row
    candidates: list[LabelledCandidate] = field(default_factory=list)

    def augmented(self) -> list[Reply]:
        """The reply with each of its good candidates."""
        good = [each for each in self.candidates if each.label == "good"]
        return [self.gold.with_chitchat(each.position, each.text) for each in good]


class TaskDialogue(NamedTuple):
    dialogue: Dialogue
    turns: list[TaskTurn]

    @property
    def services(self) -> set[str]:
        """Empty where the corpus has no belief states."""
        return {frame.service for turn in self.turns for frame in turn.frames}


def slot_key(name: str) -> str:
    """`Entrance fee` is `entrance_fee`."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


def fill(response: str, facts: Mapping[str, Sequence[str]]) -> str:
    """A repeated placeholder takes its slot's next value. One with no value stays as it is."""
    used: Counter[str] = Counter()

    def value(placeholder: re.Match[str]) -> str:
        slot = placeholder[1]
        values = facts.get(slot) or [placeholder[0]]
        used[slot] += 1
        return values[(used[slot] - 1) % len(values)]

    return PLACEHOLDER.sub(value, response)
