"""The results of a study, or of votes collected elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from accentor_collect.errors import InputError
from accentor_collect.formats.acute import read_votes
from accentor_collect.stats.acute import Comparison, Preference, compare
from accentor_collect.store.crowd import answers, figures, people, tasks
from accentor_collect.store.database import Connection, Database, Record
from accentor_collect.workflows.crowd.comparing import winners
from accentor_collect.workflows.crowd.setup import named

_REASONS_SHOWN = 50


class Reason(NamedTuple):
    text: str
    left: str
    right: str
    chosen: str


@dataclass(frozen=True)
class Report:
    name: str
    questions: Sequence[str]
    systems: Sequence[str]
    comparisons: Sequence[Comparison]
    raters: int
    waiting: int = 0  # pairs still to rate
    rates: dict[str, float] = field(default_factory=dict)
    reasons: Sequence[Reason] = ()

    @property
    def votes(self) -> int:
        return sum(result.wins_a + result.wins_b for result in self.comparisons)

    def matrix(self, question: str) -> dict[tuple[str, str], Comparison]:
        """Each result from both sides, by row and column."""
        results = [result for result in self.comparisons if result.question == question]
        return {(r.system_a, r.system_b): r for r in results + [r.mirrored() for r in results]}

    def curve(self, question: str) -> list[tuple[float, Comparison]]:
        """Each injection rate's result against the lowest, if there are at least two to draw."""
        ordered, matrix = sorted(self.rates, key=self.rates.__getitem__), self.matrix(question)
        points = [
            (self.rates[s], matrix[s, ordered[0]]) for s in ordered if (s, ordered[0]) in matrix
        ]
        return points if len(points) > 1 else []


def of_votes_file(path: Path) -> Report:
    votes = read_votes(path)
    return Report(
        path.name,
        list(dict.fromkeys(vote.question for vote in votes)),
        list(dict.fromkeys(system for vote in votes for system in (vote.system_a, vote.system_b))),
        compare(Preference(*vote[:5]) for vote in votes),
        len({vote.annotator for vote in votes} - {""}),
    )


def of_study(database: Database, name: str | None = None) -> Report:
    """The named study, or else the latest."""
    with database.read() as connection:
        studies = people.find_studies(connection, kind="compare")
        if not studies:
            raise InputError("There is no study yet. Run `compare create`, or give --votes FILE.")
        return _report(connection, named(studies, name, "study") if name else studies[-1])


def of_all_studies(database: Database) -> list[Report]:
    with database.read() as connection:
        studies = people.find_studies(connection, kind="compare")
        return [_report(connection, study) for study in reversed(studies)]


def _report(connection: Connection, study: Record) -> Report:
    questions, systems = study.options["questions"], study.options["systems"]
    counted = answers.counted_in_study(connection, study.id)
    pairs = {task.id: task for task in tasks.find(connection, study_id=study.id, shown=True)}
    preferences, reasons = [], []
    for answer in counted:
        pair = pairs[answer.task_id]
        names, dialogue = (
            pair.content["systems"],
            " ".join(sorted([pair.subject, pair.other_subject])),
        )
        a, b = sorted(names, key=systems.index)
        chosen = [names[index] for index in winners(answer.layout, answer.choices)]
        preferences += [
            Preference(dialogue, q, a, b, w) for q, w in zip(questions, chosen, strict=True)
        ]
        left, right = (names[index] for index in answer.layout)
        sides = ", ".join("1" if winner == left else "2" for winner in chosen)
        reasons.append(Reason(answer.notes[0], left, right, sides))
    preferences.sort(key=lambda p: (questions.index(p.question), *map(systems.index, p[2:4])))
    return Report(
        study.name,
        questions,
        systems,
        compare(preferences),
        len({answer.person for answer in counted}),
        figures.seats_left(connection, study.id),
        study.options["rates"],
        reasons[::-1][:_REASONS_SHOWN],
    )
