"""The admin's decisions on candidates and annotators."""

from accentor_collect.errors import InputError
from accentor_collect.stats.aggregation import LABEL_OF
from accentor_collect.store.crowd import labels, people, tasks
from accentor_collect.store.database import Database
from accentor_collect.workflows.crowd import checks, settling
from accentor_collect.workflows.crowd.setup import labelling_study


def decide(
    database: Database, candidate_id: int, justification: str | None, *, gold: bool = False
) -> int:
    """Give a candidate a label that wins over any other, or with None take that label back.

    Returns the key of its dialogue.
    """
    if justification is not None and justification not in LABEL_OF:
        raise InputError(f"A label must be one of: {', '.join(LABEL_OF)}.")
    with database.exclusive() as connection:
        candidate = labels.candidate(connection, candidate_id)
        if candidate is None:
            raise InputError(f"There is no candidate {candidate_id}.")
        if justification is None:
            labels.withdraw(connection, candidate_id)
            labels.mark_changed(connection, candidate.dialogue_pk)
        else:
            labels.decide(
                connection, candidate_id, LABEL_OF[justification], justification, gold=gold
            )
        if candidate.task_id:
            settling.settle(connection, tasks.task(connection, candidate.task_id))
        checks.rebuild_gold(connection, labelling_study(connection).id, candidate.dialogue_pk)
    return candidate.dialogue_pk


def set_blocked(database: Database, annotator_id: int, *, blocked: bool) -> None:
    with database.exclusive() as connection:
        found = people.find_annotators(connection, id=annotator_id)
        if not found:
            raise InputError(f"There is no annotator {annotator_id}.")
        settling.set_blocked(connection, found[0], blocked=blocked)
