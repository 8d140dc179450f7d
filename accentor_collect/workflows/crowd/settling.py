"""Keeping final labels and seats true to the answers that count."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from accentor_collect.stats import gold
from accentor_collect.stats.aggregation import LABEL_OF, Verdict, Vote, dawid_skene, majority
from accentor_collect.store.crowd import answers, labels, people, seats, tasks
from accentor_collect.store.database import Connection, Database, Record
from accentor_collect.workflows.crowd.terms import Stage


def votes_by_candidate(counted: Iterable[Record]) -> dict[int, list[Vote]]:
    votes = defaultdict(list)
    for answer in counted:
        annotator, accuracy = (
            answer.annotator_id,
            gold.accuracy(answer.gold_right, answer.gold_wrong),
        )
        for candidate_id, choice in zip(answer.layout, answer.choices, strict=True):
            votes[candidate_id].append(Vote(annotator, choice, accuracy))
    return votes


def settle(connection: Connection, task: Record, *, keep_labels: bool = False) -> None:
    """Work out a task's tallies, labels and seats afresh. It is safe to repeat.

    With `keep_labels`, a label stays although it now waits for more opinions.
    """
    counted = answers.counted(connection, task.id)
    if task.dialogue_pk is None:  # a pair to compare
        seats.resize(connection, task, max(task.opinions - len(counted), 0))
        return
    votes = votes_by_candidate(counted)
    withdrawn = task.author_id and people.annotator(connection, task.author_id).blocked
    tallies, dropped, added = [], [], []
    for item in labels.tallies(connection, task.id):
        key, wanted = item.candidate_id, 0
        if item.origin in (None, "crowd"):
            verdict = majority(votes[key], task.opinions, adaptive=task.adaptive)
            wanted = 0 if withdrawn else verdict.wanted
            differs = verdict[:2] != (item.justification, item.confidence)
            if differs and (verdict.justification or not keep_labels):
                dropped += [key] if item.origin else []
                added += _label_rows({key: verdict})
        given = [LABEL_OF[vote.justification] for vote in votes[key]]
        first = given[: task.opinions]
        tallies.append(
            {"key": key, "wanted": wanted, "good": given.count("good"), "bad": given.count("bad")}
            | {"first_good": first.count("good"), "first_bad": first.count("bad")}
        )
    labels.set_tallies(connection, tallies)
    labels.replace_crowd_labels(connection, dropped, added)
    seats.resize(connection, task, max(tally["wanted"] for tally in tallies))
    if len(counted) > 1:
        answers.update_assignments(
            connection, [_strictness(a, votes, task.opinions) for a in counted]
        )


def _strictness(answer: Record, votes: dict[int, list[Vote]], opinions: int) -> dict[str, Any]:
    """How many more bad labels an answer holds than other people gave to the same candidates."""
    compared, harsher = 0, 0.0
    for candidate_id in answer.layout:
        bad = {
            v.annotator: LABEL_OF[v.justification] == "bad" for v in votes[candidate_id][:opinions]
        }
        own = bad.pop(answer.annotator_id, None)
        if bad and own is not None:
            compared += 1
            harsher += own - sum(bad.values()) / len(bad)
    return {"key": answer.id, "compared": compared, "harsher": harsher}


def _label_rows(verdicts: dict[int, Verdict]) -> list[dict[str, Any]]:
    return [
        {
            "candidate_id": key,
            "label": LABEL_OF[reason],
            "justification": reason,
            "confidence": sure,
        }
        for key, (reason, sure, _) in verdicts.items()
        if reason
    ]


def set_blocked(connection: Connection, annotator: Record, *, blocked: bool) -> None:
    """Stop counting someone's answers and reopen their seats, or reverse that for good."""
    changes: dict[str, Any] = {"blocked": blocked}
    if blocked:
        seats.release(connection, annotator.id)
    else:
        changes["pardoned"] = True
        if annotator.stage == Stage.SCREENED_OUT:
            changes["stage"] = Stage.WORK
    people.update_annotator(connection, annotator.id, **changes)
    for task in tasks.touched_by(connection, annotator.id):
        settle(connection, task)


def aggregate(database: Database, method: str, *, unfinished: bool = False) -> dict[str, int]:
    """Decide the crowd's labels again, by `majority` or `dawid-skene`.

    With `unfinished`, candidates that still wait for opinions are decided on those they have.
    """
    with database.read() as connection:
        studies = people.find_studies(connection, kind="label")
        counted = [a for study in studies for a in answers.counted_in_study(connection, study.id)]
    votes = votes_by_candidate(counted)
    if method == "dawid-skene" and votes:
        verdicts = dawid_skene(votes)  # slow, so annotators are not kept waiting for it
    else:
        verdicts = {key: majority(given, len(given)) for key, given in votes.items()}
    with database.exclusive() as connection:
        now = [a for study in studies for a in answers.counted_in_study(connection, study.id)]
        current = votes_by_candidate(now)
        items = labels.open_to_the_crowd(connection)
        decided = {
            item.candidate_id: verdicts[item.candidate_id]
            for item in items
            if (unfinished or not item.wanted)
            and _choices(current[item.candidate_id]) == _choices(votes[item.candidate_id])
        }
        rows = _label_rows(decided)
        labels.replace_crowd_labels(connection, decided, rows)
    before = {item.candidate_id: item.label for item in items}
    changed = sum(row["label"] != before[row["candidate_id"]] for row in rows)
    labelled = len(rows) + sum(1 for key in before.keys() - decided.keys() if before[key])
    return {"labelled": labelled, "changed": changed, "open": len(items) - labelled}


def _choices(votes: list[Vote]) -> list[tuple[int, str]]:
    return [(vote.annotator, vote.justification) for vote in votes]
