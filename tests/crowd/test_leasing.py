import json
import subprocess
import sys
from collections import Counter

import pytest
from annotation_crowd import fill
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select, update

from accentor_collect.errors import InputError
from accentor_collect.store.crowd_tables import annotators, answers, assignments, seats, tasks
from accentor_collect.store.database import Database
from accentor_collect.store.tables import candidates, dialogues
from accentor_collect.workflows.crowd import adjudication, setup
from accentor_collect.workflows.crowd.desk import NotYourTask
from tests.crowd.jobs import BAD, GOOD, LEASE, Job, texts

RACE = """
import json, multiprocessing, sys
from accentor_collect.store.database import Database
from accentor_collect.workflows.crowd.desk import Desk
from accentor_collect.workflows.crowd.job import Answer

def work(me):
    desk = Desk(Database(sys.argv[1]))
    start.wait()
    screen = desk.current(me)
    while screen["show"] == "task":
        screen = desk.submit(me, screen["id"], 1, Answer(["social"] * 10, [""] * 10))

forking, everyone = multiprocessing.get_context("fork"), json.loads(sys.argv[2])
start = forking.Barrier(len(everyone))
racers = [forking.Process(target=work, args=[me]) for me in everyone]
for racer in racers:
    racer.start()
for racer in racers:
    racer.join()
sys.exit(any(racer.exitcode for racer in racers))
"""


def test_sixteen_processes_racing_for_twenty_dialogues_leave_sixty_answers(db_url):
    with Database(db_url) as database:
        job = Job(database, dialogues=20)
        job.ask(3)
        everyone = [job.join(f"racer {number}") for number in range(16)]
        subprocess.run([sys.executable, "-c", RACE, db_url, json.dumps(everyone)], check=True)
        given = job.rows(select(assignments.c["task_id", "annotator_id"]).join(answers))
        assert len(given) == len(set(given)) == job.count(assignments) == 60
        assert set(Counter(task for task, _ in given).values()) == {3}
        assert (len(job.labels()), job.count(seats)) == (200, 0)


def test_a_reload_gives_the_same_task(job):
    me = job.join("Ann")
    assert job.desk.current(me) == job.desk.current(me)
    assert job.count(assignments) == 1


def test_a_held_seat_is_not_given_away_until_its_lease_ends(job):
    ann, bob = job.join("Ann"), job.join("Bob")
    held = job.desk.current(ann)
    assert len(job.answer_all(bob)) == 3
    assert job.desk.current(bob)["others_hold_work"]
    job.later += LEASE + 1
    assert texts(job.desk.current(bob)) == texts(held)


def test_a_break_frees_the_seat_at_once(job):
    ann, bob = job.join("Ann"), job.join("Bob")
    held = job.desk.current(ann)
    job.desk.pause(ann)
    assert texts(job.desk.current(bob)) == texts(held)
    assert texts(job.desk.current(ann)) != texts(held)


def test_a_slow_answer_counts_if_nobody_took_the_seat(job):
    me = job.join("Ann")
    screen = job.desk.current(me)
    job.later += 10 * LEASE
    job.answer(me, screen=screen)
    assert job.labels() == dict.fromkeys(texts(screen), GOOD)


def test_an_answer_without_a_seat_is_stored_and_paid_but_not_counted(job):
    ann, bob = job.join("Ann"), job.join("Bob")
    screen = job.desk.current(ann)
    job.later += LEASE + 1
    job.answer(bob, BAD)
    assert job.desk.current(ann, begun=screen["id"])["id"] == screen["id"]
    job.answer(ann, GOOD, screen=screen)
    assert job.labels() == dict.fromkeys(texts(screen), BAD)
    assert (job.count(answers), job.annotator(ann).done) == (2, 1)


def test_a_submit_sent_twice_is_stored_once(job):
    me = job.join("Ann")
    screen = job.desk.current(me)
    assert job.answer(me, screen=screen) == job.answer(me, screen=screen)
    assert (job.count(answers), job.annotator(me).done) == (1, 1)


