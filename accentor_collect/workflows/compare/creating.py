"""Creating a study: its pairs, its onboarding and its first link."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from accentor_collect.errors import InputError
from accentor_collect.formats.acute import Chat, Pair, read_pairings
from accentor_collect.store.crowd import people, tasks
from accentor_collect.store.database import Database, Record
from accentor_collect.workflows.compare.systems import Pairs, pair_up
from accentor_collect.workflows.crowd import checks, setup
from accentor_collect.workflows.crowd.terms import Terms

QUESTIONS = (
    "Which assistant would you rather talk to?",
    "Which assistant is more interesting?",
    "Which assistant is more knowledgeable?",
    "Which assistant sounds more human?",
)


class Created(NamedTuple):
    link: Record
    systems: list[str]
    rates: dict[str, float]
    pairs: int
    identical: int  # pairs left out, since their two sides read the same
    raters_needed: int


def create_study(
    database: Database,
    name: str,
    systems: Sequence[str] = (),
    *,
    pairings: Path | None = None,
    questions: Sequence[str] = (),
    dialogues: int = 100,
    corpus: str | None = None,
    split: str | None = None,
    votes: int = 1,
    cap: int = 10,
    seed: int = 0,
) -> Created:
    """`votes` raters judge each pair, and none of them judges more than `cap` pairs."""
    if (systems and pairings) or (len(systems) < 2 and not pairings):
        raise InputError("Name two or more systems, such as `original 0.25`, or give --pairings.")
    questions = list(dict.fromkeys(filter(None, map(str.strip, questions))) or QUESTIONS)
    if pairings:
        read = read_pairings(pairings)
        names = dict.fromkeys(s for pair in read if pair.correct is None for s in pair.systems)
        found = Pairs(read, list(names), {})
    else:
        with database.read() as connection:
            scope = {"corpus": corpus, "split": split}
            found = pair_up(connection, systems, dialogues=dialogues, seed=seed, **scope)
    onboarding = [(pair, questions) for pair in found.pairs if pair.correct is not None]
    work = [pair for pair in found.pairs if pair.correct is None]
    different = [pair for pair in work if pair.chats[0] != pair.chats[1]]
    if not different:
        raise InputError("There is nothing to compare: no pair has two different sides.")
    random.Random(seed).shuffle(different)

    with database.exclusive() as connection:
        setup.labelling_study(connection)
        if people.find_studies(connection, name=name):
            raise InputError(f"There is already a study named {name}. Choose another name.")
        options = {
            "systems": found.systems,
            "rates": found.rates,
            "questions": questions,
            "cap": cap,
        }
        study = people.add_study(connection, name, "compare", options)
        screening = [
            checks.check_task(study.id, "qualification", f"onboarding {n}", _content(pair, asked))
            for n, (pair, asked) in enumerate(onboarding or [(_usual_onboarding(), QUESTIONS)])
        ]
        tasks.add(connection, screening)
        shared = {"study_id": study.id, "kind": "work", "opinions": votes}
        rows = [
            {**shared, "priority": place, "content": _content(pair, questions)}
            | {"subject": pair.subjects[0], "other_subject": pair.subjects[1]}
            for place, pair in enumerate(different)
        ]
        tasks.add(connection, rows)
        link = setup.add_link(connection, name, study, Terms(screening=True))
    busiest = max(Counter(s for pair in different for s in set(pair.subjects)).values())
    raters = max(busiest * votes, -(-len(different) * votes // cap))
    return Created(
        link, found.systems, found.rates, len(different), len(work) - len(different), raters
    )


def _content(pair: Pair, questions: Sequence[str]) -> dict[str, Any]:
    return {
        "questions": questions,
        "systems": pair.systems,
        "chats": pair.chats,
        "correct": pair.correct,
    }


def _usual_onboarding() -> Pair:
    written = checks.starter_set()["onboarding"]

    def chat(replies: list[str]) -> Chat:
        exchanges = zip(written["user"], replies, strict=True)
        return [
            turn for said, reply in exchanges for turn in (("user", said), ("assistant", reply))
        ]

    return Pair(("better", "worse"), (chat(written["better"]), chat(written["worse"])), ("", ""), 0)
