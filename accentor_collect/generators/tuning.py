"""Teaching a causal model to write good chit-chat."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from accentor_collect.domain import Dialogue, Position
from accentor_collect.errors import ModelError
from accentor_collect.generators.prompts import TUNED_MARK, tuned_prompt
from accentor_collect.ml.causal import CausalModel, Lesson
from accentor_collect.ml.loading import save_adapter
from accentor_collect.ml.training import Schedule, fit, mixed_precision

_LINE_TOKENS = 48


class Target(NamedTuple):
    turn: int
    position: Position
    text: str
    weight: float


Example = tuple[Dialogue, list[Target]]


def tune(
    model: CausalModel,
    training: Sequence[Example],
    held_out: Sequence[Example],
    schedule: Schedule,
    checkpoint: Path,
    fingerprint: str,
) -> None:
    if not model.takes_trees:
        raise ModelError("This architecture cannot be tuned here. Use a GPT-2 or Llama-type model.")

    def losses(batch: list[Example], _rng: random.Random) -> Iterator[torch.Tensor]:
        return model.losses([_lessons(model, example) for example in batch])

    fit(
        model.model,
        training,
        losses,
        lambda: mean_loss(model, held_out),
        schedule,
        checkpoint,
        fingerprint,
    )


def mean_loss(model: CausalModel, examples: Sequence[Example]) -> float:
    """Weighted cross-entropy for each token of chit-chat."""
    groups = [_lessons(model, example) for example in examples]
    tokens = sum(len(path[-1]) * weights[-1] for group in groups for path, weights in group)
    with torch.no_grad(), mixed_precision(model.device):
        return sum(map(float, model.losses(groups))) / tokens


def save(model: CausalModel, folder: Path) -> None:
    save_adapter(model.model, folder)
    (folder / TUNED_MARK).write_text('{"prompt": 1}\n')


def _lessons(model: CausalModel, example: Example) -> list[Lesson]:
    dialogue, targets = example
    lessons = []
    for target in targets:
        prompt = tuned_prompt(model, dialogue.up_to(target.turn), target.position)
        line = model.tokens(" " + target.text)[:_LINE_TOKENS] + model.tokens("\n")
        lessons.append(Lesson([*prompt, line], [0.0] * len(prompt) + [target.weight]))
    return lessons
