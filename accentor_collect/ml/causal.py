"""A causal language model that reads token trees, and its training loss."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForCausalLM

from accentor_collect.ml.devices import Precision
from accentor_collect.ml.kernels import PackedLinear, can_pack, pack_linear_layers
from accentor_collect.ml.loading import cast_frozen, load
from accentor_collect.ml.training import forward_tokens
from accentor_collect.ml.tree import (
    Segment,
    TokenTree,
    model_inputs,
    plant,
    round_up,
    token_batches,
)

_TREE_TOKENS = 1024
_DEFAULT_POSITIONS = 1024
VOCABULARY_STEP = 64


class Lesson(NamedTuple):
    """A sequence to learn, with the weight of the loss on each segment (0 on the first)."""

    path: Sequence[Segment]
    weights: Sequence[float]


class CausalModel:
    def __init__(
        self, name: str, precision: Precision = "auto", *, tuning_rank: int | None = None
    ) -> None:
        loaded = load(name, AutoModelForCausalLM, tuning_rank=tuning_rank)
        self.model, self.tokenizer = loaded.model, loaded.tokenizer
        self.revision, self.adapter = loaded.revision, loaded.adapter
        self.body = (self.model.get_base_model() if tuning_rank else self.model).base_model
        self.device: torch.device = self.model.device
        self.max_positions: int = getattr(
            self.model.config, "max_position_embeddings", _DEFAULT_POSITIONS
        )
        self.tokens = lru_cache(maxsize=1 << 12)(self._tokenise)
        # Centring leaves the probabilities as they are. Without it GPT-2's logits lie near -100,
        # where bfloat16 counts in steps of 0.5.
        head = self.model.get_output_embeddings().weight.detach()[: len(self.tokenizer)]
        self.vocabulary_size = len(head)
        padding = round_up(len(head), VOCABULARY_STEP) - len(head)
        head = torch.nn.functional.pad(head - head.mean(dim=0), (0, 0, 0, padding))
        self.dtype = head.dtype
        self._head: Callable[..., torch.Tensor] = partial(torch.nn.functional.linear, weight=head)
        self.takes_trees = self._tree_matches_plain_model()
        cast_frozen(self.model, precision if self.takes_trees else "float32")
        self.dtype = self.model.get_input_embeddings().weight.dtype
        head = head.to(self.dtype)
        self._head = partial(torch.nn.functional.linear, weight=head)
        if self.takes_trees and not tuning_rank and can_pack(head):
            pack_linear_layers(self.body)
            self._head = PackedLinear(head)

    @property
    def start(self) -> Segment:
        first = self.tokenizer.bos_token_id
        return (self.tokenizer.eos_token_id if first is None else first,)

    def states(self, trees: Sequence[TokenTree], **options: Any) -> torch.Tensor:
        """`[tree, token, hidden]`."""
        inputs = model_inputs(trees, causal=True, dtype=self.dtype, device=self.device)
        return self.body(**inputs, **{"use_cache": False, **options}).last_hidden_state

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        """Next-token logits, padded with impossible tokens to a multiple of VOCABULARY_STEP."""
        logits = self._head(states.to(self.dtype))
        logits[..., self.vocabulary_size :] = -torch.inf
        return logits

    def losses(
        self,
        groups: Sequence[Sequence[Lesson]],
        head_loss: Callable[[torch.Tensor, list[Lesson]], torch.Tensor] | None = None,
    ) -> Iterator[torch.Tensor]:
        """Weighted cross-entropy, one sum for each forward pass. A group's lessons share a tree.

        `head_loss` adds a loss on the state of each lesson's last token.
        """
        planted = []
        for group in groups:
            remaining = iter(group)
            for tree, paths in plant((lesson.path for lesson in group), _TREE_TOKENS):
                own = [(spans, next(remaining)) for spans in paths]
                targets = [t for spans, each in own for t in _targets(tree, spans, each.weights)]
                planted.append((tree, targets, own))
        for batch in token_batches(planted, lambda item: len(item[0]), forward_tokens(self.device)):
            rows = [(row, *target) for row, item in enumerate(batch) for target in item[1]]
            rows += [(0, 0, 0, 0.0)] * (round_up(len(rows) or 1) - len(rows))
            row, source, token, weight = (
                torch.tensor(column, device=self.device) for column in zip(*rows, strict=True)
            )
            states = self.states([tree for tree, _, _ in batch])
            loss = (self._surprise(states[row, source], token) * weight).sum()
            if head_loss:
                for own_states, (_, _, own) in zip(states, batch, strict=True):
                    ends = own_states[[spans[-1][-1] for spans, _ in own]]
                    loss = loss + head_loss(ends, [lesson for _, lesson in own])
            yield loss

    def _surprise(self, states: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
        """Each token's cross-entropy, in slices: larger logits cost a CPU fresh pages each time."""
        size = forward_tokens(self.device) // 4
        return torch.cat(
            [
                torch.nn.functional.cross_entropy(self.logits(some).float(), own, reduction="none")
                for some, own in zip(states.split(size), tokens.split(size), strict=True)
            ]
        )

    def _tokenise(self, text: str) -> Segment:
        text = text.encode(errors="replace").decode()  # tokenizers refuse lone surrogates
        return tuple(
            self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        )

    @torch.no_grad()
    def _tree_matches_plain_model(self) -> bool:
        """Try a small tree: ALiBi, recurrence and scaled logits all fail here."""
        config = self.model.config
        local_layers = {
            *(getattr(config, "layer_types", None) or ()),
            *getattr(config, "attention_layers", ()),
        }
        if getattr(config, "sliding_window", None) or local_layers - {"full_attention", "global"}:
            return False  # a window would count places in the tree, not on the path
        tree = TokenTree()
        tree.add([(5, 6, 7), tuple(range(8, 24))])
        *_, branch = tree.add([(5, 6, 7), (9, 8)])
        try:
            packed = self.logits(self.states([tree])[0, branch[-1]])
        except Exception:  # each architecture refuses the mask in its own way
            return False
        plain = self.model(input_ids=torch.tensor([[5, 6, 7, 9, 8]], device=self.device)).logits
        size = self.vocabulary_size
        return torch.allclose(
            packed[:size].log_softmax(0), plain[0, -1, :size].log_softmax(0), atol=2e-3
        )


def _targets(
    tree: TokenTree, spans: Sequence[range], weights: Sequence[float]
) -> Iterator[tuple[int, int, float]]:
    """For each token with a loss: the place that predicts it, the token, and the weight."""
    previous = 0
    for span, weight in zip(spans, weights, strict=True):
        for place in span:
            if weight:
                yield previous, tree.tokens[place], float(weight)
            previous = place
