"""Storing runs and their candidates."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, exists, insert, or_, select, update

from accentor_collect.domain import Candidate
from accentor_collect.store.tables import candidates, dialogues, labels, replies, runs

_PROVENANCE = ("turn", "position", "text", "generator", "revision", "seed")
_VERDICT = ("rejected_by", "p_good", "signals", "score", "rank", "passed_over", "explored")
_RANKABLE = candidates.c.generator != "human"  # a suggested wording goes straight to annotators


class Settings(NamedTuple):
    """All that decides a run's result."""

    recipe: str
    seed: int
    revisions: str


def unfinished_run(connection: Connection) -> tuple[int, Settings] | None:
    """The last `generate` run, if it was interrupted."""
    query = select(runs).where(runs.c.command == "generate").order_by(runs.c.id.desc()).limit(1)
    row = connection.execute(query).first()
    if row is None or row.finished:
        return None
    return row.id, Settings(row.recipe, row.seed, row.revisions)


def start_run(connection: Connection, command: str, settings: Settings) -> int:
    statement = insert(runs).values(command=command, **settings._asdict()).returning(runs.c.id)
    return connection.execute(statement).scalar_one()


def finish_run(connection: Connection, run_id: int) -> None:
    connection.execute(update(runs).where(runs.c.id == run_id).values(finished=True))


def done_in_run(connection: Connection, run_id: int) -> list[int]:
    return list(connection.scalars(select(dialogues.c.id).where(dialogues.c.run_id == run_id)))


def waiting_dialogues(connection: Connection, settings: Settings) -> dict[int, int | None]:
    """Dialogues with nothing selected or labelled, and the run, if any, that left them so.

    One that these very settings left empty is not waiting: it would come out empty again.
    """
    same = select(runs.c.id).filter_by(**settings._asdict())
    own = candidates.c.dialogue_pk == dialogues.c.id
    query = select(dialogues.c.id, dialogues.c.run_id).where(
        or_(dialogues.c.run_id.is_(None), dialogues.c.run_id.not_in(same)),
        ~exists().where(own, candidates.c.rank.is_not(None)),
        ~exists().where(own, candidates.c.id == labels.c.candidate_id),
    )
    return {row.id: row.run_id for row in connection.execute(query.order_by(dialogues.c.id))}


def selected_texts(connection: Connection) -> Iterator[list[str]]:
    """The selected candidates of each dialogue that has some."""
    query = select(*candidates.c["dialogue_pk", "text"]).where(candidates.c.rank.is_not(None))
    rows = connection.execute(query.order_by(candidates.c.dialogue_pk))
    for _, group in groupby(rows, key=lambda row: row.dialogue_pk):
        yield [row.text for row in group]


def store_generated(
    connection: Connection,
    pk: int,
    generated: Sequence[Candidate],
    *,
    run_id: int,
    previous_run: int | None,
    ranker: str,
) -> bool:
    """Store a dialogue's candidates with its done mark, unless another process got there first."""
    unclaimed = (dialogues.c.id == pk, dialogues.c.run_id.is_not_distinct_from(previous_run))
    mark = (
        update(dialogues)
        .where(*unclaimed)
        .values(run_id=run_id, ranker=ranker, selection_changed=True)
    )
    if not connection.execute(mark).rowcount:
        return False
    earlier = {(c.turn, c.position, c.text): c.id for c in stored_candidates(connection, pk)}
    for candidate in generated:
        candidate.id = earlier.get((candidate.turn, candidate.position, candidate.text))
    _update(connection, [candidate for candidate in generated if candidate.id])
    new = [_row(c, _PROVENANCE + _VERDICT) for c in generated if not c.id]
    if new:
        connection.execute(insert(candidates).values(dialogue_pk=pk, run_id=run_id), new)
    return True


def rankable_dialogues(connection: Connection) -> dict[int, str | None]:
    """Dialogues with candidates, and the revision of the ranker that scored those."""
    has_some = exists().where(candidates.c.dialogue_pk == dialogues.c.id)
    query = select(*dialogues.c["id", "ranker"]).where(has_some).order_by(dialogues.c.id)
    return {row.id: row.ranker for row in connection.execute(query)}


def stored_candidates(connection: Connection, pk: int) -> list[Candidate]:
    query = select(*candidates.c[(*_PROVENANCE, "p_good", "rank", "id")])
    rows = connection.execute(
        query.where(candidates.c.dialogue_pk == pk, _RANKABLE).order_by(candidates.c.id)
    )
    return [Candidate(**row) for row in rows.mappings()]


def store_ranking(
    connection: Connection, pk: int, ranked: Sequence[Candidate], *, ranker: str, changed: bool
) -> None:
    values = {"ranker": ranker} | ({"selection_changed": True} if changed else {})
    connection.execute(update(dialogues).where(dialogues.c.id == pk).values(values))
    _update(connection, ranked)


def stored_reply(connection: Connection, digest: str) -> list[Any] | None:
    reply = connection.scalar(select(replies.c.reply).where(replies.c.request == digest))
    return None if reply is None else json.loads(reply)


def store_reply(connection: Connection, digest: str, reply: Sequence[Any]) -> None:
    if stored_reply(connection, digest) is None:
        connection.execute(insert(replies).values(request=digest, reply=json.dumps(reply)))


def _update(connection: Connection, stored: Sequence[Candidate]) -> None:
    if stored:
        rows = [_row(candidate, _VERDICT) | {"pk": candidate.id} for candidate in stored]
        connection.execute(update(candidates).where(candidates.c.id == bindparam("pk")), rows)


def _row(candidate: Candidate, columns: Sequence[str]) -> dict[str, Any]:
    row = {column: getattr(candidate, column) for column in columns}
    return row | {"signals": json.dumps(candidate.signals, separators=(",", ":"))}
