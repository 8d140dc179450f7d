"""Handing out tasks and taking in answers. Each call is one transaction."""

import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from accentor_collect.errors import InputError
from accentor_collect.stats import gold
from accentor_collect.store.crowd import answers, people, seats, tasks
from accentor_collect.store.database import Connection, Database, Record
from accentor_collect.workflows.crowd.comparing import Comparing
from accentor_collect.workflows.crowd.job import LONGEST_NOTE, Answer, Job
from accentor_collect.workflows.crowd.labelling import Labelling
from accentor_collect.workflows.crowd.settling import set_blocked
from accentor_collect.workflows.crowd.terms import TASK_STAGES, Stage

JOBS: dict[str, Job] = {"label": Labelling(), "compare": Comparing()}
Screen = dict[str, Any]


class NotYourTask(InputError):
    """The assignment is someone else's, or does not exist."""


@dataclass
class Desk:
    database: Database
    lease_seconds: float = 20 * 60
    clock: Callable[[], float] = time.time
    chance: random.Random = field(default_factory=random.SystemRandom)

    def current(self, annotator_id: int, *, begun: int | None = None) -> Screen:
        """The annotator's task, with its lease renewed, or else their next one.

        `begun` names a task that their page holds answers for. They may finish it even if its
        seat has gone to someone else.
        """
        with self.database.exclusive() as connection:
            return self._screen(connection, people.annotator(connection, annotator_id), begun)

    def pause(self, annotator_id: int) -> None:
        with self.database.exclusive() as connection:
            seats.release(connection, annotator_id)

    def submit(
        self,
        annotator_id: int,
        assignment_id: int,
        revision: int,
        answer: Answer,
        *,
        begun: int | None = None,
    ) -> Screen:
        """Store an answer or a correction, once however often it is sent. Returns the next task."""
        answer = Answer(answer.choices, [" ".join(note.split()) for note in answer.notes])
        if any(len(note) > LONGEST_NOTE for note in answer.notes):
            raise InputError(f"Please keep to {LONGEST_NOTE} characters.")
        with self.database.exclusive() as connection:
            annotator = people.annotator(connection, annotator_id)
            assignment = answers.assignment(connection, assignment_id, annotator_id)
            if assignment is None:
                raise NotYourTask("This task is not yours.")
            task = tasks.task(connection, assignment.task_id)
            JOBS[annotator.kind].validate(task, assignment.layout, answer)
            if not _is_repeat(connection, assignment, revision, answer):
                self._store(connection, annotator, task, assignment, answer)
                annotator = people.annotator(connection, annotator_id)
            return self._screen(connection, annotator, begun)

    def _store(
        self,
        connection: Connection,
        annotator: Record,
        task: Record,
        assignment: Record,
        answer: Answer,
    ) -> None:
        job, now, is_first = JOBS[annotator.kind], self.clock(), assignment.revision == 0
        paid = task.kind in ("work", "gold")
        if not is_first and (not paid or annotator.stage != Stage.WORK or annotator.revoked):
            raise InputError("These answers can no longer be changed.")
        positive, correct = job.count(task, assignment.layout, answer)
        size, revision = len(answer.choices), assignment.revision + 1
        stored = {
            "key": assignment.id,
            "revision": revision,
            "positive": positive,
            "correct": correct,
        }
        if is_first:
            seated = assignment.state == "open" and (
                task.kind != "work"
                or annotator.blocked  # uncounted, so the seat stays free
                or seats.fill(connection, task.id, annotator.id, now)
            )
            stored |= {"state": "done" if seated else "late", "submitted_at": now, "answered": size}
        answers.append(
            connection,
            assignment_id=assignment.id,
            revision=revision,
            created_at=now,
            **answer._asdict(),
        )
        answers.update_assignments(connection, [stored])

        changes: dict[str, Any] = {}
        if assignment.id == annotator.assignment_id:
            changes["assignment_id"] = None
        if paid and is_first:
            changes |= {"done": annotator.done + 1, "answered": annotator.answered + size}
        if task.kind == "gold":
            gained = correct - assignment.correct
            changes["gold_right"] = annotator.gold_right + gained
            changes["gold_wrong"] = annotator.gold_wrong + size * is_first - gained
        if task.kind == annotator.stage == Stage.QUALIFICATION:
            changes["tries"] = annotator.tries + 1
            if correct >= job.pass_share * size:
                changes["stage"] = Stage.WORK
            elif changes["tries"] >= job.tries:
                changes["stage"] = Stage.SCREENED_OUT
        if changes:
            people.update_annotator(connection, annotator.id, **changes)
        if task.kind == "work":
            job.record(connection, task, assignment, answer)
        failed = task.kind == "gold" and gold.fails(changes["gold_right"], changes["gold_wrong"])
        if failed and not annotator.pardoned:
            set_blocked(connection, annotator, blocked=True)

    def _screen(self, connection: Connection, annotator: Record, begun: int | None) -> Screen:
        quota, job = annotator.terms["quota"], JOBS[annotator.kind]
        if annotator.stage not in TASK_STAGES:
            return {"show": "page"}
        if quota and annotator.done >= quota:
            return self._move(connection, annotator, Stage.COMPLETE)
        if annotator.blocked:
            return self._move(connection, annotator, Stage.SCREENED_OUT)
        held = self._resume(connection, annotator, begun) or self._hand_out(connection, annotator)
        progress = {"stage": annotator.stage, "done": annotator.done, "quota": quota}
        if held:
            task, assignment = held
            screen = {"show": "task", "id": assignment.id, **progress}
            screen |= job.screen(connection, task, assignment.layout)
            if annotator.stage == Stage.QUALIFICATION:
                size = len(screen.get("candidates") or screen["questions"])
                screen["test"] = {"try": annotator.tries + 1, "tries": job.tries}
                screen["test"]["needed"] = math.ceil(job.pass_share * size)
            return screen
        if annotator.stage != Stage.WORK and not annotator.revoked:
            following = TASK_STAGES[TASK_STAGES.index(annotator.stage) + 1]
            return self._move(connection, annotator, following)
        if annotator.terms["prolific"] or annotator.revoked:
            return self._move(connection, annotator, Stage.NO_WORK)
        waiting = seats.any_left(connection, annotator.study_id, annotator.person)
        return {"show": "idle", "others_hold_work": waiting, **progress}

    def _move(self, connection: Connection, annotator: Record, stage: Stage) -> Screen:
        people.update_annotator(connection, annotator.id, stage=stage)
        seats.release(connection, annotator.id)
        return self._screen(connection, people.annotator(connection, annotator.id), None)

    def _resume(
        self, connection: Connection, annotator: Record, begun: int | None
    ) -> tuple[Record, Record] | None:
        if annotator.assignment_id is None:
            return None
        assignment = answers.assignment(connection, annotator.assignment_id, annotator.id)
        assert assignment is not None
        task, now = tasks.task(connection, assignment.task_id), self.clock()
        if (
            task.kind != "work"
            or seats.renew(connection, task.id, annotator.id, now, now + self.lease_seconds)
            or begun == assignment.id
        ):
            return task, assignment
        answers.update_assignments(connection, [{"key": assignment.id, "state": "lapsed"}])
        people.update_annotator(connection, annotator.id, assignment_id=None)
        if JOBS[annotator.kind].offered_again:
            seats.forget_seen(connection, annotator.person, task)
        return None

    def _hand_out(self, connection: Connection, annotator: Record) -> tuple[Record, Record] | None:
        task_id = None if annotator.revoked else self._choose(connection, annotator)
        if task_id is None:
            return None
        task = tasks.task(connection, task_id)
        if not task.shown:
            tasks.freeze(connection, task.id)
        seats.mark_seen(connection, annotator.person, task)
        layout = JOBS[annotator.kind].lay_out(connection, task, self.chance)
        assignment = answers.assign(connection, task.id, annotator.id, layout, self.clock())
        people.update_annotator(connection, annotator.id, assignment_id=assignment.id)
        return task, assignment

    def _choose(self, connection: Connection, annotator: Record) -> int | None:
        if annotator.stage != Stage.WORK:
            return self._check(connection, annotator, annotator.stage)
        if annotator.kind == "label":
            tasks.follow_selection(connection, annotator.study_id, **annotator.options)
        elif (
            people.done_in_study(connection, annotator.person, annotator.study_id)
            >= annotator.options["cap"]
        ):
            return None
        if (
            self._gold_is_due(annotator)
            and seats.any_left(connection, annotator.study_id, annotator.person)
            and (task_id := self._check(connection, annotator, "gold"))
        ):
            return task_id
        now = self.clock()
        return seats.claim(connection, annotator, now, now + self.lease_seconds)

    def _check(self, connection: Connection, annotator: Record, kind: str) -> int | None:
        unseen = tasks.unseen_checks(connection, annotator, kind)
        return self.chance.choice(unseen) if unseen else None

    def _gold_is_due(self, annotator: Record) -> bool:
        """At the link's rate, and more often for someone who looks like guessing."""
        rate, right, wrong = (
            annotator.terms["gold_rate"],
            annotator.gold_right,
            annotator.gold_wrong,
        )
        if not rate or annotator.pardoned:
            return False
        due = right + wrong <= rate * annotator.answered or gold.suspicion(right, wrong) > 0
        return due and self.chance.random() < 0.5  # so that nobody can count their way to it


def _is_repeat(connection: Connection, assignment: Record, revision: int, answer: Answer) -> bool:
    """Whether this answer was stored as that revision or a later one."""
    if assignment.revision == 0:
        return False
    stored = answers.revisions(connection, assignment.id)[min(revision, assignment.revision) - 1 :]
    return any(Answer(row.choices, row.notes) == answer for row in stored)
