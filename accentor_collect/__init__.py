"""Collect chit-chat for task-oriented dialogues."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from accentor_collect.workflows.chitchat import ChitChat

__all__ = ["ChitChat"]


def __getattr__(name: str) -> Any:
    """`ChitChat` brings in torch, so it is imported on first use."""
    if name == "ChitChat":
        from accentor_collect.workflows.chitchat import ChitChat

        return ChitChat
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
