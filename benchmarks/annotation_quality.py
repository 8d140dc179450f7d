"""How many label errors quality control saves, with a simulated crowd on the real desk.

    python benchmarks/annotation_quality.py [--dialogues N] [--seeds N]

Honest annotators are 78 to 93% accurate, and one in five answers at random. The baseline is a
plain majority of three from the same crowd, with no screening. The last line is JSON.
"""

import argparse
import json
import random
import statistics
from collections import Counter
from dataclasses import dataclass
from itertools import count

from annotation_crowd import fill
from sqlalchemy import select

from accentor_collect.store.crowd_tables import annotators, assignments, tasks
from accentor_collect.store.database import Database
from accentor_collect.store.tables import candidates, labels
from accentor_collect.workflows.crowd import checks, joining, setup
from accentor_collect.workflows.crowd.desk import Desk
from accentor_collect.workflows.crowd.job import Answer
from accentor_collect.workflows.crowd.terms import PROLIFIC_GOLD_RATE, PROLIFIC_TASKS, Terms

GOOD_SHARE = 0.4
AT_ONCE = 20  # people at work


@dataclass
class Person:
    accuracy: float
    id: int = 0
    screen: dict | None = None

    @classmethod
    def draw(cls, chance: random.Random) -> "Person":
        return cls(0.5 if chance.random() < 0.2 else chance.uniform(0.78, 0.93))

    def says_good(self, good: bool, chance: random.Random) -> bool:
        return good == (chance.random() < self.accuracy)


def simulate(dialogues: int, seed: int) -> dict[str, float]:
    chance = random.Random(seed)
    with Database(":memory:") as database:
        fill(database, dialogues)
        with database.read() as connection:
            texts = connection.scalars(select(candidates.c.text).order_by(candidates.c.id)).all()
        truth = {text: chance.random() < GOOD_SHARE for text in texts}
        _run_crowd(database, truth, chance)
        with database.read() as connection:
            final = dict(
                connection.execute(select(candidates.c.text, labels.c.label).join(labels)).all()
            )
            given = select(tasks.c.kind, assignments.c.answered, annotators.c.blocked)
            rows = connection.execute(
                given.select_from(
                    assignments.join(annotators).join(tasks, tasks.c.id == assignments.c.task_id)
                )
            )
            answers: Counter[str] = Counter()
            for kind, answered, blocked in rows:
                answers[kind] += answered
                answers["uncounted"] += answered * (blocked and kind == "work")
    # A candidate that is left without a label counts as an error.
    errors = sum(final.get(text) != ("good" if good else "bad") for text, good in truth.items())
    baseline = _majority_of_three_error(chance)
    return {
        "error_rate": errors / len(truth),
        "majority_of_three_error_rate": baseline,
        "error_ratio": errors / len(truth) / baseline,
        "answers_per_candidate": answers["work"] / len(truth),
        "of_those_uncounted": answers["uncounted"] / len(truth),
        "gold_per_candidate": answers["gold"] / len(truth),
        "qualification_per_candidate": answers["qualification"] / len(truth),
        "practice_per_candidate": answers["practice"] / len(truth),
    }


def _run_crowd(database: Database, truth: dict[str, bool], chance: random.Random) -> None:
    """Recruit through a Prolific link with the default terms, until newcomers find no work."""
    starter = (row for check in checks.starter_set()["checks"] for row in check["candidates"])
    known = truth | {text: label == "good" for _, _, label, text, *_ in starter}
    setup.prepare(database, adaptive=True)
    terms = Terms(prolific=True, screening=True, gold_rate=PROLIFIC_GOLD_RATE, quota=PROLIFIC_TASKS)
    link, desk = setup.create_link(database, "study", terms), Desk(database, chance=chance)
    numbers, working = count(), []
    while True:
        while len(working) < AT_ONCE:
            person = Person.draw(chance)
            person.id = joining.join_from_prolific(database, link, f"p{next(numbers)}", "s", "s").id
            joining.finish_guidelines(database, person.id)
            person.screen = desk.current(person.id)
            if person.screen["show"] != "task":
                break
            working.append(person)
        if not working:
            return
        for person in chance.sample(working, len(working)):
            says = [person.says_good(known[c["text"]], chance) for c in person.screen["candidates"]]
            answer = Answer(["social" if good else "misleading" for good in says], [""] * len(says))
            person.screen = desk.submit(person.id, person.screen["id"], 1, answer)
        working = [person for person in working if person.screen["show"] == "task"]


def _majority_of_three_error(chance: random.Random, trials: int = 100_000) -> float:
    right = (
        sum(Person.draw(chance).says_good(True, chance) for _ in range(3)) for _ in range(trials)
    )
    return sum(votes < 2 for votes in right) / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dialogues", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    runs = [simulate(options.dialogues, seed) for seed in range(options.seeds)]
    columns = {name: [run[name] for run in runs] for name in runs[0]}
    for name, values in columns.items():
        print(f"{name:<30}{statistics.mean(values):7.3f}  ({min(values):.3f} to {max(values):.3f})")
    print(json.dumps({name: round(statistics.mean(v), 4) for name, v in columns.items()}))


if __name__ == "__main__":
    main()
