"""Scoring predictions against the SGD annotations in the database."""

from pathlib import Path
from typing import Any

from accentor_collect.errors import InputError
from accentor_collect.formats.layout import Json
from accentor_collect.progress import say
from accentor_collect.stats.sgd_metrics import (
    VARIANTS,
    Gold,
    GoldFrame,
    Pair,
    Predicted,
    sgd_scores,
)
from accentor_collect.store.database import Database
from accentor_collect.store.sources import identities, stored_schemas
from accentor_collect.systems.records import CHITCHAT, TaskTurn, slot_key
from accentor_collect.workflows.task_data import (
    NumberedTurn,
    read_predictions,
    some_of,
    task_dialogues,
)


def evaluate_sgd(database: Database, path: Path) -> dict[str, Any]:
    """Scores for all turns, and for those whose services the system was trained on."""
    rows = {
        (row["corpus"], row["split"], row["dialogue_id"]): row for row in read_predictions(path)
    }
    with database.read() as connection:
        stored = {
            (each.corpus, each.split, each.dialogue_id): each
            for corpus, split in dict.fromkeys(identity[:2] for identity in rows)
            for each in identities(connection, corpus, split)
        }
        if unknown := ["/".join(filter(None, key)) for key in rows if key not in stored]:
            raise InputError(
                f"Dialogues of {path} that are not in {database.name}: {some_of(unknown)}. "
                "Name the database that `predict` used with --db."
            )
        dialogues = task_dialogues(connection, [stored[key] for key in rows])
        schemas = stored_schemas(connection)
    free_text = _free_text_slots([service for each in schemas.values() for service in each])
    groups: dict[str, list[Pair]] = {"all": [], "seen": []}
    missing = []
    annotated = [item for item in dialogues if item.services]
    for item in annotated:
        row = rows[item.dialogue.identity]
        predicted = {turn["turn"]: turn for turn in row["turns"]}
        for turn in item.turns:
            number = turn.gold.turn
            if number not in predicted:
                missing.append(f"{item.dialogue.dialogue_id} turn {number}")
            given = predicted.get(number, NumberedTurn(turn=number, response=""))
            groups["all"].append((_gold(turn, free_text), _predicted(given)))
            if turn.frames and all(f.service in row.get("seen_services", ()) for f in turn.frames):
                groups["seen"].append(groups["all"][-1])
    if not annotated:
        raise InputError(f"The dialogues of {path} have no belief states to score against.")
    if missing:
        say(f"Turns without a prediction, scored as empty: {some_of(missing)}.")
    if len(annotated) < len(stored):
        say(f"Scored {len(annotated):,} of the {len(stored):,} dialogues in their split.")
    scores = {name: {"turns": len(pairs), **sgd_scores(pairs)} for name, pairs in groups.items()}
    return {"dialogues": len(annotated), **scores, "variants": VARIANTS}


def _free_text_slots(services: list[Json]) -> dict[str, set[str]]:
    try:
        return {
            service["service_name"]: {
                slot_key(slot["name"]) for slot in service["slots"] if not slot["is_categorical"]
            }
            for service in services
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            "In schema.json, each service needs a service_name and slots, and each slot a name "
            "and is_categorical."
        ) from error


def _gold(turn: TaskTurn, free_text: dict[str, set[str]]) -> Gold:
    frames = {
        frame.domain: GoldFrame(frame.intent, frame.slots, free_text.get(frame.service, ()))
        for frame in turn.frames
    }
    acts = {(act.act, act.slot) for act in turn.gold.actions}
    return Gold(frames, acts, turn.gold.response, [each.response for each in turn.augmented()])


def _predicted(turn: NumberedTurn) -> Predicted:
    state = {
        domain: {slot: str(value) for slot, value in slots.items() if value not in ("", None)}
        for domain, slots in turn.get("state", {}).items()
    }
    actions = turn.get("actions", [])
    acts = {
        (act, slot)
        for action in actions
        if action != CHITCHAT.act
        for _, act, slot, *_ in [[*action.lower().split(), "", "", ""]]
    }
    return Predicted(
        state, turn.get("intents", {}), acts, turn["response"], CHITCHAT.act in actions
    )
