"""Reading the dataset: dialogues with their selected and labelled candidates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from accentor_collect.domain import Dialogue
from accentor_collect.errors import InputError
from accentor_collect.formats.injection import GoodLine, Injection, merged, plan_injection
from accentor_collect.store import sources
from accentor_collect.store.database import Connection
from accentor_collect.store.dataset import DatasetCandidate, batches, dataset_candidates
from accentor_collect.store.reading import dialogues_by_pk

_MODEL_JUSTIFICATION = "good - other reason"  # the ranker gives no reason
_MODEL_DISCOUNT = 0.5  # so that injection prefers a person's label to the ranker's


@dataclass(frozen=True)
class Dataset:
    """With `min_p_good`, the ranker's confident candidates count as labelled by a model."""

    connection: Connection
    min_p_good: float | None = None

    def scope(self, corpus: str | None) -> list[sources.Identity]:
        found = sources.identities(self.connection, corpus)
        if found:
            return found
        names = sorted({each.corpus for each in sources.identities(self.connection)})
        if names:
            raise InputError(f"There is no corpus {corpus!r}. The corpora are: {', '.join(names)}.")
        raise InputError("The database has no dialogues. Run `accentor-collect import PATH`.")

    def read(self, pks: Sequence[int]) -> Iterator[tuple[int, Dialogue, list[DatasetCandidate]]]:
        for batch in batches(pks):
            dialogues = dialogues_by_pk(self.connection, batch)
            stored = dataset_candidates(self.connection, batch)
            for pk in batch:
                rows = map(self._with_model_label, stored[pk])
                yield pk, dialogues[pk], [row for row in rows if row.label or row.rank is not None]

    def injection(self, pks: Sequence[int], rate: float, seed: int = 0) -> Injection:
        dialogues = ((dialogue, good_lines(rows)) for _, dialogue, rows in self.read(pks))
        return plan_injection(dialogues, rate, seed)

    def injected(self, pks: Sequence[int], rate: float, seed: int = 0) -> list[Dialogue]:
        """The dialogues with good chit-chat merged into about `rate` of their assistant turns."""
        chosen = self.injection(pks, rate, seed).chosen
        read = zip(self.read(pks), chosen, strict=True)
        return [merged(dialogue, lines) for (_, dialogue, _), lines in read]

    def _with_model_label(self, row: DatasetCandidate) -> DatasetCandidate:
        if row.labelled_by == "human":
            return row
        if self.min_p_good is None:
            return row._replace(label=None, justification=None, labelled_by=None)
        if row.label is None and row.p_good is not None and row.p_good >= self.min_p_good:
            return row._replace(
                label="good", justification=_MODEL_JUSTIFICATION, labelled_by="model"
            )
        return row


def good_lines(rows: Iterable[DatasetCandidate]) -> list[GoodLine]:
    return [
        GoodLine(row.turn, row.position, row.text, _certainty(row), row.labelled_by or "human")
        for row in rows
        if row.label == "good"
    ]


def _certainty(row: DatasetCandidate) -> float:
    """Mostly the annotators' confidence. The ranker's opinion settles ties."""
    p_good = 0.5 if row.p_good is None else row.p_good
    if row.labelled_by == "model":
        return _MODEL_DISCOUNT * p_good
    return 0.8 * (1.0 if row.confidence is None else row.confidence) + 0.2 * p_good
