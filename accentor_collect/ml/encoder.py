"""A RoBERTa-type encoder that judges all candidates of a dialogue in one token tree."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel

from accentor_collect.domain import Addition, Precision
from accentor_collect.ml.kernels import TREE_ATTENTION, pack_linear_layers
from accentor_collect.ml.loading import cast_frozen, load, loading, save_adapter
from accentor_collect.ml.training import mixed_precision
from accentor_collect.ml.tree import Segment, TokenTree, model_inputs, plant, recent
from accentor_collect.text import repair

HEAD_WEIGHTS = "head.safetensors"

_CONTEXT_TOKENS = 384
_UTTERANCE_TOKENS = 96
_CANDIDATE_TOKENS = 64
_TREE_TOKENS = 1024
_HEAD_WIDTH = 256
_MARKERS = {"beginning": "Before", "end": "After"}

Planted = tuple[TokenTree, list[list[range]]]


class Encoder(torch.nn.Module):
    """Each utterance sees itself and those before it; a candidate sees itself and its exchange."""

    def __init__(
        self,
        name: str,
        precision: Precision = "auto",
        *,
        tuning_rank: int | None = None,
        outputs: int = 1,
    ) -> None:
        super().__init__()
        loaded = load(name, AutoModel, tuning_rank=tuning_rank, add_pooling_layer=False)
        cast_frozen(loaded.model, precision)
        if not tuning_rank and loaded.model.device.type == "cpu":
            pack_linear_layers(loaded.model)
            loaded.model.set_attn_implementation(TREE_ATTENTION)
        self.body, self.tokenizer, self.revision = loaded.model, loaded.tokenizer, loaded.revision
        self.head = torch.nn.Sequential(
            torch.nn.Linear(3 * self.body.config.hidden_size, _HEAD_WIDTH),
            torch.nn.GELU(),
            torch.nn.Linear(_HEAD_WIDTH, outputs),
        ).to(self.body.device)
        if loaded.adapter:
            with loading(str(loaded.adapter)):
                self.head.load_state_dict(load_file(loaded.adapter / HEAD_WEIGHTS))
        # RoBERTa counts positions from just after its padding index.
        self.first_position = getattr(self.body.embeddings, "padding_idx", -1) + 1
        self._is_tuning = tuning_rank is not None
        self._tokens = lru_cache(maxsize=1 << 12)(self._tokenise)

    def save(self, folder: Path) -> None:
        save_adapter(self.body, folder)
        head = {key: value.half().cpu() for key, value in self.head.state_dict().items()}
        save_file(head, folder / HEAD_WEIGHTS)

    def path(self, addition: Addition) -> list[Segment]:
        """The segments that one candidate is judged on: start, utterances, candidate."""
        end = (self.tokenizer.sep_token_id,)
        spoken = (*addition.exchange.history, addition.exchange.response)
        utterances = [self._tokens(text)[:_UTTERANCE_TOKENS] + end for text in spoken]
        candidate = self._tokens(_MARKERS[addition.position]) + self._tokens(addition.text)
        return [
            (self.tokenizer.cls_token_id,),
            *recent(utterances, _CONTEXT_TOKENS),
            candidate[:_CANDIDATE_TOKENS],
        ]

    def plant(self, additions: Sequence[Addition]) -> Iterator[Planted]:
        return plant(map(self.path, additions), _TREE_TOKENS)

    def forward(self, planted: Sequence[Planted]) -> list[torch.Tensor]:
        """For each tree, a `[candidates, outputs]` tensor of logits."""
        inputs = model_inputs(
            [tree for tree, _ in planted],
            causal=False,
            dtype=self.body.dtype,
            device=self.body.device,
            first_position=self.first_position,
        )
        states = self.body(**inputs).last_hidden_state
        return [self.judge(row, paths) for row, (_, paths) in zip(states, planted, strict=True)]

    def judge(self, states: torch.Tensor, paths: list[list[range]]) -> torch.Tensor:
        """Logits from the mean states of each candidate and of its last two utterances."""
        pooling = torch.zeros(2, len(paths), len(states))
        for index, (*context, candidate) in enumerate(paths):
            pooling[0, index, candidate.start : candidate.stop] = 1 / len(candidate)
            for span in context[-2:]:
                pooling[1, index, span.start : span.stop] = 0.5 / len(span)
        with torch.autocast(states.device.type, enabled=False):
            pooled = pooling.to(states.device) @ states.float()
            line, exchange = torch.nn.functional.layer_norm(pooled, pooled.shape[-1:])
            features = torch.cat([line, exchange, (line * exchange).clamp(-3, 3)], dim=-1)
            return self.head(0.25 * features)

    def logits(self, additions: Sequence[Addition]) -> torch.Tensor:
        """`[additions, outputs]`. Additions of one dialogue should be next to each other."""
        tuning = mixed_precision(self.body.device) if self._is_tuning else nullcontext()
        with torch.no_grad(), tuning:
            return torch.cat([self([planted])[0] for planted in self.plant(additions)]).cpu()

    def _tokenise(self, text: str) -> Segment:
        return tuple(
            self.tokenizer.encode(
                " " + repair(text), add_special_tokens=False, split_special_tokens=True
            )
        )
