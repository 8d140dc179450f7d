"""Tasks whose right answers are known: practice, qualification and hidden gold."""

import tomllib
from collections import defaultdict
from importlib.resources import files
from typing import Any

from accentor_collect.store.crowd import labels, tasks
from accentor_collect.store.database import Connection

_IMPORTED_GOLD_DIALOGUES = 100
_GOLD_CANDIDATES = 10  # in a task, as in real work


def starter_set() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("starter.toml").read_text(encoding="utf-8"))


def check_task(study_id: int, kind: str, subject: str, content: dict[str, Any]) -> dict[str, Any]:
    shared = {"study_id": study_id, "priority": 0, "opinions": 1}
    return {**shared, "kind": kind, "subject": subject, "content": content}


def install_starter_set(connection: Connection, study_id: int) -> None:
    if tasks.find(connection, study_id=study_id, kind="practice"):
        return
    rows = []
    for number, check in enumerate(starter_set()["checks"]):
        turns = [(n, ("user", "assistant")[n % 2], text) for n, text in enumerate(check["turns"])]
        fields = ("turn", "position", "label", "text", "why")
        candidates = [dict(zip(fields, row, strict=False)) for row in check["candidates"]]
        content = {"turns": turns, "candidates": candidates}
        rows.append(check_task(study_id, check["kind"], f"starter {number}", content))
    tasks.add(connection, rows)


def gather_imported_gold(connection: Connection, study_id: int) -> None:
    present = {task.dialogue_pk for task in tasks.find(connection, study_id=study_id, kind="gold")}
    for pk in labels.balanced_imports(connection, _IMPORTED_GOLD_DIALOGUES):
        if pk not in present:
            rebuild_gold(connection, study_id, pk)


def rebuild_gold(connection: Connection, study_id: int, pk: int) -> None:
    """Replace a dialogue's gold tasks. Whoever judged those candidates as work never gets them."""
    for task in tasks.find(connection, dialogue_pk=pk, kind="gold"):
        tasks.change(connection, task.id, opinions=0)
    dialogue, groups = labels.dialogue(connection, pk), defaultdict(list)
    spoken = dialogue.exchanges()
    for c in labels.gold_candidates(connection, pk):
        if c.turn in spoken and c.text.strip():
            known = {"turn": c.turn, "position": c.position, "text": c.text, "label": c.label}
            groups[c.subject or f"dialogue {pk}"].append(known)
    for subject, candidates in groups.items():
        content = {"turns": dialogue.turns, "candidates": candidates[:_GOLD_CANDIDATES]}
        tasks.add(
            connection, [check_task(study_id, "gold", subject, content) | {"dialogue_pk": pk}]
        )
