"""Sampling many continuations of many prompts, computing each shared token once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import DynamicCache

from accentor_collect.ml.causal import VOCABULARY_STEP, CausalModel
from accentor_collect.ml.tree import Segment, TokenTree, additive_mask, plant, round_up

_TREE_TOKENS = 768
_ROW_STEP = 8
_WORTH_PRUNING = 0.7  # prune the cache once this share of it, or less, is still in use


@dataclass(frozen=True)
class Sampling:
    max_new_tokens: int
    temperature: float = 1.0
    top_k: int = 50  # 1 is greedy
    top_p: float = 1.0


class Sample(NamedTuple):
    tokens: list[int]  # with the stop token
    finished: bool  # False when cut off at `max_new_tokens`


@torch.inference_mode()
def sample(
    model: CausalModel,
    prompts: Sequence[Sequence[Segment]],
    count: int,
    sampling: Sampling,
    stop_tokens: Collection[int],
    seed: int,
) -> list[list[Sample]]:
    """`count` samples for each prompt. None begins with a stop token."""
    if not model.takes_trees:
        return _sample_plainly(model, prompts, count, sampling, stop_tokens, seed)
    rng = np.random.default_rng(seed)
    samples = []
    for tree, paths in plant(prompts, _TREE_TOKENS):
        tips = [next(span[-1] for span in reversed(spans) if span) for spans in paths]
        samples += _grow(model, tree, np.repeat(tips, count), sampling, list(stop_tokens), rng)
    return _in_groups(samples, count)


class Frontier:
    """The tips of a growing tree, each with its next-token logits, over one key-value cache."""

    def __init__(self, model: CausalModel, tree: TokenTree, tips: np.ndarray) -> None:
        self._model, self._cache = model, DynamicCache()
        self._states = model.states([tree], cache=self._cache, use_cache=True)[0, _padded(tips)]
        self._visible = np.zeros((len(tips), self._cache.get_seq_length()), dtype=bool)
        self._visible[:, : len(tree)] = tree.visibility(causal=True)[tips]
        self._positions = np.array(tree.positions)[tips]

    def logits(self) -> torch.Tensor:
        return self._model.logits(self._states)[: len(self._positions)]

    def advance(self, parents: np.ndarray, tokens: np.ndarray) -> None:
        """Replace the tips by the given children of them."""
        self._visible, self._positions = self._visible[parents], self._positions[parents] + 1
        self._prune()
        rows, device = _padded(np.arange(len(parents))), self._model.device
        visible = np.hstack([self._visible[rows], np.eye(len(rows), dtype=bool)])
        self._states = self._model.body(
            input_ids=torch.from_numpy(tokens[None, rows]).to(device),
            position_ids=torch.from_numpy(self._positions[None, rows]).to(device),
            attention_mask=additive_mask(visible[None], self._model.dtype, device),
            cache=self._cache,
            use_cache=True,
        ).last_hidden_state[0]
        self._visible = visible[: len(parents)]

    def _prune(self) -> None:
        """Drop the keys and values that only finished samples saw."""
        used = np.flatnonzero(self._visible.any(axis=0))
        if len(used) > _WORTH_PRUNING * self._visible.shape[1]:
            return
        kept = _padded(used)
        self._visible = self._visible[:, kept]
        self._visible[:, len(used) :] = False
        index = torch.from_numpy(kept).to(self._model.device)
        for layer in self._cache.layers:
            layer.keys = layer.keys.index_select(2, index)
            layer.values = layer.values.index_select(2, index)


def _grow(
    model: CausalModel,
    tree: TokenTree,
    starts: np.ndarray,
    sampling: Sampling,
    stop_tokens: list[int],
    rng: np.random.Generator,
) -> list[Sample]:
    """One sample from each start. Samples that agree so far share a tip; finished ones drop out."""
    tips, tip_of = np.unique(starts, return_inverse=True)
    frontier = Frontier(model, tree, tips)
    draws = rng.random((sampling.max_new_tokens, len(starts)))
    written = np.full((len(starts), sampling.max_new_tokens), -1)
    live = np.arange(len(starts))
    for step in range(sampling.max_new_tokens):
        logits = frontier.logits()
        if step == 0:
            logits[:, stop_tokens] = -torch.inf
        choices, cumulative = next_token_choices(logits, sampling)
        picks = (cumulative[tip_of] <= draws[step, live, None]).sum(axis=1)
        tokens = written[live, step] = choices[tip_of, picks]
        going = ~np.isin(tokens, stop_tokens)
        live = live[going]
        if not len(live) or step + 1 == sampling.max_new_tokens:
            break
        branches = tip_of[going] * model.vocabulary_size + tokens[going]
        children, tip_of = np.unique(branches, return_inverse=True)
        frontier.advance(*np.divmod(children, model.vocabulary_size))
    return [Sample(row[row >= 0].tolist(), index not in live) for index, row in enumerate(written)]


def next_token_choices(logits: torch.Tensor, sampling: Sampling) -> tuple[np.ndarray, np.ndarray]:
    """Each row's top-k tokens, and their cumulative probabilities within the top-p nucleus."""
    # The k largest logits lie in the k columns with the largest maxima: a far smaller search.
    grid = logits.view(len(logits), VOCABULARY_STEP // 2, -1)
    width = grid.shape[2]
    columns = grid.amax(dim=1).topk(min(sampling.top_k, width), sorted=False).indices
    shortlist = grid.gather(2, columns[:, None, :].expand(-1, grid.shape[1], -1)).flatten(1)
    top, places = shortlist.topk(min(sampling.top_k, shortlist.shape[1]))
    kept = columns.shape[1]
    tokens = places // kept * width + columns.gather(1, places % kept)
    probabilities = (top.cpu().double() / sampling.temperature).softmax(dim=1).numpy()
    before = probabilities.cumsum(axis=1) - probabilities
    cumulative = np.where(before < sampling.top_p, probabilities, 0).cumsum(axis=1)
    return tokens.cpu().numpy(), cumulative / cumulative[:, -1:]


def generate_plainly(
    model: Any,
    rows: Sequence[Sequence[int]],
    count: int,
    sampling: Sampling,
    stop_tokens: Collection[int],
    seed: int,
    **options: Any,
) -> list[list[Sample]]:
    """Batched Transformers `generate`, for a decoder or an encoder-decoder."""
    decoder_only = not model.config.is_encoder_decoder
    width, filler = max(map(len, rows)), min(stop_tokens)
    tokens = torch.full((len(rows), width), filler)
    mask = torch.zeros_like(tokens)
    for index, row in enumerate(rows):
        place = slice(width - len(row), width) if decoder_only else slice(len(row))
        tokens[index, place], mask[index, place] = torch.tensor(row), 1
    torch.manual_seed(seed)
    output = model.generate(
        input_ids=tokens.to(model.device),
        attention_mask=mask.to(model.device),
        do_sample=True,
        num_beams=1,
        num_return_sequences=count,
        min_length=0,
        min_new_tokens=1,
        eos_token_id=sorted(stop_tokens),
        forced_eos_token_id=None,
        pad_token_id=filler,
        **vars(sampling),
        **options,
    )
    samples = []
    for written in output[:, width if decoder_only else 1 :].tolist():
        end = next((n + 1 for n, token in enumerate(written) if token in stop_tokens), None)
        samples.append(Sample(written[:end], end is not None))
    return _in_groups(samples, count)


def _sample_plainly(
    model: CausalModel,
    prompts: Sequence[Sequence[Segment]],
    count: int,
    sampling: Sampling,
    stop_tokens: Collection[int],
    seed: int,
) -> list[list[Sample]]:
    rows = [[token for segment in path for token in segment] for path in prompts]
    size = max(1, 32 // count)
    return [
        samples
        for start in range(0, len(rows), size)
        for samples in generate_plainly(
            model.model, rows[start : start + size], count, sampling, stop_tokens, seed + start
        )
    ]


def _padded(indices: np.ndarray) -> np.ndarray:
    return np.resize(indices, round_up(len(indices), _ROW_STEP))


def _in_groups(samples: list[Sample], size: int) -> list[list[Sample]]:
    return [samples[start : start + size] for start in range(0, len(samples), size)]
