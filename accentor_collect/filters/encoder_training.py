"""Training the encoder on labelled dialogues."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import logsigmoid

from accentor_collect.domain import LabelledDialogue
from accentor_collect.filters.negatives import NegativeMaker
from accentor_collect.ml.encoder import Encoder
from accentor_collect.ml.training import Schedule, fit, forward_tokens
from accentor_collect.ml.tree import token_batches

_STRICTNESS_SPREAD = 1.0  # standard deviation of a dialogue's offset, in logits
_NEGATIVE_WEIGHT = 0.5
_OFFSETS, _OFFSET_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


def shared_offset_loss(logits: torch.Tensor, good: torch.Tensor) -> torch.Tensor:
    """Negative log-likelihood of one dialogue's labels, its unknown strictness integrated out."""
    offsets = logits.new_tensor(_OFFSETS * _STRICTNESS_SPREAD)
    prior = logits.new_tensor(_OFFSET_WEIGHTS / _OFFSET_WEIGHTS.sum()).log()
    signs = torch.where(good, 1.0, -1.0)
    return -(logsigmoid(signs * (logits + offsets[:, None])).sum(dim=1) + prior).logsumexp(dim=0)


def train_encoder(
    encoder: Encoder,
    training: Sequence[LabelledDialogue],
    held_out: Sequence[LabelledDialogue],
    schedule: Schedule,
    checkpoint: Path,
    fingerprint: str,
) -> None:
    negatives = NegativeMaker(training)
    device = encoder.body.device

    def losses(batch: Sequence[LabelledDialogue], rng: random.Random) -> Iterator[torch.Tensor]:
        trees = []
        for item in batch:
            additions, good = item.additions()
            for planted in encoder.plant(additions + negatives.make(item, rng)):
                count = len(planted[1])
                trees.append((planted, torch.tensor(good[:count], dtype=torch.bool, device=device)))
                good = good[count:]
        for group in token_batches(trees, lambda tree: len(tree[0][0]), forward_tokens(device)):
            outputs = encoder([planted for planted, _ in group])
            yield torch.stack(
                [
                    shared_offset_loss(logits[: len(labels), 0], labels)
                    - _NEGATIVE_WEIGHT * logsigmoid(-logits[len(labels) :]).sum()
                    for logits, (_, labels) in zip(outputs, group, strict=True)
                ]
            ).sum()

    def held_out_loss() -> float:
        return sum(map(float, losses(held_out, random.Random(0)))) / len(held_out)

    fit(encoder, training, losses, held_out_loss, schedule, checkpoint, fingerprint)
