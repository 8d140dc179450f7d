"""Token trees: many sequences packed into one, with each shared prefix stored once.

A sequence is a path of segments. The attention mask lets a token see only its own path, and its
position id is its place on that path, so a stock model computes what it would for each path alone.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch

Segment = tuple[int, ...]
Item = TypeVar("Item")

_ROOT = -1
# Few distinct shapes keep the CPU's cache of compiled kernels small and warm.
SHAPE_STEP = 16


class TokenTree:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self._spans: list[range] = []
        self._parents: list[int] = []
        self._children: dict[tuple[int, Segment], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, path: Iterable[Segment]) -> list[range]:
        """Add a sequence, and return where each of its segments lies in the tree."""
        parent, depth, spans = _ROOT, 0, []
        for segment in path:
            node = self._children.setdefault((parent, segment), len(self._spans))
            if node == len(self._spans):
                self._spans.append(range(len(self), len(self) + len(segment)))
                self._parents.append(parent)
                self.tokens.extend(segment)
                self.positions.extend(range(depth, depth + len(segment)))
            spans.append(self._spans[node])
            parent, depth = node, depth + len(segment)
        return spans

    def visibility(self, *, causal: bool) -> np.ndarray:
        """`[i, j]` tells whether token i sees token j. Unless causal, it sees its whole segment."""
        visible = np.zeros((len(self), len(self)), dtype=bool)
        for span, parent in zip(self._spans, self._parents, strict=True):
            rows = slice(span.start, span.stop)
            while parent != _ROOT and not self._spans[parent]:
                parent = self._parents[parent]
            if parent != _ROOT:
                visible[rows] = visible[self._spans[parent][-1]]
            visible[rows, rows] = np.tri(len(span), dtype=bool) if causal else True
        return visible


def round_up(size: int, step: int = SHAPE_STEP) -> int:
    return -(-size // step) * step


def additive_mask(visible: np.ndarray, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """The 4D mask that every Transformers attention backend accepts, from `[batch, query, key]`."""
    hidden = torch.from_numpy(~visible).to(device)
    return hidden.to(dtype).mul_(torch.finfo(dtype).min).unsqueeze(1)


def model_inputs(
    trees: Sequence[TokenTree],
    *,
    causal: bool,
    dtype: torch.dtype,
    device: torch.device,
    first_position: int = 0,
) -> dict[str, torch.Tensor]:
    """Keyword arguments for a Transformers model, one padded row for each tree."""
    width = round_up(max(map(len, trees)))
    tokens = np.zeros((len(trees), width), dtype=np.int64)
    positions = np.zeros_like(tokens)
    visible = np.tile(np.eye(width, dtype=bool), (len(trees), 1, 1))
    for row, tree in enumerate(trees):
        tokens[row, : len(tree)] = tree.tokens
        positions[row, : len(tree)] = tree.positions
        visible[row, : len(tree), : len(tree)] = tree.visibility(causal=causal)
    return {
        "input_ids": torch.from_numpy(tokens).to(device),
        "position_ids": torch.from_numpy(positions + first_position).to(device),
        "attention_mask": additive_mask(visible, dtype, device),
    }


def recent(segments: Sequence[Segment], limit: int) -> Sequence[Segment]:
    """The last segments, within `limit` tokens.

    The start jumps by half a window at a time, so consecutive turns keep sharing their prefix.
    """
    start = size = 0
    for end, segment in enumerate(segments):
        size += len(segment)
        if size > limit:
            while size > limit // 2 and start < end:
                size -= len(segments[start])
                start += 1
    return segments[start:]


def plant(
    paths: Iterable[Sequence[Segment]], max_tokens: int
) -> Iterator[tuple[TokenTree, list[list[range]]]]:
    """Pack paths, in order, into trees of about `max_tokens`; yield each with its paths' spans."""
    tree, spans = TokenTree(), []
    for path in paths:
        spans.append(tree.add(path))
        if len(tree) >= max_tokens:
            yield tree, spans
            tree, spans = TokenTree(), []
    if spans:
        yield tree, spans


def token_batches(
    items: Iterable[Item], size: Callable[[Item], int], max_tokens: int
) -> Iterator[list[Item]]:
    """Group items of similar size so that a padded batch holds at most `max_tokens`."""
    batch: list[Item] = []
    for item in sorted(items, key=size):
        if batch and (len(batch) + 1) * size(item) > max_tokens:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch
