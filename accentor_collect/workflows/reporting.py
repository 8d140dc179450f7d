"""The data card: what the dataset holds, and how it was made."""

import heapq
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

from accentor_collect.domain import Dialogue, derive_seed
from accentor_collect.formats.card import render_card
from accentor_collect.formats.files import atomic_write, without_cycle_collection
from accentor_collect.stats.card import Tally
from accentor_collect.store import provenance
from accentor_collect.store.database import Connection, Database
from accentor_collect.store.dataset import DatasetCandidate
from accentor_collect.text import repair
from accentor_collect.workflows.agreement import agreement
from accentor_collect.workflows.dataset import Dataset
from accentor_collect.workflows.exporting import check_not_an_input

_BREAKDOWNS = ("generator", "position", "domain", "rank")
_EXAMPLES = 4  # of each label


def write_report(
    database: Database, out: str | Path, *, corpus: str | None = None
) -> dict[str, Any]:
    """Write the page, and return its figures."""
    with database.read() as connection, without_cycle_collection():
        check_not_an_input(database, connection, [Path(out)])
        figures = card_figures(connection, corpus)
    with atomic_write(out) as file:
        file.write(render_card(figures))
    return figures


def card_figures(connection: Connection, corpus: str | None = None) -> dict[str, Any]:
    """Over the candidates that are selected or labelled. Only people's labels count."""
    dataset, tally, examples = Dataset(connection), Tally(), _Examples()
    scope = dataset.scope(corpus)
    system_turns = with_good = 0
    for _, dialogue, rows in dataset.read([each.pk for each in scope]):
        domains = {turn.number: turn.domain for turn in dialogue.turns}
        system_turns += sum(turn.speaker == "assistant" for turn in dialogue.turns)
        with_good += len({row.turn for row in rows if row.label == "good"})
        examples.offer(dialogue, rows)
        for row in rows:
            tally.add(
                row.text,
                row.label,
                row.justification,
                generator=row.generator,
                position=row.position,
                domain=domains.get(row.turn),
                rank=row.rank,
            )
    rejected = Counter(provenance.rejections(connection, corpus))
    corpora = Counter((each.corpus, each.split) for each in scope)
    return {
        "version": version("accentor-collect"),
        "corpora": [
            {"corpus": name, "split": split or None, "dialogues": count}
            for (name, split), count in corpora.items()
        ],
        "dialogues": len(scope),
        "system_turns": system_turns,
        "turns_with_good": with_good,
        **tally.figures(),
        "good_rate_by": {name: tally.good_rates(name) for name in _BREAKDOWNS},
        "agreement": agreement(connection, corpus)._asdict(),
        "generated": rejected.total(),
        "rejected_by": {rule: count for rule, count in rejected.most_common() if rule},
        "runs": [run._asdict() for run in provenance.runs_behind(connection, corpus)],
        "examples": examples.drawn(),
    }


class _Examples:
    """A seeded draw for each label, with at most one candidate from a dialogue."""

    def __init__(self) -> None:
        self.draws: dict[str | None, list[tuple[int, int, dict[str, Any]]]] = {
            "good": [],
            "bad": [],
            None: [],
        }

    def offer(self, dialogue: Dialogue, rows: list[DatasetCandidate]) -> None:
        for label, draw in self.draws.items():
            fitting = [row for row in rows if row.label == label]
            ticket = derive_seed(label, *dialogue.identity) if fitting else -1
            if fitting and (len(draw) < _EXAMPLES or ticket > draw[0][0]):
                row = fitting[ticket % len(fitting)]
                push = heapq.heappush if len(draw) < _EXAMPLES else heapq.heapreplace
                push(draw, (ticket, row.id, _example(dialogue, row)))

    def drawn(self) -> list[dict[str, Any]]:
        labelled = sorted(self.draws["good"]) + sorted(self.draws["bad"])
        return [example for _, _, example in labelled or sorted(self.draws[None])]


def _example(dialogue: Dialogue, row: DatasetCandidate) -> dict[str, Any]:
    *earlier, response = dialogue.up_to(row.turn)
    return {
        "dialogue_id": dialogue.dialogue_id,
        "user": next((turn.text for turn in earlier[::-1] if turn.speaker == "user"), None),
        "response": response.text,
        "position": row.position,
        "candidate": repair(row.text),
        "label": row.label,
        "justification": row.justification,
    }
