"""The candidates that make up the dataset: those that are selected or have a label."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, select, union_all

from accentor_collect.domain import Label, Position
from accentor_collect.store.tables import candidates, labels

_Item = TypeVar("_Item")

BATCH = 500


class DatasetCandidate(NamedTuple):
    turn: int
    position: Position
    text: str
    label: Label | None
    justification: str | None
    labelled_by: str | None
    confidence: float | None
    generator: str
    rank: int | None
    p_good: float | None
    id: int


def batches(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    """Pieces small enough for one query."""
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def dataset_candidates(
    connection: Connection, pks: Collection[int]
) -> defaultdict[int, list[DatasetCandidate]]:
    """By dialogue: imported ones in their order, then the others by turn and position.

    Both halves go through an index, so the rows of unselected candidates are never read.
    """
    columns = (
        *candidates.c["dialogue_pk", "turn", "position", "text"],
        *labels.c["label", "justification", "labelled_by", "confidence"],
        *candidates.c["generator", "rank", "p_good", "id"],
    )
    wanted = candidates.c.dialogue_pk.in_(pks)
    labelled = select(*columns).join_from(candidates, labels).where(wanted)
    waiting = (
        select(*columns)
        .outerjoin_from(candidates, labels)
        .where(wanted, candidates.c.rank.is_not(None), labels.c.candidate_id.is_(None))
    )
    found = defaultdict(list)
    for pk, *fields in connection.execute(union_all(labelled, waiting)).all():
        found[pk].append(DatasetCandidate(*fields))
    for rows in found.values():
        rows.sort(key=_order)
    return found


def _order(row: DatasetCandidate) -> tuple[Any, ...]:
    return (0, row.id) if row.generator == "imported" else (1, row.turn, row.position, row.id)
