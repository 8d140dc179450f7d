"""The floor and the ceiling that a trained system's scores stand between."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from accentor_collect.systems.records import Reply, TaskDialogue, fill

_Item = TypeVar("_Item", bound=Hashable)


def gold(dialogues: Sequence[TaskDialogue]) -> list[list[Reply]]:
    return [[turn.gold for turn in item.turns] for item in dialogues]


def trivial(dialogues: Sequence[TaskDialogue]) -> list[list[Reply]]:
    """An empty belief, and always these dialogues' commonest intent, actions and response."""
    replies = [reply for each in gold(dialogues) for reply in each]
    constant = Reply(
        0,
        intents=dict(_commonest(tuple(reply.intents.items()) for reply in replies)),
        actions=list(_commonest(tuple(reply.actions) for reply in replies)),
        response=_commonest(reply.response for reply in replies),
    )
    return [
        [replace(constant, turn=t.gold.turn, text=fill(constant.response, t.facts)) for t in turns]
        for _, turns in dialogues
    ]


def _commonest(items: Iterable[_Item]) -> _Item:
    return Counter(items).most_common(1)[0][0]


BASELINES = {"gold": gold, "trivial": trivial}
