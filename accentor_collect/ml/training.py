"""The one training loop: seeded order, warm-up and decay, checkpoints, the best weights kept."""

import math
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch

from accentor_collect.domain import derive_seed
from accentor_collect.errors import InputError, ModelError
from accentor_collect.ml.devices import number_format
from accentor_collect.progress import progress, say

Example = TypeVar("Example")

_CHECKPOINT_SECONDS = 60
_WARM_UP_SHARE = 0.04


@dataclass(frozen=True)
class Schedule:
    epochs: float
    learning_rate: float
    batch_size: int = 8  # examples for each update
    evaluations: int = 4
    seed: int = 0


def forward_tokens(device: torch.device) -> int:
    """Tokens in one forward pass. A CPU gains nothing from padding trees into a batch."""
    return 512 if device.type == "cpu" else 8192


def mixed_precision(device: torch.device) -> torch.autocast:
    in_bfloat16 = number_format("auto", device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16)


def fit(
    model: torch.nn.Module,
    examples: Sequence[Example],
    losses: Callable[[list[Example], random.Random], Iterable[torch.Tensor]],
    held_out_loss: Callable[[], float],
    schedule: Schedule,
    checkpoint: Path,
    fingerprint: str,
) -> None:
    """Train the unfrozen parameters, and leave them at their lowest `held_out_loss`.

    `losses` yields one summed loss for each forward pass of a batch. An existing checkpoint is
    resumed if its `fingerprint`, which stands for the data and the starting model, is the same.
    The caller deletes the checkpoint once it has saved the result.
    """
    parameters = {name: value for name, value in model.named_parameters() if value.requires_grad}
    device = next(iter(parameters.values())).device
    optimizer = torch.optim.AdamW(parameters.values(), betas=(0.9, 0.98), fused=True)
    order = _order(len(examples), schedule)
    steps = math.ceil(len(order) / schedule.batch_size)
    evaluate_at = {
        math.ceil(steps * (n + 1) / schedule.evaluations) for n in range(schedule.evaluations)
    }
    run = f"{fingerprint} {schedule}"
    state: dict[str, Any] = {"run": run, "step": 0, "best_loss": math.inf, "best": {}}
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device)
        if state["run"] != run:
            raise InputError(
                f"{checkpoint} is from a run with other data or settings. Repeat that run to "
                "finish it, or delete the file to start again."
            )
        model.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        say(f"Resuming at step {state['step']} of {steps}.")

    saved = time.monotonic()
    with progress("Training", steps, state["step"]) as advance:
        for step in range(state["step"] + 1, steps + 1):
            indices = order[(step - 1) * schedule.batch_size : step * schedule.batch_size]
            batch = [examples[index] for index in indices]
            with mixed_precision(device):
                for loss in losses(batch, random.Random(derive_seed(schedule.seed, step))):
                    with torch.autocast(device.type, enabled=False):
                        (loss / schedule.batch_size).backward()
            torch.nn.utils.clip_grad_norm_(parameters.values(), 1.0)
            optimizer.param_groups[0]["lr"] = schedule.learning_rate * _rate(step, steps)
            optimizer.step()
            optimizer.zero_grad()
            if step in evaluate_at:
                with torch.no_grad(), mixed_precision(device):
                    held_out = held_out_loss()
                say(f"Step {step}: held-out loss {held_out:.4f}")
                if held_out < state["best_loss"]:
                    best = {name: value.detach().clone() for name, value in parameters.items()}
                    state.update(best_loss=held_out, best=best)
            if step in evaluate_at or time.monotonic() - saved > _CHECKPOINT_SECONDS:
                state.update(step=step, weights=parameters, optimizer=optimizer.state_dict())
                _save(state, checkpoint)
                saved = time.monotonic()
            advance(1)
    if not state["best"]:
        checkpoint.unlink()
        raise ModelError("Training diverged: the loss is not a number. Lower --learning-rate.")
    model.load_state_dict(state["best"], strict=False)


def _order(count: int, schedule: Schedule) -> list[int]:
    shuffler = random.Random(schedule.seed)
    order: list[int] = []
    for _ in range(math.ceil(schedule.epochs)):
        order += shuffler.sample(range(count), count)
    return order[: math.ceil(count * schedule.epochs)]


def _rate(step: int, steps: int) -> float:
    """A linear warm-up, a plateau, and a linear decay over the last two thirds."""
    return min(1.0, step / (steps * _WARM_UP_SHARE), 1.5 * (steps - step + 1) / steps)


def _save(state: dict[str, Any], checkpoint: Path) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    partial = checkpoint.with_suffix(".partial")
    with partial.open("wb") as file:
        torch.save(state, file)
    partial.replace(checkpoint)
