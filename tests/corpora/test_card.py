"""The data card."""

import json
import re

import pytest

from accentor_collect.stats.card import good_rate, text_statistics
from accentor_collect.stats.diversity import distinct_share, ngram_entropy, top_share
from accentor_collect.store.tables import dialogues, runs
from tests.corpora.examples import ROWS


def report(cli, *options):
    return json.loads(cli("report", "card.html", "--json", *options).stdout)


def test_the_papers_table():
    figures = text_statistics({"Have a good day.": 2, "have a GOOD day": 1, "Good luck!": 1})
    assert figures.pop("entropy")["2"] == pytest.approx(1.8955, abs=1e-4)  # 3, 3, 3 and 1 of 10
    assert figures == {
        "candidates": 4,
        "unique": 2,
        "top_ten_share": 1,
        "vocabulary": 5,
        "distinct_ngrams": {"2": 4, "3": 2, "4": 1, "5": 0},
        "mean_length": 3.5,
    }


def test_variety_ignores_case_spacing_and_punctuation():
    texts = ["Good luck!", " good  luck", "Safe travels.", "Have fun"]
    assert (distinct_share(texts), top_share(texts, 1), ngram_entropy(texts)) == (0.75, 0.5, 1.5)


def test_the_interval_is_wilsons():
    from scipy.stats import binomtest

    expected = binomtest(7, 30).proportion_ci(method="wilson")
    assert good_rate(7, 23)["interval"] == pytest.approx(expected, abs=1e-4)


def test_figures_by_justification_position_and_domain(cli, project):
    project.add_example("sgd")
    figures = report(cli)
    assert (figures["candidates"], figures["good"], figures["bad"]) == (3, 2, 1)
    assert {reason for reason, count in figures["justifications"].items() if count} == {
        row[4] for row in ROWS
    }
    rates = {
        breakdown: {row["name"]: row["good_rate"] for row in rows}
        for breakdown, rows in figures["good_rate_by"].items()
    }
    assert rates == {
        "generator": {"imported": 2 / 3},
        "position": {"beginning": 1, "end": 0.5},
        "domain": {"restaurants": 2 / 3},
        "rank": {},
    }


def test_the_card_says_how_the_candidates_were_made(cli, project):
    project.add_example("sgd", rows=None)
    run = {"command": "generate", "recipe": '{"top_k": 10}', "seed": 4}
    with project.database.write() as connection:
        connection.execute(runs.insert(), run | {"revisions": '{"tuned": "abc123"}'})
        connection.execute(dialogues.update().values(run_id=1))
    project.propose("Enjoy!", run_id=1, rank=1, p_good=0.99)
    project.propose("Call 555 0100.", run_id=1, rejected_by="phone")
    figures = report(cli)
    assert (figures["candidates"], figures["labelled"], figures["good"]) == (1, 0, 0)
    assert (figures["generated"], figures["rejected_by"]) == (2, {"phone": 1})
    page = (project.folder / "card.html").read_text("utf-8")
    assert all(text in page for text in ("abc123", "top_k", "rejected 1 of 2", "Enjoy!"))


def test_the_page_stands_alone_and_text_stays_text(cli, project):
    project.add_example("sgd", [[1, "end", "<script>alert(1)</script>", "good", "social"]])
    project.load(project.folder / "in", corpus="<img src=x>")
    cli("report", "card.html")
    page = (project.folder / "card.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "&lt;img" in page and "<svg" in page
    assert not re.search(r"<(script|img|link)|https?:|url\(", page)


def test_one_corpus_without_candidates(cli, project):
    project.add_example("sgd")
    project.add_example("chat", rows=None)
    figures = report(cli, "--corpus", "chat")
    assert (figures["dialogues"], figures["candidates"], figures["good_rate"]) == (1, 0, None)
