"""Writing the dataset, from one snapshot of the database and whole or not at all."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from accentor_collect.domain import Dialogue
from accentor_collect.errors import InputError
from accentor_collect.formats import flat
from accentor_collect.formats.carried import CarriedLabel, put_labels
from accentor_collect.formats.files import (
    atomic_folder,
    atomic_write,
    dump_json,
    open_output,
    without_cycle_collection,
)
from accentor_collect.formats.injection import Chosen, Injection, affix, merge_into, merged
from accentor_collect.formats.layout import Json
from accentor_collect.formats.mirror import Mirrored, mirror_paths
from accentor_collect.formats.multiwoz import multiwoz_key
from accentor_collect.formats.multiwoz22 import ACTS_FILE, move_act_spans
from accentor_collect.formats.recognise import LAYOUTS
from accentor_collect.progress import progress
from accentor_collect.store import sources
from accentor_collect.store.database import Connection, Database
from accentor_collect.store.dataset import DatasetCandidate, batches
from accentor_collect.workflows.dataset import Dataset

FORMATS = ("source", "candidates", "jsonl", "csv", "chat")
MIN_P_GOOD = 0.7


@dataclass
class Exported:
    files: list[Path] = field(default_factory=list)
    dialogues: int = 0
    candidates: Counter[str | None] = field(default_factory=Counter)  # by who labelled, if anyone
    injection: Injection | None = None


def export(
    database: Database,
    out: str | Path,
    *,
    format: str = "source",
    corpus: str | None = None,
    inject: float | None = None,
    seed: int = 0,
    model_labels: bool = False,
    min_p_good: float = MIN_P_GOOD,
) -> Exported:
    """Write `out`: a folder for the format `source`, else a file."""
    _check_options(format, inject, model_labels, min_p_good)
    if format == "chat" and inject is None:
        inject = 1.0
    with database.read() as connection, without_cycle_collection():
        dataset = Dataset(connection, min_p_good if model_labels else None)
        scope = dataset.scope(corpus)
        with progress("Exporting", len(scope)) as advance:
            job = _Export(dataset, scope, advance)
            if inject is not None:
                job.plan(inject, seed)
            if format == "source":
                job.write_source(database, Path(out), corpus)
            else:
                check_not_an_input(database, connection, [Path(out)])
                with atomic_write(out) as file:
                    job.write_flat(format, file)
                job.result.files.append(Path(out))
    return job.result


def check_not_an_input(database: Database, connection: Connection, targets: Iterable[Path]) -> None:
    """Refuse to write over the database or an imported file, by any name and even if it moved."""
    origins = sources.origins(connection)
    own = [database.name + suffix for suffix in ("", "-wal", "-shm")] if database.is_sqlite else []
    # Unlike Path.is_file, this does not fail on a folder that only a colleague may enter.
    paths = filter(os.path.isfile, [*own, *(origin.path for origin in origins)])
    inodes = {(status.st_dev, status.st_ino) for status in map(os.stat, paths)}
    marks = {(Path(origin.path).name, origin.size, origin.modified_ns) for origin in origins}
    for target in filter(Path.is_file, targets):
        status = target.stat()
        mark = (target.resolve().name, status.st_size, status.st_mtime_ns)
        if (status.st_dev, status.st_ino) in inodes or mark in marks:
            raise InputError(
                f"Writing {target} would overwrite an imported file or the database. "
                "Name another place."
            )


def _check_options(format: str, inject: float | None, model_labels: bool, floor: float) -> None:
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}. The formats are: {', '.join(FORMATS)}.")
    if inject is not None and format not in ("source", "chat"):
        raise InputError(
            f"--inject needs whole dialogues: use --format source or chat, not {format}."
        )
    if model_labels and format == "candidates":
        raise InputError(
            "The candidates format cannot mark a label as the model's. "
            "Leave out --model-labels, or choose another --format."
        )
    if not 0 <= floor <= 1:
        raise InputError(f"--min-p-good is a probability from 0 to 1, not {floor}.")


class _Export:
    def __init__(
        self, dataset: Dataset, scope: list[sources.Identity], advance: Callable[[int], None]
    ) -> None:
        self.dataset, self.connection, self.advance = dataset, dataset.connection, advance
        self.scope = {each.pk: each for each in scope}
        self.pks = list(self.scope)
        self.chosen: dict[int, Chosen] = {}
        self.counted: set[int] = set()
        self.result = Exported(dialogues=len(scope))

    def plan(self, rate: float, seed: int) -> None:
        self.result.injection = self.dataset.injection(self.pks, rate, seed)
        self.chosen = dict(zip(self.pks, self.result.injection.chosen, strict=True))

    def write_flat(self, format: str, file: TextIO) -> None:
        if format == "candidates":
            flat.write_candidates(file, self._by_key())
        elif format == "csv":
            flat.write_csv(file, self._rows())
        else:
            flat.write_json_lines(file, self._chats() if format == "chat" else self._rows())

    def write_source(self, database: Database, out: Path, corpus: str | None) -> None:
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is a file, and --format source writes a folder.")
        files = sources.files(self.connection, corpus)
        paths = mirror_paths({key: Mirrored(*file[:3]) for key, file in files.items()})
        self.result.files = [out / path for path in paths.values()]
        check_not_an_input(database, self.connection, self.result.files)
        with atomic_folder(out) as staging:
            for key, source in files.items():
                with open_output(staging / paths[key]) as file:
                    if source.content is None:
                        dialogues = list(self._augmented(sources.members(self.connection, key)))
                        LAYOUTS[source.layout].write(file, dialogues, json.loads(source.form))
                    else:
                        file.write(self._companion(source, source.content))

    def _read(self, pks: list[int]) -> Iterator[tuple[int, Dialogue, list[DatasetCandidate]]]:
        for batch in batches(pks):
            for pk, dialogue, rows in self.dataset.read(batch):
                if pk not in self.counted:  # two files may hold one dialogue
                    self.counted.add(pk)
                    self.result.candidates.update(row.labelled_by for row in rows)
                yield pk, dialogue, rows
            self.advance(len(batch))

    def _augmented(self, pks: list[int]) -> Iterator[tuple[str, Json]]:
        for batch in batches(pks):
            raws = sources.raw_json(self.connection, batch)
            for pk, dialogue, rows in self._read(list(batch)):
                layout, raw = LAYOUTS[self.scope[pk].layout or ""], json.loads(raws[pk])
                labels = (CarriedLabel._make(row[:6]) for row in rows if row.label)
                put_labels(layout, raw, dialogue.turns, labels)
                if chosen := self.chosen.get(pk):
                    merge_into(layout, raw, dialogue, chosen)
                yield dialogue.dialogue_id, raw

    def _companion(self, source: sources.SourceFile, content: str) -> str:
        changed = [pk for pk in self.chosen if self.scope[pk].corpus == source.corpus]
        if not changed or not source.name.lower().endswith(ACTS_FILE):
            return content
        growth = {
            (multiwoz_key(dialogue.dialogue_id), str(turn.number)): (
                len(turn.text),
                line.position,
                len(affix(line, turn.text)),
            )
            for pk, dialogue, _ in self.dataset.read(changed)
            for turn in dialogue.turns
            if (line := self.chosen[pk].get(turn.number))
        }
        acts = json.loads(content)
        move_act_spans(acts, growth)
        return dump_json(acts, indent=1)

    def _by_key(self) -> Iterator[tuple[str, list[Any]]]:
        written = set()
        for pk, dialogue, rows in self._read(self.pks):
            if labelled := [row[:5] for row in rows if row.label]:
                layout = LAYOUTS[self.scope[pk].layout or "sgd"]
                key = layout.candidates_key(dialogue.split, dialogue.dialogue_id)
                if key in written:
                    raise InputError(
                        f"Two labelled dialogues would have the key {key}. Export one corpus "
                        "with --corpus NAME, or use --format jsonl."
                    )
                written.add(key)
                yield key, labelled

    def _rows(self) -> Iterator[Json]:
        for _, dialogue, rows in self._read(self.pks):
            texts = [turn.text for turn in dialogue.turns]
            places = {turn.number: place for place, turn in enumerate(dialogue.turns)}
            for row in rows:
                place = places[row.turn]
                values = (
                    *(dialogue.corpus, dialogue.split or None, dialogue.dialogue_id),
                    *(row.turn, row.position, row.text, texts[:place], texts[place]),
                    *(row.generator, row.rank, row.p_good),
                    *(row.label, row.justification, row.labelled_by),
                )
                yield dict(zip(flat.COLUMNS, values, strict=True))

    def _chats(self) -> Iterator[Json]:
        for batch in batches(self.pks):
            logs = [pk for pk in batch if self.scope[pk].layout == "chat"]
            raws = sources.raw_json(self.connection, logs)
            for pk, dialogue, _ in self._read(list(batch)):
                chosen = self.chosen[pk]
                if pk in raws:
                    raw = json.loads(raws[pk])
                    merge_into(LAYOUTS["chat"], raw, dialogue, chosen, record=False)
                    chat = flat.chat_from_log(raw)
                else:
                    chat = flat.chat_from_turns(merged(dialogue, chosen))
                if any(line.labelled_by == "model" for line in chosen.values()):
                    chat["labelled_by"] = "model"
                yield chat
