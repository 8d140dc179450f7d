"""Scoring predictions on MultiWOZ, in the standard evaluator's layout or in `predict`'s."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from sacrebleu.metrics import BLEU
from typing_extensions import TypedDict

from accentor_collect.errors import InputError
from accentor_collect.formats.files import (
    decode_json,
    parse_json,
    read_bytes,
    without_cycle_collection,
)
from accentor_collect.formats.folders import folders
from accentor_collect.formats.layout import FieldError, Json, check
from accentor_collect.formats.multiwoz import MultiWoz, multiwoz_key
from accentor_collect.progress import say
from accentor_collect.stats import multiwoz_metrics as metrics
from accentor_collect.systems import ontology
from accentor_collect.systems.annotations import bookings, multiwoz_turn
from accentor_collect.systems.records import Reply, State
from accentor_collect.systems.venues import read_venues
from accentor_collect.workflows.task_data import PredictedTurn, checked, read_predictions, some_of

VARIANTS = {
    "inform": "dialogues whose offered venues all fit the goal (Nekvinda and Dušek, 2021)",
    "success": "those that also give every requested phone, address, postcode, reference and id",
    "bleu": "sacrebleu against the given data, delexicalised here: not comparable with "
    "published scores, which use MultiWOZ 2.2's references",
    "combined": "(inform + success) / 2 + bleu",
}

Turns = dict[int, PredictedTurn]  # by the turn's index in its dialogue


class _Goal(TypedDict, total=False):
    info: dict[str, str]
    reqt: list[str]


def evaluate_multiwoz(predictions: Path, data: Path, venue_folder: Path) -> dict[str, Any]:
    venues = read_venues(venue_folder)
    with without_cycle_collection():
        predicted, dialogues = _predictions(predictions), _dialogues(data)
    if not predicted.keys() & dialogues.keys():
        raise InputError(
            f"None of the dialogues of {predictions} is in {data}. Name the file of their split."
        )

    def search(domain: str, constraints: Mapping[str, str]) -> set[str]:
        if domain not in venues.tables:
            raise InputError(f"{venue_folder} has no {domain}_db.json.")
        rows = venues.find(domain, constraints)
        return {row.get("trainid") or row.get("id") or str(row) for row in rows}

    has_states = any("state" in turn for turns in predicted.values() for turn in turns.values())
    left_out = defaultdict(list)
    left_out["missing_dialogues"] = [key for key in dialogues if key not in predicted]
    left_out["unknown_dialogues"] = [key for key in predicted if key not in dialogues]
    outcomes, responses, references = [], [], []
    for key in filter(dialogues.__contains__, predicted):
        raw, turns = dialogues[key], predicted[key]
        try:
            MultiWoz().spoken_turns(raw)
            goals = dict(_goals(raw))
            gold = {n: multiwoz_turn(raw["log"], n).gold for n in range(1, len(raw["log"]), 2)}
        except FieldError as error:
            raise InputError(f"{data}, dialogue {key}, {error}.") from error
        left_out["missing_turns"] += [f"{key} turn {n}" for n in gold if n not in turns]
        left_out["unknown_turns"] += [f"{key} turn {n}" for n in turns if n not in gold]
        pairs = [(gold[number], turns[number]) for number in gold if number in turns]
        seen = list(_system_turns(raw["log"], pairs, has_states))
        outcomes.append(metrics.inform_and_success(goals, seen, search))
        responses += [ontology.standard_response(turn["response"]) for _, turn in pairs]
        references += [ontology.standard_response(reply.response) for reply, _ in pairs]
    if not responses:
        raise InputError(f"{predictions} has no turns for the dialogues of {data}.")
    if not has_states:
        say("The predictions have no states, so the data's own are used.")
    for kind, names in left_out.items():
        if names:
            say(f"Not scored, {kind.replace('_', ' ')}: {some_of(names)}.")
    inform, success = (100 * fmean(column) for column in zip(*outcomes, strict=True))
    bleu = BLEU(force=True).corpus_score(responses, [references]).score
    return {
        "inform": round(inform, 2),
        "success": round(success, 2),
        "bleu": round(bleu, 2),
        "combined": round((inform + success) / 2 + bleu, 2),
        "dialogues": len(outcomes),
        "turns": len(responses),
        "states": "predicted" if has_states else "gold",
        **{kind: len(names) for kind, names in left_out.items()},
        "variants": VARIANTS,
    }


def _system_turns(
    log: list[Json], pairs: list[tuple[Reply, PredictedTurn]], has_states: bool
) -> Iterator[metrics.SystemTurn]:
    states: list[State] = []
    for gold, turn in pairs:
        given = turn.get("state", states[-1] if states else {})
        states.append(ontology.standard_state(given) if has_states else _wishes(gold.state))
    estimates = metrics.domains_in_focus(states)
    for (gold, turn), state, estimate in zip(pairs, states, estimates, strict=True):
        named = ontology.placeholder_domains(turn["response"])
        metadata = log[gold.turn].get("metadata", {})
        yield metrics.SystemTurn(
            ontology.placeholders(turn["response"]),
            state,
            [domain.lower() for domain in turn.get("active_domains", named or estimate)],
            [domain for domain, annotated in metadata.items() if bookings(annotated)],
        )


def _wishes(gold: State) -> State:
    """The standard's gold states leave `dontcare` out, so it never shifts the active domain."""
    return {
        domain: {slot: value for slot, value in slots.items() if value != "dontcare"}
        for domain, slots in ontology.standard_state(gold).items()
    }


