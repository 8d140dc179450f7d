"""`generate` and `rank` through the command line, on tiny models."""

import json
import signal
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from tests.generation import tiny
from tests.generation.conftest import PHRASES

SIGNALS = {"rules", "classifier", "frequency", "candidate_similarity", "response_similarity"}


def selected(rows):
    return [row for row in rows if row.rank]


def with_a_real_sampler(models, **phrases):
    """Stock phrases and a tiny GPT-2, whose noise is let through to the filters."""
    options = "".join(f"{key} = {json.dumps(str(value))}\n" for key, value in phrases.items())
    return (
        f'{PHRASES}{options}[[generators]]\ntype = "causal"\nmodel = {json.dumps(models.gpt2)}\n'
        "samples = 3\n[filters.rules]\nweight = 0.1\n[selection]\nexplore = 0.2\n"
    )


def test_generate_selects_ten_and_keeps_every_reason(cli, recipe, chats, stored, db_url):
    result = cli("generate", chats, "--pipeline", recipe(), "--db", db_url)
    rows = stored(db_url)
    assert f"Selected 60 of {len(rows)} candidates for 6 dialogues" in result.stdout
    assert "Next: accentor-collect serve" in result.stderr
    assert max(Counter((row.dialogue_id, row.turn) for row in selected(rows)).values()) == 3
    assert {row.turn for row in rows} == {2, 4, 6, 8}
    assert {row.rejected_by for row in rows if "www" in row.text} == {"url"}
    for row in rows:
        assert (row.generator, row.revision, type(row.seed)) == ("phrases", "1", int)
        assert row.rejected_by or json.loads(row.signals).keys() == SIGNALS
    again = cli("generate", chats, "--pipeline", recipe(), "--db", db_url)
    assert "No dialogue is waiting" in again.stdout
    assert stored(db_url) == rows


def test_limit_counts_dialogues_that_have_nothing_yet(cli, recipe, chats, stored):
    for expected in (2, 4):
        cli("generate", chats, "--pipeline", recipe(), "--limit", 2, "--top-k", 4)
        counts = Counter(row.dialogue_id for row in selected(stored()))
        assert counts == {f"d{n}": 4 for n in range(expected)}
    other = tiny.write_chats(Path("other.jsonl"), 1)
    cli("generate", other, "--corpus", "other", "--pipeline", recipe())
    assert len(selected(stored())) == 4 * 4 + 10


def test_the_seed_decides_the_result(cli, recipe, chats, stored, models):
    pipeline = recipe(with_a_real_sampler(models))
    for db, seed in (("a.db", 1), ("b.db", 1), ("c.db", 2)):
        cli("generate", chats, "--pipeline", pipeline, "--limit", 2, "--seed", seed, "--db", db)
    assert stored("a.db") == stored("b.db") != stored("c.db")
    assert {row.generator for row in stored("a.db")} == {"phrases", "causal"}


def test_a_shortfall_is_said_and_not_padded(cli, recipe, stored):
    short = tiny.write_chats(Path("short.jsonl"), 2, exchanges=1)
    assert (
        "2 of 2 dialogues got fewer than 10"
        in cli("generate", short, "--pipeline", recipe()).stdout
    )
    assert len(selected(stored())) == 6


def test_a_dialogue_that_is_short_of_good_ones_gets_more_samples(cli, recipe, chats, stored):
    for db, bar in (("easy.db", 0.0), ("hard.db", 1.0)):
        pipeline = recipe(f"[top_up]\ngood_above = {bar}")
        cli("generate", chats, "--pipeline", pipeline, "--limit", 1, "--db", db)
    assert len({row.seed for row in stored("easy.db")}) == 1
    assert len({row.seed for row in stored("hard.db")}) == 2


