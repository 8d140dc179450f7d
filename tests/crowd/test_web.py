"""The app's guards, and the dashboard."""

import csv
import io
import json
import re
import zipfile

import pytest
from sqlalchemy import insert, update

from accentor_collect.errors import StoreError
from accentor_collect.store.crowd_tables import answers
from accentor_collect.store.database import Database
from accentor_collect.store.tables import candidates, dialogues
from accentor_collect.workflows.crowd import dashboard, setup
from annotation_ui.app import LARGEST_REQUEST, create_app
from tests.crowd.jobs import BAD, GOOD, Job

ADMIN_PAGES = ["", "annotators", "links", "dialogues", "dialogues/1", "ties", "disputes", "compare"]
ODD_TEXT = "=1+1 <script>alert(1)</script> \x00 \ud83d 100%_ café 😀"


def plain(response):
    return " ".join(re.sub(r"<[^>]*>", " ", response.text).split())


def test_annotators_are_told_no_scores_or_model_names(job):
    screen = job.visitor().join(job.team, "Ann").call("task").json
    assert screen.keys() == {"show", "id", "stage", "done", "quota", "turns", "candidates"}
    assert {key for c in screen["candidates"] for key in c} == {"turn", "position", "text"}
    assert {key for turn in screen["turns"] for key in turn} == {"number", "speaker", "text"}


@pytest.mark.parametrize(
    "change",
    [
        {"choices": ["banana"] * 10},
        {"choices": None},
        {"id": "1"},
        {"id": 2**70},
        {"revision": 0},
        {"notes": ["x" * 301] * 10},
    ],
)
def test_a_malformed_submit_is_refused(job, change):
    ann = job.visitor().join(job.team, "Ann")
    whole = {"id": ann.call("task").json["id"], "choices": [GOOD] * 10, "notes": [""] * 10}
    refused = ann.call("answer", **whole | change)
    assert refused.status_code == 422 and refused.json["error"]
    assert job.count(answers) == 0


def test_a_submit_needs_the_owner_the_csrf_token_and_a_modest_size(job):
    ann, bob = (job.visitor().join(job.team, name) for name in ("Ann", "Bob"))
    screen = ann.call("task").json
    assert bob.answer(screen, [GOOD] * 10).status_code == 404
    assert ann.answer(screen, ["x" * LARGEST_REQUEST]).status_code == 413
    for ann.token in ("", bob.token):
        assert ann.answer(screen, [GOOD] * 10).status_code == 400
    assert job.count(answers) == 0


def test_a_database_in_trouble_asks_the_page_to_try_again(sample_job, monkeypatch):
    def full_disk():
        raise StoreError("Cannot use the database /secret/place.db")

    ann = sample_job.visitor().join(sample_job.team, "Ann")
    monkeypatch.setattr(sample_job.database, "exclusive", full_disk)
    refused = ann.call("task")
    assert refused.status_code == 503 and "secret" not in refused.text


def test_every_admin_route_needs_the_key(job):
    ann = job.visitor().join(job.team, "Ann")
    values = {"annotator_id": 1, "pk": 1, "candidate_id": 1, "view": "ties", "file": "bonus.csv"}
    rules = [r for r in job.app.url_map.iter_rules() if re.match(r"admin\.(?!login)", r.endpoint)]
    assert len(rules) > 10
    for rule in rules:
        _, path = rule.build({name: values[name] for name in rule.arguments})
        response = ann.get(path) if "GET" in rule.methods else ann.post(path)
        assert response.request.path == "/admin/login"
    assert ann.get("/admin/" + "0" * 32).status_code == 403
    assert ann.post("/admin/login", key="é").status_code == 403


def test_a_new_admin_key_signs_every_admin_out(job, db_url, cli):
    admin = job.admin()
    assert admin.path == "/admin/"
    link = cli("crowd", "revoke", "--admin", "--db", db_url).stdout.split()[-1]
    assert admin.get("/admin/").request.path == "/admin/login"
    assert admin.post("/admin/login", key=link).request.path == "/admin/"
    admin.post("/admin/logout")
    assert admin.get("/admin/").request.path == "/admin/login"


def test_headers_cookies_and_secrets(job):
    client = create_app(job.desk, "https://label.example.org").test_client()
    headers = client.get(f"/join/{job.team.token}").headers
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert all(flag in headers["Set-Cookie"] for flag in ("Secure", "HttpOnly", "SameSite=Lax"))
    with Database(":memory:") as other:
        assert setup.key(other, "secret") != setup.key(job.database, "secret")
    assert client.get("/join/wrong%00").status_code == 404


