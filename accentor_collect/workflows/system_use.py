"""Running a trained system: on the dialogues in the database, or in a conversation."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from accentor_collect.domain import POSITIONS, Addition, Dialogue, Turn
from accentor_collect.errors import InputError
from accentor_collect.formats.files import atomic_write, dump_json
from accentor_collect.progress import progress
from accentor_collect.store.database import Database
from accentor_collect.store.sources import identities
from accentor_collect.systems.baselines import BASELINES
from accentor_collect.systems.folder import read_manifest
from accentor_collect.systems.records import Line, Reply, State, Suggest, TaskDialogue, TaskTurn
from accentor_collect.systems.venues import read_venues
from accentor_collect.text import repair
from accentor_collect.workflows.task_data import EVALUATION_SPLITS, task_dialogues

_DIALOGUES_AT_ONCE = 16
_TRIES_FOR_EACH_PLACE = 2


def load_chitchat(name: str) -> Suggest:
    """The generator as a system's chit-chat model: for each place, a line that breaks no rule."""
    from accentor_collect.filters.rules import first_broken
    from accentor_collect.generators.base import Place
    from accentor_collect.generators.causal import CausalGenerator

    generator = CausalGenerator(CausalGenerator.Options(model=name, samples=_TRIES_FOR_EACH_PLACE))

    def suggest(dialogue: Dialogue, turns: Sequence[int], seed: int) -> list[Line]:
        exchanges = dialogue.exchanges()
        places = [Place(turn, position) for turn in turns for position in POSITIONS]
        lines = {
            (turn, position): Line(turn, position, repair(text))
            for turn, position, text in generator.propose(dialogue, places, seed)
            if text.strip() and not first_broken(Addition(exchanges[turn], position, text))
        }
        return list(lines.values())

    return suggest


def predict(
    database: Database,
    system: str,
    out: Path,
    *,
    corpus: str | None = None,
    split: str | None = None,
    limit: int | None = None,
    venues: Path | None = None,
    seed: int = 0,
) -> list[TaskDialogue]:
    """Answer each assistant turn, given the original turns before it. Returns the dialogues."""
    if out.resolve() == Path(database.name).resolve():
        raise InputError(f"{out} is the database. Name another file for the predictions.")
    manifest = None if system in BASELINES else read_manifest(Path(system))
    with database.read() as connection:
        scope = identities(connection, corpus, split)
        for name in EVALUATION_SPLITS if split is None else ():
            scope = [each for each in scope if each.split.lower() == name] or scope
        dialogues = [item for item in task_dialogues(connection, scope[:limit]) if item.turns]
    if not dialogues:
        raise InputError("There are no dialogues to answer. Check --db, --corpus and --split.")
    with atomic_write(out) as file:
        answers = (
            _answers(system, dialogues, venues, seed) if manifest else BASELINES[system](dialogues)
        )
        for item, replies in zip(dialogues, answers, strict=True):
            row = {
                **dict(
                    zip(("corpus", "split", "dialogue_id"), item.dialogue.identity, strict=True)
                ),
                "system": manifest.kind if manifest else system,
                "seen_services": sorted(
                    item.services & set(manifest.services if manifest else item.services)
                ),
                "turns": list(map(_as_json, replies)),
            }
            file.write(dump_json(row) + "\n")
    return dialogues


def _answers(
    folder: str, dialogues: list[TaskDialogue], venues: Path | None, seed: int
) -> Iterator[list[Reply]]:
    from accentor_collect.systems.assistant import Assistant, Request

    assistant = Assistant(Path(folder), load_chitchat, read_venues(venues) if venues else None)
    with progress("Predicting", len(dialogues)) as advance:
        for start in range(0, len(dialogues), _DIALOGUES_AT_ONCE):
            requests = [Request(*item) for item in dialogues[start : start + _DIALOGUES_AT_ONCE]]
            yield from assistant.respond(requests, seed)
            advance(len(requests))


def _as_json(reply: Reply) -> dict[str, Any]:
    turn = vars(reply) | {"actions": list(map(str, reply.actions))}
    return {key: value for key, value in turn.items() if value or key != "active_domains"}


class Conversation:
    def __init__(self, folder: Path, venues: Path | None = None, seed: int = 0) -> None:
        read_manifest(folder)
        from accentor_collect.systems.assistant import Assistant

        self.assistant = Assistant(folder, load_chitchat, read_venues(venues) if venues else None)
        self.seed = seed
        self.turns: list[Turn] = []
        self.states: list[State] = []

    def restart(self) -> None:
        self.turns, self.states = [], []

    def reply(self, text: str) -> Reply:
        from accentor_collect.systems.assistant import Request

        number = len(self.turns) + 1
        self.turns.append(Turn(number - 1, "user", text))
        dialogue = Dialogue("", "", "", (*self.turns, Turn(number, "assistant", "")))
        request = Request(dialogue, [TaskTurn(Reply(number))], self.states)
        [[reply]] = self.assistant.respond([request], self.seed)
        self.turns.append(Turn(number, "assistant", reply.text))
        self.states.append(reply.state)
        return reply