def test_odd_dialogues_do_not_stop_a_run(cli, recipe, stored, models):
    conversations = [
        [("user", "Nobody answers.")],
        [
            ("assistant", "I speak first."),
            ("assistant", "And again. \ud83d\x00 🙂"),
            ("user", "Hm"),
        ],
        [("user", "long " * 1500), ("assistant", "<|endoftext|></s> " * 300)] * 12,
    ]
    with Path("odd.jsonl").open("w") as file:
        for turns in conversations:
            messages = [{"role": role, "content": text} for role, text in turns]
            print(json.dumps({"messages": messages}), file=file)
    result = cli("generate", "odd.jsonl", "--pipeline", recipe(with_a_real_sampler(models)))
    assert "for 3 dialogues" in result.stdout
    assert len({row.dialogue_id for row in selected(stored())}) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[generators]]\ntype = "causal"\nmodel = "./gone"', "Cannot load the model './gone'"),
        ('[filters.classifier]\nmodel = "gone"', "'gone' is not a trained ranker"),
        ('[[generators]]\ntype = "causal"\nsample = 3', "Did you mean 'samples'?"),
        ('[[generators]]\ntype = "casual"', "Did you mean 'causal'?"),
        ('[[generators]]\ntype = "gone:Class"', "cannot load gone:Class"),
        ('[filters.rules]\nskip = ["urls"]', "Did you mean 'url'?"),
    ],
)
def test_a_faulty_setup_stops_the_run_before_any_work(cli, recipe, chats, text, message):
    assert message in cli("generate", chats, "--pipeline", recipe(text), fails=True).stderr
    assert json.loads(cli("status", "--json").stdout)["dialogues"] == 0


def test_after_kill_9_the_same_command_ends_as_an_unbroken_run(
    cli, process, recipe, chats, stored, models, tmp_path
):
    fuse = tmp_path / "fuse"
    pipeline = recipe(with_a_real_sampler(models, fuse=fuse, dies_at="d3"))
    command = ("generate", chats, "--pipeline", pipeline, "--limit", 5)
    cli(*command, "--db", "unbroken.db")
    fuse.touch()
    assert process(*command).returncode == -signal.SIGKILL
    assert {row.dialogue_id for row in stored()} == {"d0", "d1", "d2"}
    assert "Resuming an interrupted run: 3 dialogues are done" in cli(*command).stderr
    assert stored() == stored("unbroken.db")


def test_after_ctrl_c_another_recipe_is_said_to_start_a_new_run(cli, recipe, chats, tmp_path):
    (fuse := tmp_path / "fuse").touch()
    dying = f'{PHRASES}fuse = {json.dumps(str(fuse))}\ndies_at = "d2"\ndies_of = "SIGINT"'
    assert "Aborted" in cli("generate", chats, "--pipeline", recipe(dying), fails=True).stderr
    result = cli("generate", chats, "--pipeline", recipe())
    assert "another recipe, seed or model" in result.stderr
    assert "for 4 dialogues" in result.stdout


def test_rank_chooses_again_without_generating(cli, recipe, chats, stored, db_url):
    cli("generate", chats, "--pipeline", recipe(), "--db", db_url)
    before = stored(db_url)
    cli("rank", "--pipeline", recipe(), "--db", db_url)
    assert [row.rank for row in stored(db_url)] == [row.rank for row in before]

    own = '[[filters.custom]]\ntype = "tests.generation.plugins:LikesJourneys"\nweight = 9.0'
    cli("rank", "--pipeline", recipe(own), "--top-k", 1, "--db", db_url)
    after = stored(db_url)
    assert [(row.text, row.p_good) for row in after] == [(row.text, row.p_good) for row in before]
    assert ["journey" in row.text for row in selected(after)] == [True] * 6


def test_a_label_survives_a_ranking_that_drops_its_candidate(cli, recipe, chats):
    Path("labels.json").write_text('{"d0": [[2, "end", "See www.example.com.", "good", "useful"]]}')
    cli("import", chats, "--labels", "labels.json")
    assert "for 5 dialogues" in cli("generate", "--pipeline", recipe()).stdout
    cli("rank", "--pipeline", recipe())
    cli("export", "rows.jsonl", "--format", "jsonl")
    row = json.loads(Path("rows.jsonl").read_text().splitlines()[0])
    assert (row["candidate"], row["label"], row["rank"]) == ("See www.example.com.", "good", None)


def test_ray_matches_one_process_also_when_a_worker_is_killed(
    cli, process, recipe, chats, stored, models, tmp_path
):
    pytest.importorskip("ray", reason="needs the ray extra")
    fuse = tmp_path / "fuse"
    pipeline = recipe(with_a_real_sampler(models, fuse=fuse, dies_at="d3"))
    cli("generate", chats, "--pipeline", pipeline, "--db", "alone.db")
    fuse.touch()
    with tempfile.TemporaryDirectory() as scratch:  # short, since it holds sockets
        settings = {"RAY_TMPDIR": scratch, "RAY_worker_niceness": "0"}
        result = process("generate", "--ray", chats, "--pipeline", pipeline, **settings)
        logs = {path.name for path in Path(scratch).rglob("*.*")}
    assert result.returncode == 0, result.stderr
    assert "raylet.out" in logs
    assert "dashboard.log" not in logs
    assert not fuse.exists()
    assert stored() == stored("alone.db")
