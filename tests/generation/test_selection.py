from collections import Counter
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accentor_collect.domain import Candidate, Dialogue, Turn
from accentor_collect.filters.frequency import PhraseCounts
from accentor_collect.filters.selection import select
from accentor_collect.filters.stack import Judged
from accentor_collect.recipe import load_recipe
from accentor_collect.text import gist

DEFAULT = load_recipe()
TEXTS = ["That's a great deal.", "That's a good deal.", *(f"Line {c}x." for c in "bcdefghijklmno")]
TURNS = (*(Turn(n, "assistant", "Which day?") for n in range(4)), Turn(4, "assistant", "Goodbye."))


def line(text, p_good, turn=0, rejected_by=None, like_response=0.0):
    signals = {"rules": 0.0, "classifier": p_good, "response_similarity": like_response}
    return Candidate(turn, "end", text, "g", None, None, rejected_by, p_good, signals)


def judged(candidates, embeddings=None, name="d"):
    passed = [TEXTS.index(c.text) for c in candidates if not c.rejected_by]
    embeddings = np.eye(len(TEXTS))[passed] if embeddings is None else np.array(embeddings)
    return Judged(Dialogue("c", "", name, TURNS), candidates, embeddings)


def chosen(candidates, embeddings=None, counts=None, **changes):
    recipe = DEFAULT.changed(**changes)
    return [
        c.text for c in select(judged(candidates, embeddings), recipe, counts or PhraseCounts(9))
    ]


pools = st.lists(
    st.builds(
        line,
        st.sampled_from(TEXTS),
        st.floats(0, 1),
        st.integers(0, 4),
        st.sampled_from([None, None, "url"]),
    ),
    max_size=50,
)


@given(pools, st.integers(1, 12), st.integers(1, 4), st.sampled_from([0.0, 0.3, 1.0]))
def test_selection_keeps_its_promises(pool, top_k, per_turn, explore):
    recipe = DEFAULT.changed(selection={"top_k": top_k, "per_turn": per_turn, "explore": explore})
    again = deepcopy(pool)
    picks = select(judged(pool), recipe, PhraseCounts(9))
    assert [pick.rank for pick in picks] == list(range(1, len(picks) + 1))
    assert len(picks) <= top_k
    assert max(Counter(pick.turn for pick in picks).values(), default=0) <= per_turn
    assert len({gist(pick.text) for pick in picks}) == len(picks)
    for candidate in pool:
        assert sum(map(bool, (candidate.rank, candidate.rejected_by, candidate.passed_over))) == 1
        assert candidate.rejected_by or len(candidate.signals) == 5
        if candidate.rank and not candidate.explored:
            assert candidate.p_good >= recipe.filters.classifier.min_p_good
    if len(picks) < top_k:
        assert all(candidate.passed_over != "below the cut" for candidate in pool)
    assert select(judged(again), recipe, PhraseCounts(9)) == picks


def test_near_twins_are_one_candidate():
    pool = [line(TEXTS[0], 0.9), line(TEXTS[1], 0.8, turn=2), line(TEXTS[2], 0.7)]
    assert chosen(pool) == [TEXTS[0], TEXTS[2]]
    assert pool[1].passed_over == "duplicate"


def test_each_signal_moves_the_choice_by_its_weight():
    a, b, c = TEXTS[2:5]
    off = {"weight": 0.0}
    counts = PhraseCounts(9)
    counts.add_dialogue([a])
    pool = [line(a, 0.82), line(b, 0.8)]
    assert chosen(pool, counts=counts) == [b, a]
    assert chosen(pool, counts=counts, filters={"frequency": off}) == [a, b]

    pool = [line(a, 0.82, like_response=0.9), line(b, 0.8)]
    assert chosen(pool) == [b, a]
    assert chosen(pool, filters={"response_similarity": off}) == [a, b]

    pool, vectors = [line(a, 0.9), line(b, 0.82), line(c, 0.8)], [[1, 0], [0.7, 0.7], [0, 1]]
    assert chosen(pool, vectors) == [a, c, b]
    assert chosen(pool, vectors, filters={"candidate_similarity": off}) == [a, b, c]


def test_selection_spreads_over_turns_and_avoids_goodbyes():
    a, b, c, d = TEXTS[2:6]
    pool = [line(a, 0.9), line(b, 0.81), line(c, 0.8, turn=1), line(d, 0.82, turn=4)]
    assert chosen(pool, selection={"top_k": 2}) == [a, c]


def test_each_turn_can_be_ranked_by_itself():
    pool = [line(text, 0.9, turn) for turn in (0, 1) for text in TEXTS[2:9]]
    chosen(pool, selection={"scope": "turn", "top_k": 5})
    assert Counter(c.turn for c in pool if c.rank) == {0: 5, 1: 5}


def test_a_marked_share_comes_from_below_the_cut():
    recipe, picks = DEFAULT.changed(selection={"explore": 0.1}), []
    for name in range(100):
        pool = [line(text, 1 - n / 14, n % 5) for n, text in enumerate(TEXTS[2:])]
        picks += select(judged(pool, name=str(name)), recipe, PhraseCounts(9))
    explored = [pick for pick in picks if pick.explored]
    assert len(explored) / len(picks) == pytest.approx(0.1, abs=0.06)
    assert min(pick.p_good for pick in explored) < 0.2


def test_a_long_run_does_not_use_up_the_good_phrases():
    counts = PhraseCounts(horizon=100)
    seen = []
    for number in range(10_000):
        counts.add_dialogue([TEXTS[0] if number % 100 == 0 else TEXTS[2]])
        if number in (99, 9_999):
            seen.append(counts.frequency(TEXTS[1]))
    assert seen[0] == pytest.approx(seen[1])
