"""Where the candidates came from, and what became of those that were not selected."""

import json
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from accentor_collect.store.sources import in_scope
from accentor_collect.store.tables import candidates, dialogues, runs


class Run(NamedTuple):
    command: str
    recipe: dict[str, Any]
    seed: int
    revisions: dict[str, Any]


def runs_behind(connection: Connection, corpus: str | None) -> list[Run]:
    """Each distinct run that generated for the corpus, and each later ranking, oldest first."""
    generated = set(
        connection.scalars(select(dialogues.c.run_id).where(*in_scope(corpus)).distinct())
    )
    generated.discard(None)
    found: list[Run] = []
    for row in connection.execute(select(runs).order_by(runs.c.id)):
        if row.id in generated or (found and row.command == "rank"):
            run = Run(row.command, json.loads(row.recipe), row.seed, json.loads(row.revisions))
            if run not in found:
                found.append(run)
    return found


def rejections(connection: Connection, corpus: str | None) -> dict[str | None, int]:
    """How many generated candidates each rule rejected. None counts those that passed."""
    query = select(candidates.c.rejected_by, func.count()).where(candidates.c.run_id.is_not(None))
    if corpus is not None:
        query = query.join_from(candidates, dialogues).where(*in_scope(corpus))
    rows = connection.execute(query.group_by(candidates.c.rejected_by))
    return {row[0]: row[1] for row in rows}
