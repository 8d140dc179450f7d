"""Finding dialogues and disputed candidates for the dashboard."""

import json
from collections.abc import Sequence

from sqlalchemy import exists, func, or_, select, text

from accentor_collect.store.crowd.counts import IS_TIE
from accentor_collect.store.crowd.labels import JUDGED
from accentor_collect.store.crowd_tables import decisions, items
from accentor_collect.store.database import Connection, Record
from accentor_collect.store.tables import candidates, dialogues, labels

_JUDGED = select(
    candidates,
    *labels.c["label", "justification", "origin", "labelled_by"],
    *items.c["task_id", "good", "bad", "wanted"],
    *decisions.c["replaced", "gold"],
).select_from(JUDGED)


def search(connection: Connection, words: str, after: int, limit: int) -> Sequence[Record]:
    """Dialogues past the key `after` whose id, turns, or selected or labelled chit-chat match."""
    own = candidates.c.dialogue_pk == dialogues.c.id
    selected = select(func.count()).where(own, candidates.c.rank.is_not(None))
    labelled = select(func.count()).select_from(candidates.join(labels)).where(own)
    query = select(
        dialogues,
        selected.scalar_subquery().label("selected"),
        labelled.scalar_subquery().label("labelled"),
        labelled.where(labels.c.label == "good").scalar_subquery().label("good"),
    )
    if words:
        matches = candidates.c.text.icontains(words, autoescape=True)
        has_label = candidates.c.id.in_(select(labels.c.candidate_id))
        as_json = {json.dumps(words, ensure_ascii=escape)[1:-1] for escape in (True, False)}
        query = query.where(
            or_(
                dialogues.c.dialogue_id.icontains(words, autoescape=True),
                *(dialogues.c.turns.icontains(form, autoescape=True) for form in as_json),
                exists().where(own, candidates.c.rank.is_not(None), matches),
                dialogues.c.id.in_(select(candidates.c.dialogue_pk).where(has_label, matches)),
            )
        )
    page = query.where(dialogues.c.id > after).order_by(dialogues.c.id).limit(limit)
    return connection.execute(page).all()


def candidates_of(connection: Connection, pk: int) -> Sequence[Record]:
    """Every candidate of a dialogue with its label and votes, the best first."""
    order = (
        candidates.c.rank.nulls_last(),
        candidates.c.score.desc().nulls_last(),
        candidates.c.id,
    )
    return connection.execute(_JUDGED.where(candidates.c.dialogue_pk == pk).order_by(*order)).all()


def disputes(connection: Connection, after: int, limit: int, *, ties: bool) -> Sequence[Record]:
    """Open ties, or else all split votes that the admin has not decided."""
    undecided = func.coalesce(labels.c.origin, "crowd") == "crowd"
    split = (items.c.good > 0) & (items.c.bad > 0) & undecided
    query = _JUDGED.where(text(IS_TIE) if ties else split, items.c.candidate_id > after)
    return connection.execute(query.order_by(items.c.candidate_id).limit(limit)).all()
