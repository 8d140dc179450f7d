"""Faster layers for inference. Each computes what the layer that it replaces does."""

from typing import Any

import torch
from transformers import AttentionInterface
from transformers.pytorch_utils import Conv1D

from accentor_collect.ml.tree import round_up

TREE_ATTENTION = "token_tree"

_QUERIES_AT_ONCE = 128
_KEY_STEP = 64


class PackedLinear(torch.nn.Module):
    """Weights laid out for oneDNN once. `torch.nn.Linear` does that again on every call."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None = None) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous())
        self.bias = None if bias is None else bias.detach()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


def can_pack(weight: torch.Tensor) -> bool:
    """On x86 processors, in a number format that oneDNN has there."""
    return (
        weight.device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        and (weight.dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )


def pack_linear_layers(model: torch.nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) in (torch.nn.Linear, Conv1D):
                layer: Any = child
                if can_pack(layer.weight):
                    weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
                    setattr(module, name, PackedLinear(weight, layer.bias))


def _tree_attention(
    _module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor,
    scaling: float,
    **_options: Any,
) -> tuple[torch.Tensor, None]:
    """Each block of queries meets only the keys that it can see: in a tree, a small share."""
    blocks = []
    for queries, own_mask in zip(
        (query * scaling).split(_QUERIES_AT_ONCE, dim=2),
        mask.split(_QUERIES_AT_ONCE, dim=2),
        strict=True,
    ):
        unseen = own_mask.amax(dim=(0, 1, 2)) < 0
        kept = unseen.argsort(stable=True)[: round_up(int((~unseen).sum()), _KEY_STEP)]
        scores = queries @ key.index_select(2, kept).mT
        weights = scores.add_(own_mask.index_select(3, kept)).softmax(dim=-1)
        blocks.append((weights @ value.index_select(2, kept)).transpose(1, 2))
    return torch.cat(blocks, dim=1), None


AttentionInterface.register(TREE_ATTENTION, _tree_attention)
