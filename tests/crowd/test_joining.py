"""Invite links and Prolific, through the web app."""

import re
from pathlib import Path

import pytest

from accentor_collect.store.crowd_tables import annotators, seats
from accentor_collect.workflows.crowd import joining, payments, setup
from tests.crowd.jobs import GOOD, LEASE, careful, contrary


def arrive(job, link, participant="5f1a", session="s1"):
    visitor = job.visitor()
    query = f"PROLIFIC_PID={participant}&STUDY_ID=study&SESSION_ID={session}"
    return visitor, visitor.get(f"/join/{link.token}?{query}")


def codes_in(link, response):
    return [stage for stage, code in link.terms["codes"].items() if code in response.text]


def walk(job, link, strategy):
    """From the link to the last page. Returns the stages of the tasks, and that page."""
    visitor, first = arrive(job, link)
    seen = [first, visitor.post(visitor.path + "consent", agreed="yes")]
    seen += [visitor.post(visitor.path + "start"), visitor.call("task")]
    stages = []
    while (screen := seen[-1].json)["show"] == "task":
        stages.append(screen["stage"])
        seen.append(visitor.answer(screen, strategy(screen)))
    assert not any(codes_in(link, response) for response in seen)
    return stages, visitor.get(visitor.path)


def test_a_participant_earns_the_completion_code(job):
    link = job.prolific_link()
    stages, last = walk(job, link, careful)
    assert stages == ["practice", "qualification", "work", "work"]
    assert codes_in(link, last) == ["complete"]
    code = link.terms["codes"]["complete"]
    assert f'href="https://app.prolific.com/submissions/complete?cc={code}"' in last.text
    assert joining.find_annotator(job.database, name="5f1a").consented_at
    assert (job.count(seats), job.count(seats, holder_id=None)) == (2, 2)


def test_the_second_try_can_pass(job):
    def learner(screen):
        return contrary(screen) if screen.get("test", {}).get("try") == 1 else careful(screen)

    stages, _ = walk(job, job.prolific_link(), learner)
    assert stages == ["practice", "qualification", "qualification", "work", "work"]


@pytest.mark.parametrize("strategy", [contrary, lambda s: [GOOD] * len(s["candidates"])])
def test_two_failed_tries_screen_out(job, strategy):
    link = job.prolific_link()
    stages, last = walk(job, link, strategy)
    assert stages == ["practice", "qualification", "qualification"]
    assert codes_in(link, last) == codes_in(link, arrive(job, link)[1]) == ["screened_out"]


def test_no_work_has_its_own_code_before_any_test(job):
    link = job.prolific_link(quota=9)
    assert codes_in(link, walk(job, link, careful)[1]) == ["no_work"]
    assert codes_in(link, arrive(job, link, "late")[1]) == ["no_work"]


def test_no_task_comes_before_consent(job):
    link = job.prolific_link()
    visitor, _ = arrive(job, link)
    visitor.post(visitor.path + "start")
    assert visitor.call("task").json == {"show": "page"}
    declined = visitor.post(visitor.path + "consent", agreed="no")
    assert "return your submission" in declined.text and not codes_in(link, declined)
    assert visitor.call("task").json == {"show": "page"}


def test_a_closed_tab_resumes_but_a_prolific_id_alone_does_not(job):
    link = job.prolific_link(screening=False)
    held = job.desk.current(job.join("5f1a", link))
    assert arrive(job, link, "5F1A", "session")[0].call("task").json == held
    stranger, refused = arrive(job, link, "5f1a", "guess")
    assert refused.status_code == 422
    assert stranger.get(f"/work/{link.id}/").status_code == 403


@pytest.mark.parametrize("participant", ["", "{{%25PROLIFIC_PID%25}}", "=1%2B1", "a,99", "a%0A"])
def test_a_missing_or_odd_prolific_id_is_refused(job, participant):
    _, refused = arrive(job, job.prolific_link(), participant)
    assert refused.status_code == 422 and "open the study from Prolific" in refused.text
    assert job.count(annotators) == 0


def test_a_name_is_not_enough_to_become_someone_but_their_personal_link_is(job):
    ann = job.visitor().join(job.team, "Ann Lee")
    held = ann.call("task").json
    other = job.visitor()
    other.get(f"/join/{job.team.token}")
    assert "already joined" in other.post(other.path, name=" ann  LEE ").text
    assert other.get(ann.path).status_code == 403
    other.get(re.search(r"/resume/\w+", ann.get(ann.path).text)[0])
    assert other.call("task").json == held


def test_a_revoked_link_takes_the_task_in_hand_and_gives_no_more(job):
    ann = job.visitor().join(job.team, "Ann")
    held = ann.call("task").json
    setup.revoke_link(job.database, "team")
    assert job.visitor().get(f"/join/{job.team.token}").status_code == 410
    assert ann.answer(held, [GOOD] * 10).json == {"show": "page"}
    assert len(job.labels()) == 10


def test_payment_lists_include_partial_work(sample_job, cli):
    job, link = sample_job, sample_job.prolific_link(quota=3, pay="0.125", screening=False)
    job.answer_all(job.join("finisher", link))
    job.desk.pause(job.join("idler", link))
    job.later = -2 * LEASE
    job.answer(job.join("dropout", link))
    job.later = 0
    job.answer(job.join("busy", link))
    assert "1 still working" in cli("crowd", "payments", "paid", "pay").stderr
    assert Path("pay/approve.txt").read_bytes() == b"finisher\n"
    assert Path("pay/bonus.csv").read_bytes() == b"dropout,0.13\n"
    assert job.admin().get("/admin/links/bonus.csv?name=paid").text == "dropout,0.13\n"
    assert "not a Prolific link" in cli("crowd", "payments", "team", "pay", fails=True).stderr
    assert payments.earnings("0.1", 3) == payments.earnings("0.30", 1)


def test_a_prolific_link_from_the_command_line(sample_job, cli):
    Path("consent.txt").write_text("Café study.\r\n\r\nAgree?", encoding="utf-16", newline="")
    options = ["--pay", "0.2", "--consent", "consent.txt", "--completion-code", "DONE1234"]
    printed = cli("crowd", "link", "pilot", "--prolific", *options).stdout
    assert "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID=" in printed
    assert "3.00, for 15 tasks" in printed and "Completion code: DONE1234" in printed
    link = joining.link_by_token(sample_job.database, re.search(r"/join/(\w{32})\?", printed)[1])
    assert "<p>Café study.</p><p>Agree?</p>" in arrive(sample_job, link)[1].text
    assert link.token in cli("crowd", "links").stdout
    cli("crowd", "revoke", "pilot")
    assert "pilot: revoked" in cli("crowd", "links").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("link team", "already a link named team"),
        ("link new --prolific", "needs --pay"),
        ("link new --pay 0,20", "should look like 0.20"),
        ("link new --study absent", "no study named absent"),
        (
            "link new --prolific --pay 1 --completion-code SAME --no-work-code SAME",
            "different code",
        ),
        ("revoke absent", "The choices: team"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(sample_job, cli, arguments, message):
    assert message in cli("crowd", *arguments.split(), fails=True).stderr
