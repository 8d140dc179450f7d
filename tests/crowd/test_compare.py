"""ACUTE-Eval: studies, simulated raters, and the files that `compare` reads."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accentor_collect.errors import InputError
from accentor_collect.formats.acute import read_pairings, read_votes
from accentor_collect.stats.acute import Preference, compare
from accentor_collect.store.database import Database
from accentor_collect.workflows.compare import results
from accentor_collect.workflows.compare.creating import create_study
from accentor_collect.workflows.crowd import adjudication
from accentor_collect.workflows.crowd.job import Answer
from tests.crowd.jobs import GOOD, Job

VOTES = """dialogue,question,system_a,system_b,winner,annotator
007,Qui préférez-vous?,None,plain,None,r1
7,Qui préférez-vous?,plain,None,None,r2
8,Qui préférez-vous?,None,plain,plain,r1
"""


def pairing(number, **more):
    def conversation(name, reply):
        return {
            "dialogue": [{"id": "human", "text": f"Hello {number}"}, {"id": name, "text": reply}]
        }

    chats = [conversation("secret_x", "Hi, friend!"), conversation("secret_y", "Yes?")]
    return {"speakers_to_eval": ["secret_x", "secret_y"], "dialogue_dicts": chats, **more}


def write_lines(path, rows, **options):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), **options)
    return Path(path)


def side_with(screen, words):
    return "left" if words in json.dumps(screen["chats"][0]) else "right"


def rate(job, link, name, choose):
    """Pass the onboarding and rate all that comes. Returns the screens of the work."""
    me, done = job.join(name, link), []
    screen = job.desk.current(me)
    while screen["show"] == "task":
        is_work = screen["stage"] == "work"
        side = choose(screen) if is_work else side_with(screen, "lovely birthday")
        done += [screen] * is_work
        answer = Answer([side] * len(screen["questions"]), ["It is friendlier."])
        screen = job.desk.submit(me, screen["id"], 1, answer)
    return done


def test_a_planted_preference_is_recovered_on_either_side(db_url, tmp_path):
    chance, wins, shown = random.Random(1), Counter(), Counter()

    def prefers_friendly(screen):
        side, agrees = side_with(screen, "friend"), chance.random() < 0.7
        shown[side] += 1
        wins[side] += agrees
        return side if agrees else {"left": "right", "right": "left"}[side]

    pairings = write_lines(tmp_path / "pairs.jsonl", map(pairing, range(200)))
    with Database(db_url) as database:
        job = Job(database, dialogues=1)
        made = create_study(database, "s", pairings=pairings, votes=3, cap=50, questions=["Who?"])
        for number in range(made.raters_needed):
            screens = rate(job, made.link, f"rater {number}", prefers_friendly)
            assert len({screen["chats"][0][0]["text"] for screen in screens}) == 50
            assert "secret" not in json.dumps(screens)
        report = results.of_study(database)
    (result,) = report.comparisons
    assert (result.system_a, result.wins_a, report.votes) == ("secret_x", wins.total(), 600)
    assert result.low < 0.7 < result.high and result.stars == "***"
    for side in ("left", "right"):
        assert 260 < shown[side] < 340 and wins[side] / shown[side] == pytest.approx(0.7, abs=0.06)


def test_raters_who_always_choose_the_left_favour_no_system(sample_job, tmp_path):
    pairings = write_lines(tmp_path / "pairs.jsonl", map(pairing, range(200)))
    made = create_study(sample_job.database, "s", pairings=pairings, cap=200, questions=["Who?"])
    rate(sample_job, made.link, "Ann", lambda _: "left")
    (result,) = results.of_study(sample_job.database).comparisons
    assert result.low < 0.5 < result.high and not result.stars


def test_without_a_preference_about_one_study_in_twenty_is_significant():
    chance = random.Random(0)

    def is_significant():
        votes = [Preference(str(n % 100), "q", "a", "b", chance.choice("ab")) for n in range(300)]
        return bool(compare(votes)[0].stars)

    assert 0.02 <= sum(is_significant() for _ in range(200)) / 200 <= 0.08


def test_onboarding_screens_raters_and_stopped_raters_do_not_count(job, tmp_path):
    rows = [pairing(0, is_onboarding=True, correct_answer="secret_y"), pairing(1), pairing(2)]
    made = create_study(job.database, "s", pairings=write_lines(tmp_path / "p.jsonl", rows))

    def answer(me, words):
        screen = job.desk.current(me)
        return job.desk.submit(me, screen["id"], 1, Answer([side_with(screen, words)] * 4, ["Why"]))

    careless, attentive = job.join("Ann", made.link), job.join("Bob", made.link)
    assert answer(careless, "friend") == {"show": "page"}
    screen = answer(attentive, "Yes?")
    for wrong in (
        Answer(["left"] * 4, [" "]),
        Answer(["left"] * 3, ["x"]),
        Answer(["tie"] * 4, ["x"]),
    ):
        with pytest.raises(InputError):
            job.desk.submit(attentive, screen["id"], 1, wrong)
    answer(attentive, "friend")
    assert results.of_study(job.database).votes == 4
    adjudication.set_blocked(job.database, attentive, blocked=True)
    assert (results.of_study(job.database).votes, results.of_study(job.database).waiting) == (0, 2)


def test_injection_rates_and_predictions_as_systems(sample_job, cli):
    sample_job.answer_all(sample_job.join("Ann"), GOOD)
    row = {"corpus": "sgd", "split": "", "system": "tiny", "turns": [{"turn": 1, "text": "Beep."}]}
    write_lines("tiny.jsonl", [row | {"dialogue_id": f"sample_0{n}"} for n in range(1, 6)])
    printed = cli("compare", "create", "s", "original", "0.3", "0.6", "tiny.jsonl").stdout
    assert "30 pairs of original, inject 0.3, inject 0.6, tiny, for 6 raters" in printed
    cli("crowd", "link", "more", "--study", "s")
    link = sample_job.link("raters", "s", screening=True)

    def longer(screen):
        return "left" if len(str(screen["chats"][0])) > len(str(screen["chats"][1])) else "right"

    assert [len(rate(sample_job, link, f"r{n}", longer)) for n in range(7)] == [5] * 6 + [0]
    figures = json.loads(cli("compare", "report", "--json").stdout)
    assert len(figures) == 4 * 6
    assert figures[0] == {
        "question": "Which assistant would you rather talk to?",
        **{"system_a": "original", "system_b": "inject 0.3", "wins_a": 0, "wins_b": 5},
        "p_value": pytest.approx(0.0625),
    }
    assert "100% over original" in cli("compare", "report", "s", "--html", "s.html").stdout
    for page in (Path("s.html").read_text("utf-8"), sample_job.admin().get("/admin/compare").text):
        assert page.count("Win rate against injection rate") == 4


def test_a_rate_that_the_labels_cannot_reach_says_so_in_its_name(sample_job, cli):
    sample_job.answer(sample_job.join("Ann"), [GOOD] + ["misleading"] * 9)
    printed = cli("compare", "create", "s", "original", "0.8").stdout
    assert "original, inject 0.8 (0.20 reached)" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("create s original", "two or more systems"),
        ("create s original 0.25", "needs labels"),
        ("create s original 25", "from 0 to 1"),
        ("create s original nan", "from 0 to 1"),
        ("create s original 0", "given twice"),
        ("create s original absent.jsonl", "is not a system"),
        ("report", "no study yet"),
    ],
)
def test_a_mistake_is_named(sample_job, cli, arguments, message):
    assert message in cli("compare", *arguments.split(), fails=True).stderr


@pytest.mark.parametrize(
    "saved",
    [
        VOTES.encode(),
        VOTES.encode("utf-8-sig"),
        VOTES.encode("utf-16"),
        VOTES.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        VOTES.replace(",", "\t").encode(),
        VOTES.replace("8,Qui pré", "8,qui pre\u0301").replace("None,r2", "Ｎｏｎｅ.,r2").encode(),
        ("Pilot, May\n\n" + VOTES.replace("\n", "\n,,,,,\n")).encode(),
        VOTES.replace("system_a,system_b,winner", "System A, System B, WINNER").encode(),
        VOTES.replace("plain,r1", "Plain ,r1").replace("None,r1", "A,r1").encode(),
    ],
)
def test_votes_from_elsewhere_as_people_save_them(cli, saved):
    Path("my votes.csv").write_bytes(saved)
    printed = cli("compare", "report", "--votes", "my votes.csv", "--json").stdout
    names = {"question": "Qui préférez-vous?", "system_a": "None", "system_b": "plain"}
    assert json.loads(printed) == [names | {"wins_a": 2, "wins_b": 1, "p_value": 1.0}]
    assert [path.name for path in Path().iterdir()] == ["my votes.csv"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("plain,plain", "plain,tie", "line 4: the winner 'tie' is neither None nor plain"),
        ("plain,plain", "plain,", "line 4: winner is empty"),
        ("winner", "best", "no column for winner"),
        ("plain,None,None", "None,None,None", "line 3: None is compared with itself"),
    ],
)
def test_a_bad_vote_is_named_by_its_line(cli, old, new, message):
    Path("votes.csv").write_text(VOTES.replace(old, new), "utf-8")
    assert message in cli("compare", "report", "--votes", "votes.csv", fails=True).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_pairings_as_windows_saves_them(tmp_path, encoding):
    rows = [pairing(1), pairing(2)]
    saved = write_lines(tmp_path / "saved.jsonl", rows, encoding=encoding, newline="\r\n")
    assert read_pairings(saved) == read_pairings(write_lines(tmp_path / "clean.jsonl", rows))


def test_ids_that_repeat_in_every_row_do_not_make_one_dialogue(tmp_path):
    rows = [pairing(number, dialogue_ids=[0, 1]) for number in (1, 2, 1)]
    first, second, again = read_pairings(write_lines(tmp_path / "pairs.jsonl", rows))
    assert first.subjects == again.subjects and not set(first.subjects) & set(second.subjects)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "secret_x", "secret_y"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["dialogue", "text", "id", "conversation_id"]), inner)
    ),
    max_leaves=6,
)
FIELDS = ["speakers_to_eval", "dialogue_dicts", "dialogue_ids", "is_onboarding", "correct_answer"]


@given(changes=st.dictionaries(st.sampled_from(FIELDS), JSON, min_size=1, max_size=2))
def test_any_pairing_is_read_or_refused_by_its_line(tmp_path_factory, changes):
    path = write_lines(tmp_path_factory.getbasetemp() / "fuzz.jsonl", [pairing(1) | changes])
    try:
        assert len(read_pairings(path)) == 1
    except InputError as error:
        assert "line 1" in str(error)


@given(place=st.integers(0, len(VOTES)), noise=st.text(',;"\n\r\t\0 aé', max_size=4))
def test_any_table_of_votes_is_read_or_refused(tmp_path_factory, place, noise):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes((VOTES[:place] + noise + VOTES[place + 1 :]).encode())
    try:
        assert all(vote.winner in (vote.system_a, vote.system_b) for vote in read_votes(path))
    except InputError as error:
        assert "fuzz.csv" in str(error)