def test_a_correction_is_a_new_revision_that_a_delayed_retry_cannot_undo(job):
    me = job.join("Ann")
    screen = job.desk.current(me)
    job.answer(me, GOOD, screen=screen)
    job.answer(me, BAD, screen=screen, revision=2)
    job.answer(me, GOOD, screen=screen)
    assert set(job.labels().values()) == {BAD}
    job.answer(me, GOOD, screen=screen, revision=3)
    assert set(job.labels().values()) == {GOOD}
    assert (job.count(answers), job.annotator(me).done) == (3, 1)


@pytest.mark.parametrize("choices", [["banana"] * 10, ["good"] * 10, [GOOD] * 9, [GOOD] * 11])
def test_a_wrong_answer_changes_nothing(job, choices):
    me = job.join("Ann")
    with pytest.raises(InputError):
        job.answer(me, choices)
    assert job.count(answers) == 0


def test_nobody_answers_anothers_task(job):
    screen = job.desk.current(job.join("Ann"))
    with pytest.raises(NotYourTask):
        job.answer(job.join("Bob"), screen=screen)


def test_new_dialogues_reach_an_annotator_who_waits(job):
    me = job.join("Ann")
    job.answer_all(me)
    fill(job.database, 2)
    assert len(job.answer_all(me)) == 2


def test_ranking_again_changes_only_the_tasks_not_yet_shown(job):
    me = job.join("Ann")
    shown = job.desk.current(me)
    job.run(update(candidates).where(candidates.c.rank > 4).values(rank=None))
    job.run(update(dialogues).values(selection_changed=True))
    done = job.answer_all(me)
    assert done[0] == shown
    assert [len(screen["candidates"]) for screen in done] == [10, 4, 4, 4]


def test_asking_for_more_opinions_reaches_finished_dialogues_too(job):
    ann = job.join("Ann")
    job.answer(ann)
    job.desk.pause(ann)
    job.ask(2)
    assert len(job.labels()) == 10  # a paid label stays until there is a better one
    assert [len(job.answer_all(job.join(name))) for name in ("Bob", "Cat", "Dan")] == [4, 3, 0]


def test_the_number_of_opinions_is_remembered(job):
    job.ask(3)
    assert setup.prepare(job.database).opinions == 3
    assert job.count(seats) == 12


STEPS = st.tuples(
    st.sampled_from(["fetch", "answer", "answer", "resend", "pause", "wait", "stop", "pardon"]),
    st.integers(0, 3),
)


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(opinions=st.integers(1, 3), steps=st.lists(STEPS, min_size=10, max_size=40))
def test_any_order_of_events_ends_with_the_opinions_asked_for(opinions, steps):
    with Database(":memory:") as database:
        job = Job(database, dialogues=3)
        job.ask(opinions)
        everyone = [job.join(f"person {number}") for number in range(4)]
        screens, sent, pardoned = {}, {}, False
        for step, who in steps:
            me = everyone[who]
            if step == "fetch":
                screens[me] = job.desk.current(me)
            elif step == "answer":  # perhaps a task whose lease has long ended
                screen = screens.get(me) or job.desk.current(me)
                if screen["show"] == "task":
                    screens[me] = job.answer(me, screen=screen)
                    sent[screen["id"]] = me, screen
            elif step == "resend":
                for sender, screen in list(sent.values())[-2:]:
                    job.answer(sender, screen=screen)
            elif step == "pause":
                job.desk.pause(me)
            elif step == "wait":
                job.later += LEASE * 0.6
            else:
                pardoned |= step == "pardon"
                adjudication.set_blocked(database, me, blocked=step == "stop")
            assert job.count(answers) == len(sent)
            for task, people in counted(job).items():
                assert len(people) == len(set(people))
                assert len(people) <= opinions or pardoned  # a pardon brings old answers back
                assert job.count(seats, task_id=task) == max(opinions - len(people), 0)
        job.later += LEASE + 1
        for number in range(opinions):
            job.answer_all(job.join(f"latecomer {number}"))
        assert all(len(people) >= opinions for people in counted(job).values())
        assert (len(job.labels()), job.count(seats)) == (30, 0)


def counted(job):
    """Who has a counted answer to each task."""
    query = select(assignments.c["task_id", "annotator_id"]).join(annotators)
    rows = job.rows(query.where(assignments.c.state == "done", ~annotators.c.blocked))
    return {
        key: [who for task, who in rows if task == key] for (key,) in job.rows(select(tasks.c.id))
    }
