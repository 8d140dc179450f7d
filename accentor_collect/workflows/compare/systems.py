"""Pairs of versions of stored dialogues: as they are, with chit-chat, or with a model's replies."""

import random
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from accentor_collect.domain import Dialogue
from accentor_collect.errors import InputError
from accentor_collect.formats.acute import Chat, Pair, Predictions, read_predictions
from accentor_collect.formats.injection import merged
from accentor_collect.store.database import Connection
from accentor_collect.text import repair
from accentor_collect.workflows.dataset import Dataset

ORIGINAL = "original"
_NEAR_ENOUGH = 0.02  # a rate that falls further short says so in its name


class Pairs(NamedTuple):
    pairs: list[Pair]
    systems: list[str]
    rates: dict[str, float]  # the injection rate that each version of the corpus reached


def pair_up(
    connection: Connection,
    specifications: Sequence[str],
    *,
    dialogues: int,
    corpus: str | None,
    split: str | None,
    seed: int,
) -> Pairs:
    """Every two systems, on a sample of the dialogues that all of them cover."""
    systems, dataset = _named(specifications), Dataset(connection)
    scope = {
        (each.corpus, each.split, each.dialogue_id): each.pk
        for each in dataset.scope(corpus)
        if split in (None, each.split)
    }
    for system in systems.values():
        if isinstance(system, Predictions):
            scope = {identity: pk for identity, pk in scope.items() if identity in system.responses}
    pks = list(scope.values())
    rates = {name: rate for name, rate in systems.items() if isinstance(rate, float)}
    if any(rates.values()):
        pks = [pk for pk, _, rows in dataset.read(pks) if any(row.label for row in rows)]
    if not pks:
        raise InputError(
            "No stored dialogue suits all of these systems: it must be in each predictions file, "
            "and an injection rate needs labels. Check --db, --corpus and --split."
        )
    plans = {name: dataset.injection(pks, rate, seed) for name, rate in rates.items() if rate}
    reached = rates | {name: plan.rate for name, plan in plans.items()}
    titles = {name: name for name in systems} | {
        name: f"{name} ({reached[name]:.2f} reached)"
        for name in plans
        if rates[name] - reached[name] > _NEAR_ENOUGH
    }
    sample = random.Random(seed).sample(range(len(pks)), min(dialogues, len(pks)))
    pairs = []
    for index, (pk, dialogue, _) in zip(
        sample, dataset.read([pks[i] for i in sample]), strict=True
    ):
        chats = {
            titles[name]: _chat(
                merged(dialogue, plans[name].chosen[index]) if name in plans else dialogue, s
            )
            for name, s in systems.items()
        }
        subject = f"dialogue {pk}"
        pairs += [
            Pair((a, b), (chats[a], chats[b]), (subject, subject))
            for a, b in combinations(chats, 2)
        ]
    return Pairs(pairs, list(titles.values()), {titles[name]: reached[name] for name in rates})


def _named(specifications: Sequence[str]) -> dict[str, float | Predictions]:
    systems = [_read(specification) for specification in specifications]
    uses = Counter(system.system for system in systems if isinstance(system, Predictions))
    named: dict[str, float | Predictions] = {}
    for specification, system in zip(specifications, systems, strict=True):
        if isinstance(system, float):
            name = f"inject {system:g}" if system else ORIGINAL
        else:
            is_clear = uses[system.system] == 1 and system.system != ORIGINAL
            name = system.system if is_clear else specification
        if name in named:
            raise InputError(f"The system {name} is given twice.")
        named[name] = system
    return named


def _read(specification: str) -> float | Predictions:
    with suppress(ValueError):
        rate = 0.0 if specification == ORIGINAL else float(specification)
        if 0 <= rate <= 1:
            return rate
    if not Path(specification).exists():
        raise InputError(
            f"{specification} is not a system. Give `{ORIGINAL}`, an injection rate from 0 to 1, "
            "or a file that `predict` wrote."
        )
    return read_predictions(Path(specification))


def _chat(dialogue: Dialogue, system: float | Predictions) -> Chat:
    """All text is repaired alike, so that spacing gives no system away."""
    responses: dict[int, str] = {}
    if isinstance(system, Predictions):
        responses = system.responses[dialogue.identity]
        if strays := responses.keys() - dialogue.exchanges().keys():
            raise InputError(
                f"{system.system} answers turn {min(strays)} of {dialogue.dialogue_id}, which is "
                "not the assistant's. Were the predictions made from this database?"
            )
    return [
        (turn.speaker, repair(responses.get(turn.number, turn.text))) for turn in dialogue.turns
    ]