def test_odd_text_stays_text_on_every_page(job):
    job.ask(2)
    turns = [(n, ("user", "assistant")[n % 2], ODD_TEXT, None) for n in range(10)]
    job.run(update(dialogues).values(dialogue_id=ODD_TEXT, turns=json.dumps(turns)).filter_by(id=1))
    job.run(update(candidates).values(text=ODD_TEXT, generator=ODD_TEXT))
    for name, choice in (("<script>\x00", GOOD), ("Bob", BAD)):
        visitor = job.visitor().join(job.team, name)
        screen = visitor.call("task").json
        assert screen["turns"][0]["text"] == ODD_TEXT
        notes = ["<script> \x00"] + [""] * 9
        assert visitor.call("answer", id=screen["id"], choices=[choice] * 10, notes=notes).json[
            "id"
        ]
    admin = job.admin()
    admin.post("/admin/candidates/1", justification=GOOD, gold="on")
    for page in [*ADMIN_PAGES, "dialogues?q=%00<script>", "dialogues?q=100%25_ café"]:
        response = admin.get(f"/admin/{page}")
        assert response.status_code == 200
        assert "<script>" not in response.text and "\x00" not in response.text
    assert "&lt;script&gt;alert(1)&lt;/script&gt; \ufffd \ufffd 100%_ café 😀" in response.text


def test_the_dashboard_opens_before_any_work(db_url):
    with Database(db_url) as database:
        admin = Job(database, dialogues=1).admin()
        assert [admin.get(f"/admin/{page}").status_code for page in ADMIN_PAGES] == [200] * 8
        for page in ("dialogues/2", f"dialogues/{2**40}"):
            assert admin.get(f"/admin/{page}").status_code == 404
        assert admin.get(f"/admin/dialogues?after={2**70}").status_code == 200


def test_the_overview_adds_up(job):
    me = job.join("Ann", job.link(pay="0.30"))
    job.later = -120
    screen = job.desk.current(me)
    job.later = 0
    job.answer(me, [GOOD] * 3 + ["useful"] + [BAD] * 6, screen=screen)
    figures = dashboard.overview(job.database)
    assert figures["seconds_left"] == pytest.approx(3 * 120, rel=0.3)
    assert figures["activity"] == (60, [0] * 39 + [1])
    assert figures["good_rates"]["position"] == [("beginning", 2, 5), ("end", 2, 5)]
    assert figures["good_rates"]["generator"] == [("made-up", 4, 10)]
    assert [share.part for share in figures["good_rates"]["rank"]] == [1] * 4 + [0] * 6
    shown = plain(job.admin().get("/admin/"))
    assert "10 of 40" in shown and "Cost of a good candidate 0.075" in shown


def test_search_and_the_reason_for_each_candidate(job):
    place = {"dialogue_pk": 2, "turn": 1, "position": "end", "generator": "gpt2"}
    job.run(insert(candidates).values(**place, text="See x.com", rejected_by="url"))
    job.run(insert(candidates).values(**place, text="Nice.", passed_over="the turn is full"))
    admin = job.admin()

    def found(words):
        return re.findall(r">(made-\d)<", admin.get(f"/admin/dialogues?q={words}").text)

    assert found("PLAN 3-") == ["made-2"] and found("made-1") == ["made-1"] and found("%25") == []
    shown = plain(admin.get("/admin/dialogues/2"))
    for reason in (
        "Chosen, rank 10",
        "Rejected by the rule “url”",
        "Passed over: the turn is full",
    ):
        assert reason in shown


def test_the_admin_decides_a_tie_and_stops_an_annotator(job):
    job.ask(2)
    ann, bob = job.join("Ann"), job.join("Bob")
    job.answer(ann, GOOD)
    job.answer(bob, [BAD] * 2 + [GOOD] * 8)
    admin = job.admin()
    assert admin.get("/admin/ties").text.count("Bob: misleading") == 2
    assert admin.post("/admin/candidates/1", justification="banana").status_code == 422
    left = admin.post("/admin/candidates/1?view=ties", justification="useful")
    assert left.text.count("Bob: misleading") == 1 and len(job.labels()) == 9
    assert "not counted" in admin.post(f"/admin/annotators/{bob}", action="stop").text
    assert list(job.labels().values()) == ["useful"]
    admin.post(f"/admin/annotators/{bob}", action="reinstate")
    assert len(job.labels()) == 9


def test_downloads_hold_the_labels_and_no_worker_id(db_url):
    with Database(db_url) as database:
        job = Job.of_sample(database)
        job.run(update(candidates).filter_by(id=1).values(text=ODD_TEXT))
        me = job.join("5f1aworker", job.prolific_link(screening=False))
        job.answer(me)
        admin, files = job.admin(), {}
        admin.get("/admin/")
        for name in ("source", "candidates", "jsonl", "csv", "chat"):
            with admin.post("/admin/export", format=name) as response:
                files[name] = response.data
        assert admin.post("/admin/export", format="banana").status_code == 422
        token = job.annotator(me).token.encode()
    with zipfile.ZipFile(io.BytesIO(files["source"])) as archive:
        files["source"] = b"".join(map(archive.read, archive.namelist()))
    for content in files.values():
        assert b"That sounds like plan 1-" in content
        assert b"5f1aworker" not in content and token not in content
    rows = list(csv.DictReader(io.StringIO(files["csv"].decode("utf-8-sig"))))
    assert [row["label"] for row in rows].count("good") == 10
    assert rows[0]["candidate"].startswith("'=1+1")
    assert json.loads(files["jsonl"].splitlines()[0])["candidate"] == ODD_TEXT
