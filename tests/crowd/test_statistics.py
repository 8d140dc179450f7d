import random

import pandas as pd
import pytest
from scipy.stats import binomtest

from accentor_collect.stats import gold
from accentor_collect.stats.acute import Preference, binomial_test, compare, holm, interval
from accentor_collect.stats.aggregation import Vote, dawid_skene, majority
from accentor_collect.stats.agreement import fleiss_kappa, krippendorff_alpha, observed_agreement


def votes(*justifications, accuracy=0.8):
    return [Vote(who, given, accuracy) for who, given in enumerate(justifications)]


@pytest.mark.parametrize(
    ("given", "final"),
    [
        (["social", "misleading"], None),
        (["social", "social", "misleading"], "social"),
        (["social", "useful"], "social & useful"),
        (["social", "social", "useful"], "social"),
        (["social", "social & useful", "useful"], "social & useful"),
        (["misleading", "bad - other reason"], "misleading"),
        (["misleading", "bad - other reason", "bad - other reason"], "bad - other reason"),
        (["useful", "social", "good - other reason"], "useful"),
    ],
)
def test_the_final_justification(given, final):
    assert majority(votes(*given), len(given)).justification == final


def test_a_label_waits_while_the_votes_to_come_could_overturn_it():
    assert majority(votes("social"), 3) == (None, None, 2)
    assert majority(votes("social", "social"), 3).justification == "social"


def test_adaptive_redundancy_asks_again_only_in_doubt():
    def wanted(*given, accuracy=0.8):
        return majority(votes(*given, accuracy=accuracy), 2, adaptive=True).wanted

    assert wanted("social", "useful") == 0
    assert wanted("social", "misleading") == 1
    assert wanted("social", "misleading", "social") == 1
    assert wanted("social", "misleading", "social", accuracy=0.9) == 0
    assert wanted("social", "misleading", "social", "misleading", "social") == 0


def test_dawid_skene_learns_whom_to_trust():
    chance = random.Random(0)
    truth = [chance.random() < 0.4 for _ in range(300)]
    given = {
        key: votes(
            *(
                "social" if good == (chance.random() < a) else "misleading"
                for a in (0.95, 0.9, 0.85, 0.5, 0.5)
            )
        )
        for key, good in enumerate(truth)
    }

    def errors(verdicts):
        return sum((verdicts[key].justification == "social") != truth[key] for key in given)

    assert errors(dawid_skene(given)) < 0.6 * errors({k: majority(v, 5) for k, v in given.items()})


def test_kappa_of_two_raters_is_scotts_pi():
    patterns = {(2, 0): 20, (1, 1): 15, (0, 2): 15}
    chance = 0.55**2 + 0.45**2
    assert observed_agreement(patterns) == pytest.approx(0.7)
    assert fleiss_kappa(patterns) == pytest.approx((0.7 - chance) / (1 - chance))


def test_alpha_is_crowd_kits():
    from crowdkit.metrics.data import alpha_krippendorff

    patterns = {(2, 0): 9, (1, 1): 4, (0, 3): 11, (2, 1): 3, (1, 4): 2}
    items = [pattern for pattern, size in patterns.items() for _ in range(size)]
    rows = [
        (task, worker, label)
        for task, (good, bad) in enumerate(items)
        for worker, label in enumerate(["good"] * good + ["bad"] * bad)
    ]
    theirs = alpha_krippendorff(pd.DataFrame(rows, columns=["task", "worker", "label"]))
    assert krippendorff_alpha(patterns) == pytest.approx(theirs)


@pytest.mark.parametrize("patterns", [{}, {(2, 0): 5}])
def test_undefined_agreement_is_none(patterns):
    assert fleiss_kappa(patterns) is krippendorff_alpha(patterns) is None


def test_gold_stops_guessers_and_spares_careful_people():
    chance = random.Random(0)

    def stopped(accuracy):
        right = 0
        for checks in range(10, 101, 10):
            right += sum(chance.random() < accuracy for _ in range(10))
            if gold.fails(right, checks - right):
                return True
        return False

    assert sum(stopped(0.5) for _ in range(500)) > 490
    assert sum(stopped(0.78) for _ in range(500)) < 15


@pytest.mark.parametrize(("wins", "losses"), [(0, 1), (5, 5), (14, 6), (3, 40), (530, 470)])
def test_the_binomial_test_is_scipys(wins, losses):
    assert binomial_test(wins, losses) == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_pair_is_counted_once_whichever_way_round():
    rows = [("1", "q", "x", "y", "x"), ("2", "q", "y", "x", "x"), ("3", "q", "y", "x", "y")]
    (result,) = compare(Preference(*row) for row in rows)
    assert (result.system_a, result.wins_a, result.wins_b) == ("x", 2, 1)


def test_intervals_cover_the_truth_when_votes_on_a_dialogue_agree():
    chance, covered = random.Random(0), 0
    for _ in range(400):
        leanings = [chance.betavariate(0.7, 0.3) for _ in range(40)]  # their mean is 0.7
        wins = [sum(chance.random() < leaning for _ in range(8)) for leaning in leanings]
        low, high = interval([(won, 8 - won) for won in wins])
        covered += low <= 0.7 <= high
    assert 0.93 <= covered / 400 <= 0.98
