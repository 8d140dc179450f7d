"""What a generator is, and how its raw output becomes candidates."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from pydantic import Field

from accentor_collect.domain import Dialogue, Position, Precision
from accentor_collect.recipe import Options
from accentor_collect.text import repair, sentences

BUILT_IN = {
    "causal": "accentor_collect.generators.causal:CausalGenerator",
    "blenderbot": "accentor_collect.generators.blenderbot:BlenderBotGenerator",
    "openai": "accentor_collect.generators.endpoint:EndpointGenerator",
}


class Place(NamedTuple):
    turn: int
    position: Position


class Proposal(NamedTuple):
    turn: int
    position: Position
    text: str


class Generator(Protocol):
    """Built as `Class(options)`, where `Class.Options` is its subclass of `recipe.Options`."""

    revision: str

    def propose(self, dialogue: Dialogue, places: Sequence[Place], seed: int) -> list[Proposal]:
        """Raw text for the places. A place that is listed twice wants twice the samples."""


class SamplingOptions(Options):
    samples: int = Field(6, ge=1, le=256)  # for each turn and position
    max_new_tokens: int = Field(24, ge=2, le=128)
    temperature: float = Field(0.9, gt=0)
    top_k: int = Field(40, ge=1)
    top_p: float = Field(0.95, gt=0, le=1)
    precision: Precision = "auto"


def whole_sentences(text: str) -> str:
    """Text that was cut off, less its unfinished last sentence."""
    parts = sentences(repair(text))
    return " ".join(parts if text.rstrip().endswith((".", "!", "?")) else parts[:-1])


def candidate_texts(raw: str) -> Iterator[str]:
    """The repaired output and, if it has several sentences, each by itself."""
    if text := repair(raw):
        yield text
        if len(parts := sentences(text)) > 1:
            yield from parts
