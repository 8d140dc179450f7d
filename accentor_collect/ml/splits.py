"""Splitting labelled dialogues into a part to train on and a part to judge by."""

from collections.abc import Sequence

from accentor_collect.domain import LabelledDialogue, derive_seed
from accentor_collect.errors import InputError

_HELD_OUT_SHARE = 0.2
_MOST_HELD_OUT = 400
_FEWEST_DIALOGUES = 10


def hold_out(
    labelled: Sequence[LabelledDialogue],
) -> tuple[list[LabelledDialogue], list[LabelledDialogue]]:
    """Whole dialogues, chosen by a hash of their id, so the order of import does not matter."""
    if len(labelled) < _FEWEST_DIALOGUES:
        raise InputError(
            f"Training needs labels on at least {_FEWEST_DIALOGUES} dialogues, and there are "
            f"{len(labelled)}. Label more with `accentor-collect serve`, or import labelled data."
        )
    shuffled = sorted(
        labelled, key=lambda item: (derive_seed(item.dialogue.dialogue_id), item.dialogue.identity)
    )
    count = min(_MOST_HELD_OUT, round(len(labelled) * _HELD_OUT_SHARE))
    return shuffled[count:], shuffled[:count]