def _goals(raw: Json) -> Iterator[tuple[str, metrics.Goal]]:
    goal = raw.get("goal")
    if not isinstance(goal, dict) or not any(map(goal.get, ontology.DOMAINS)):
        raise FieldError("goal", "missing, and Inform and Success are judged by it")
    for domain in filter(goal.get, ontology.DOMAINS):
        check(_Goal, goal[domain], f"goal.{domain}")
        constraints = ontology.standard_state({domain: goal[domain].get("info", {})})[domain]
        asked = set(map(ontology.slot_name, goal[domain].get("reqt", ())))
        booking = {"ref"} if "book" in goal[domain] else set()
        yield domain, metrics.Goal(constraints, (asked | booking) & metrics.REQUESTABLE)


def _predictions(path: Path) -> dict[str, Turns]:
    text = decode_json(read_bytes(path), path)
    if '"dialogue_id"' in text and '"turns"' in text:
        given: list[tuple[str, Turns]] = [
            (row["dialogue_id"], {turn["turn"]: turn for turn in row["turns"]})
            for row in read_predictions(path)
        ]
    else:
        by_id = checked(dict[str, list[PredictedTurn | None]], parse_json(text, path), str(path))
        given = [
            (key, {2 * n + 1: turn for n, turn in enumerate(turns) if turn})
            for key, turns in by_id.items()
        ]
    counts = Counter(multiwoz_key(key) for key, _ in given)
    if twice := [key for key, count in counts.items() if count > 1]:
        raise InputError(f"Dialogues that {path} predicts twice: {some_of(twice)}.")
    return {multiwoz_key(key): turns for key, turns in given}


def _dialogues(path: Path) -> dict[str, Json]:
    """From a JSON file, or from those in a zip."""
    found = {}
    [(_, inside)] = folders([path])
    for file in (file for folder in inside for file in folder.files):
        if file.named or (file.name.suffix == ".json" and "ListFile" not in file.name.name):
            content = parse_json(decode_json(file.read(), file.shown), file.shown)
            for key, raw in content.items() if isinstance(content, dict) else ():
                if isinstance(raw, dict) and "log" in raw:
                    found[multiwoz_key(key)] = raw
    if not found:
        raise InputError(
            f"{path} holds no MultiWOZ 2.0 or 2.1 dialogues. Only those versions have the goals "
            "that Inform and Success need."
        )
    return found
