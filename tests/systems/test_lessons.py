"""What each causal system is shown, and which part of it carries the loss."""

import random

import pytest

from accentor_collect.domain import Dialogue, LabelledCandidate, Turn
from accentor_collect.systems.lessons import Learner
from accentor_collect.systems.records import Act, Reply, TaskDialogue, TaskTurn
from accentor_collect.systems.venues import Venues, as_row
from tests.systems.corpora import HOTELS

GOLD = Reply(1, {"hotel": {"area": "south"}}, {}, [Act("hotel", "offer", "name")], "Try [name].")
OTHER = Reply(1, {"hotel": {"area": "west"}}, response="No luck.")
CANDIDATES = [
    LabelledCandidate(1, "beginning", "Nice.", "good", "social"),
    LabelledCandidate(1, "end", "Dull.", "bad", "inappropriate"),
]
ITEM = TaskDialogue(
    Dialogue("c", "", "d", (Turn(0, "user", "South."), Turn(1, "assistant", "Try quay inn."))),
    [TaskTurn(GOLD, candidates=CANDIDATES)],
)
BELIEVED = "User: South.\nBelief:{ hotel; area = south\n}Database: hotel 2\n"


@pytest.fixture
def lessons(tiny):
    def written(kind, seed=0):
        """Braces mark the text with a loss."""
        learner = Learner(kind, str(tiny / "gpt2"), 1, Venues({"hotel": list(map(as_row, HOTELS))}))
        decode = learner.model.tokenizer.decode
        return [
            "".join(
                "{" * bool(weight) + decode(segment, skip_special_tokens=True) + "}" * bool(weight)
                for segment, weight in zip(*lesson, strict=True)
            )
            for lesson in learner.lessons(ITEM, [OTHER], random.Random(seed))
        ]

    return written


def test_simpletod(lessons):
    assert lessons("simpletod") == [
        BELIEVED + "Actions:{ hotel offer: name\n}Response:{ Try [name].\n}"
    ]


def test_simpletod_plus_learns_only_the_good_candidate(lessons):
    assert lessons("simpletod+") == [
        BELIEVED + "Actions:{ chitchat; hotel offer: name\n}Response:{ Nice. Try [name].\n}"
    ]


def test_soloist_swaps_belief_response_or_both_and_learns_no_words_from_them(lessons):
    true, swapped = zip(*(lessons("soloist", seed) for seed in range(12)), strict=True)
    assert set(true) == {BELIEVED + "Response:{ Try [name].\n}"}
    assert {text.removeprefix("User: South.\nBelief: hotel; area = ") for text in swapped} == {
        "west\nDatabase: hotel 0\nResponse: Try [name].\n",
        "south\nDatabase: hotel 2\nResponse: No luck.\n",
        "west\nDatabase: hotel 0\nResponse: No luck.\n",
    }


def test_the_rewriter_takes_up_a_good_suggestion_and_drops_a_bad_one(lessons):
    draft = BELIEVED.replace("{", "").replace("}", "")
    draft += "Actions: hotel offer: name\nResponse: Try [name].\n"
    assert [text.removeprefix(draft) for text in lessons("rewriter")] == [
        "Chat: before: Nice.\nFinal actions:{ chitchat; hotel offer: name\n}"
        "Final response:{ Nice. Try [name].\n}",
        "Chat: after: Dull.\nFinal actions:{ hotel offer: name\n}Final response:{ Try [name].\n}",
    ]
