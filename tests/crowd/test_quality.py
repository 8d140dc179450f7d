import json

from annotation_quality import simulate
from sqlalchemy import insert, select

from accentor_collect.store.crowd_tables import answers, seats
from accentor_collect.store.tables import candidates, labels
from accentor_collect.workflows.crowd import adjudication, dashboard
from tests.crowd.jobs import BAD, GOOD, IS_GOOD, careful, contrary, texts


def candidate_id(job, text):
    return job.rows(select(candidates.c.id).filter_by(text=text))[0].id


def is_check(screen):
    return texts(screen)[0] in IS_GOOD


def test_quality_control_beats_a_majority_of_three_for_fewer_answers():
    result = simulate(dialogues=400, seed=0)
    assert result["error_ratio"] <= 0.55
    assert 2 <= result["answers_per_candidate"] <= 2.6


def test_only_candidates_in_doubt_get_a_third_opinion(job):
    job.ask(adaptive=True)
    first = job.answer_all(job.join("Ann"))[0]
    job.answer_all(
        job.join("Bob"), lambda s: [BAD if t in texts(first)[:2] else GOOD for t in texts(s)]
    )
    assert len(job.labels()) == 38
    (third,) = job.answer_all(job.join("Cat"), BAD)
    assert texts(third) == texts(first)[:2]
    assert job.labels()[texts(first)[0]] == BAD


def test_a_tie_stays_open_until_the_admin_decides_and_that_decision_wins(job):
    job.ask(2)
    ann, bob = job.join("Ann"), job.join("Bob")
    screen = job.desk.current(ann)
    job.answer(ann, GOOD)
    job.answer(bob, BAD)
    assert job.labels() == {}
    text = texts(screen)[0]
    adjudication.decide(job.database, candidate_id(job, text), "useful")
    job.answer(ann, BAD, screen=screen, revision=2)
    assert job.labels() == dict.fromkeys(texts(screen), BAD) | {text: "useful"}
    adjudication.decide(job.database, candidate_id(job, text), None)
    assert job.labels()[text] == BAD


def import_labels(job, pk):
    rows = job.rows(select(candidates).filter_by(dialogue_pk=pk).order_by(candidates.c.id))
    known = {row.text: (GOOD, BAD)[row.id % 2] for row in rows}
    values = [
        {
            "candidate_id": row.id,
            "label": ("good", "bad")[row.id % 2],
            "justification": known[row.text],
        }
        | {"labelled_by": "human", "origin": "imported"}
        for row in rows
    ]
    job.run(insert(labels).values(values))
    return known


def test_the_crowd_never_overwrites_an_imported_label(job, db_url, cli):
    me = job.join("Ann")
    job.desk.current(me)
    known = import_labels(job, 1)
    job.answer(me, "useful")
    cli("crowd", "aggregate", "--db", db_url)
    assert job.labels() == known
    text = next(iter(known))
    adjudication.decide(job.database, candidate_id(job, text), "useful")
    adjudication.decide(job.database, candidate_id(job, text), None)
    assert job.labels() == known


def test_failing_gold_stops_someone_and_the_admin_can_reverse_it(job):
    honest = job.join("Ann")
    job.desk.chance.random = lambda: 0.9  # no gold yet
    me = job.join("Bob", job.link(gold_rate=0.1))
    check = job.answer(me, screen=job.desk.current(me))
    job.desk.chance.random = lambda: 0.0
    check = job.answer(me, screen=check)
    assert is_check(check) and len(job.labels()) == 20
    assert job.answer(me, contrary, screen=check) == {"show": "page"}
    stopped = job.annotator(me)
    assert (stopped.stage, stopped.gold_right, stopped.gold_wrong) == ("screened_out", 0, 10)
    assert (job.labels(), job.count(seats), job.count(answers)) == ({}, 4, 3)

    job.answer(honest, BAD)
    adjudication.set_blocked(job.database, me, blocked=False)
    assert set(job.labels().values()) == {GOOD} and len(job.labels()) == 10  # the other ten tie
    assert job.desk.current(me)["show"] == "task"


def test_gold_is_scored_by_candidate_and_looks_like_work(job):
    job.desk.chance.random = lambda: 0.0
    me = job.join("Ann", job.link(gold_rate=0.1))
    check = job.desk.current(me)
    work = job.answer(me, contrary(check)[:2] + careful(check)[2:], screen=check)
    assert (job.annotator(me).gold_right, job.annotator(me).gold_wrong) == (8, 2)
    assert is_check(check) and not is_check(work)
    assert check.keys() == work.keys()
    assert (
        check["candidates"][0].keys()
        == work["candidates"][0].keys()
        == {"turn", "position", "text"}
    )
    assert job.labels() == {}


def test_imported_and_adjudicated_labels_become_gold(job):
    imported = import_labels(job, 1)
    decided = job.rows(select(candidates).filter_by(dialogue_pk=2))[0]
    adjudication.decide(job.database, decided.id, GOOD, gold=True)
    me = job.join("Ann", job.link(gold_rate=0.5))
    job.desk._gold_is_due = lambda _: True
    job.answer_all(
        me, lambda s: [imported.get(t, c) for t, c in zip(texts(s), careful(s), strict=True)]
    )
    assert (job.annotator(me).gold_right, job.annotator(me).gold_wrong) == (50 + 10 + 1, 0)


def test_a_suggested_wording_goes_to_someone_else(sample_job, cli):
    ann, bob = sample_job.join("Ann"), sample_job.join("Bob")
    screen = sample_job.desk.current(ann)
    notes = [" What a  lovely plan! ", texts(screen)[1], *[""] * 8]
    for _ in range(2):
        sample_job.answer(ann, BAD, screen=screen, notes=notes)
    assert len(sample_job.answer_all(ann)) == 19
    (suggested,) = sample_job.answer_all(bob, "useful")
    assert suggested["candidates"] == [screen["candidates"][0] | {"text": "What a lovely plan!"}]
    cli("export", "out.jsonl", "--format", "jsonl")
    with open("out.jsonl") as file:  # noqa: PTH123
        (row,) = [row for row in map(json.loads, file) if row["generator"] == "human"]
    assert (row["justification"], row["labelled_by"]) == ("useful", "human")


def test_flags_strictness_and_agreement(job):
    job.ask(2)
    hasty, steady = job.join("Hasty"), job.join("Steady")
    job.answer_all(hasty, GOOD)
    for _ in range(4):
        screen = job.desk.current(steady)
        job.later += 50
        job.answer(steady, [GOOD] * 6 + [BAD] * 4, screen=screen)
    first, second = dashboard.annotators(job.database)
    assert (first.flags, second.flags) == (["too fast", "constant answers"], [])
    assert (first.strictness, second.strictness) == (-0.4, 0.4)
    assert 5 <= second.seconds_per_answer < 8
    assert dashboard.overview(job.database)["agreement"][:2] == (40, 0.6)


def test_aggregate_by_either_method(sample_job, cli):
    sample_job.ask(3)
    for name in ("Ann", "Bob"):
        sample_job.answer(sample_job.join(name), [GOOD] * 5 + [BAD] * 5)
    sample_job.answer_all(sample_job.join("Cat"), [GOOD] * 5 + [BAD] * 5)
    assert "10 labelled, 0 of them new or changed; 190 open" in cli("crowd", "aggregate").stdout
    cli("crowd", "aggregate", "--method", "dawid-skene", "--unfinished")
    assert list(sample_job.labels().values()).count(GOOD) == 100 == len(sample_job.labels()) / 2
