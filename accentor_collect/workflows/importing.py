"""Importing corpora and their labels, in one transaction: a refused file changes nothing."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from accentor_collect.errors import InputError
from accentor_collect.formats import limits
from accentor_collect.formats.carried import CarriedLabel, check_turns, parse_candidates
from accentor_collect.formats.corpus import (
    CorpusFile,
    PassedOver,
    SourceDialogue,
    companion_content,
    companions,
    is_companion,
    is_wanted,
    read_file,
)
from accentor_collect.formats.files import dump_json, read_json, without_cycle_collection
from accentor_collect.formats.folders import Folder, Input, folders
from accentor_collect.formats.layout import FieldError
from accentor_collect.formats.multiwoz import multiwoz_key
from accentor_collect.formats.recognise import LAYOUTS, LabelFile
from accentor_collect.formats.table import TableOptions
from accentor_collect.progress import progress, say
from accentor_collect.store import sources
from accentor_collect.store.database import Connection, Database
from accentor_collect.store.dataset import batches, dataset_candidates
from accentor_collect.store.reading import dialogues_by_pk


@dataclass
class Imported:
    dialogue_pks: list[int] = field(default_factory=list)  # in file order, known ones too
    new_dialogues: int = 0
    new_labels: int = 0
    files: int = 0
    corpora: Counter[tuple[str, str]] = field(default_factory=Counter)  # by corpus and split
    notes: list[str] = field(default_factory=list)  # such as what was left out, and why


def import_paths(
    database: Database,
    paths: Iterable[str | Path],
    *,
    labels: str | Path | None = None,
    corpus: str | None = None,
    split: str | None = None,
    table: TableOptions | None = None,
) -> Imported:
    """Read files, folders and zips. `labels` is one of ACCENTOR's `candidates` files."""
    if corpus == "" or max(len(corpus or ""), len(split or "")) > limits.NAME_CHARACTERS:
        raise InputError(f"--corpus and --split take 1 to {limits.NAME_CHARACTERS} characters.")
    with database.write() as connection, without_cycle_collection():
        sources.lock_imports(connection)
        job = _Import(connection, corpus, split, table or TableOptions())
        if labels is not None:
            job.note_origin(Path(labels))
            found = parse_candidates(read_json(labels), labels)
            job.label_files.append((LabelFile(str(labels), found), True))
        for path, its_folders in folders(map(Path, paths)):
            job.read_path(path, its_folders)
        result = job.finish()
    for note in result.notes:
        say(f"Note: {note}")
    return result


class _Import:
    def __init__(
        self, connection: Connection, corpus: str | None, split: str | None, table: TableOptions
    ) -> None:
        self.connection, self.corpus, self.split, self.table = connection, corpus, split, table
        self.result = Imported()
        self.label_files: list[tuple[LabelFile, bool]] = []  # and whether the user named it
        self.origins: set[sources.Origin] = set()
        # The stored files, by corpus and the last part of their name.
        self.files: dict[tuple[str, str], dict[int, sources.SourceFile]] = defaultdict(dict)
        for file_id, file in sources.files(connection).items():
            self._namesakes(file)[file_id] = file
        self.seen: dict[int, tuple[str, str]] = {}  # the corpus and split of each dialogue read
        self.added_from: dict[int, str] = {}  # the file of each new dialogue
        self.known: dict[tuple[str, str], dict[tuple[str, str], int]] = {}

    def read_path(self, path: Path, its_folders: Iterable[Folder]) -> None:
        before = self.result.files, len(self.result.notes)
        for folder in its_folders:
            self._read_folder(folder)
        # A shell's `folder/*` names the schema too.
        if self.result.files == before[0] and not is_companion(path.name):
            reasons = self.result.notes[before[1] :][:3]
            raise InputError(" ".join([f"Found no dialogues in {path}.", *reasons]))

    def finish(self) -> Imported:
        for file, named in self.label_files:
            self._apply(file, named)
        if not self.seen and not self.label_files:
            raise InputError("Found no dialogues. Name the files or the folder that holds them.")
        sources.add_origins(self.connection, self.origins)
        self.result.dialogue_pks = list(self.seen)
        self.result.corpora = Counter(self.seen.values())
        return self.result

    def note_origin(self, path: Path) -> None:
        if path.is_file():
            status = path.stat()
            self.origins.add(
                sources.Origin(str(path.resolve()), status.st_size, status.st_mtime_ns)
            )

    def _read_folder(self, folder: Folder) -> None:
        wanted = [file for file in folder.files if is_wanted(file)]
        if not wanted:
            return
        grown: dict[tuple[str, str], bool] = defaultdict(bool)
        with progress(f"Reading {Path(wanted[0].shown).parent}", len(wanted)) as advance:
            for file in wanted:
                found = read_file(file, folder, self.split, self.table)
                if isinstance(found, PassedOver):
                    self.result.notes.append(found.reason)
                else:
                    self.note_origin(file.origin)
                    self.result.files += 1
                if isinstance(found, LabelFile):
                    self.label_files.append((found, file.named))
                elif isinstance(found, CorpusFile):
                    corpus = self.corpus or found.layout.name
                    grown[corpus, found.layout.name] |= self._store(found, corpus)
                del found  # before the next file is parsed
                advance(1)
        for (corpus, layout), has_grown in grown.items():
            for file in companions(folder, LAYOUTS[layout]):
                self._store_companion(file, corpus, layout, has_grown)

    def _store(self, found: CorpusFile, corpus: str) -> bool:
        """Store a file's dialogues and labels, and say whether any dialogue was new."""
        layout, known = found.layout, self._known(corpus, found.layout.name)
        keys = [(each.split, layout.canonical_id(each.dialogue_id)) for each in found.dialogues]
        new: dict[tuple[str, str], SourceDialogue] = {}
        for key, dialogue in zip(keys, found.dialogues, strict=True):
            if key not in known:
                new.setdefault(key, dialogue)
        added = sources.add_dialogues(self.connection, corpus, layout.name, list(new.values()))
        known.update(zip(new, added, strict=True))
        self.added_from.update(dict.fromkeys(added, found.file.shown))
        pks = [known[key] for key in keys]
        fresh = [(known[key], label) for key, each in new.items() for label in each.labels]
        sources.add_labels(self.connection, fresh)
        self.result.new_labels += len(fresh)
        self.result.new_dialogues += len(new)
        repeats = [
            (known[key], dialogue)
            for key, dialogue in zip(keys, found.dialogues, strict=True)
            if new.get(key) is not dialogue
        ]
        for batch in batches(repeats):
            self._check_unchanged(found, corpus, batch)
            self._add_missing_labels([(pk, dialogue.labels) for pk, dialogue in batch])
        self.seen.update((pk, (corpus, split)) for pk, (split, _) in zip(pks, keys, strict=True))
        if new:
            self._store_file(found, corpus, pks)
        if silent := sum(all(t.speaker == "user" for t in each.turns) for each in new.values()):
            self.result.notes.append(
                f"{found.file.shown}: the assistant never speaks in {silent:,} of "
                f"{len(new):,} dialogues, so those can get no chit-chat."
            )
        return bool(new)

    def _known(self, corpus: str, layout: str) -> dict[tuple[str, str], int]:
        if (corpus, layout) not in self.known:
            self.known = {  # another layout's view of this corpus would now go stale
                (corpus, layout): {
                    (each.split, LAYOUTS[layout].canonical_id(each.dialogue_id)): each.pk
                    for each in sources.identities(self.connection, corpus)
                }
            }
        return self.known[corpus, layout]

    def _check_unchanged(
        self, found: CorpusFile, corpus: str, repeats: Sequence[tuple[int, SourceDialogue]]
    ) -> None:
        stored = sources.raw_json(self.connection, [pk for pk, _ in repeats])
        for pk, dialogue in repeats:
            old = stored.get(pk, "null")
            if old == dialogue.raw or json.loads(old) == json.loads(dialogue.raw):
                continue
            place = f"{found.file.shown}, dialogue {dialogue.dialogue_id}"
            if self.added_from.get(pk) == found.file.shown:
                raise InputError(f"{place}: two different dialogues have this id. Rename one.")
            if pk in self.added_from:
                raise InputError(
                    f"{place}: {self.added_from[pk]} has a different dialogue with this id. "
                    "Import the two files one at a time, each with its own --corpus NAME."
                )
            split = f", split {dialogue.split}," if dialogue.split else ""
            raise InputError(
                f"{place}: the corpus {corpus}{split} already has a different dialogue with this "
                "id. Import this file under another name with --corpus NAME."
            )

    def _namesakes(self, file: sources.SourceFile) -> dict[int, sources.SourceFile]:
        return self.files[file.corpus, file.name.rpartition("/")[2]]

    def _store_file(self, found: CorpusFile, corpus: str, pks: list[int]) -> None:
        splits = {dialogue.split for dialogue in found.dialogues}
        split = splits.pop() if len(splits) == 1 else ""
        name, origin = str(found.file.name), str(found.file.origin.resolve())
        file = sources.SourceFile(
            corpus, split, name, origin, found.layout.name, dump_json(found.form)
        )
        namesakes = self._namesakes(file)
        outgrown = (  # an earlier state of a log that has since grown
            file_id
            for file_id, old in namesakes.items()
            if (old.name, old.content) == (name, None)
            and set(sources.members(self.connection, file_id)) <= set(pks)
        )
        namesakes[sources.save_file(self.connection, file, pks, next(outgrown, None))] = file

    def _store_companion(self, file: Input, corpus: str, layout: str, has_grown: bool) -> None:
        self.note_origin(file.origin)
        split = file.split if self.split is None else self.split
        content = companion_content(file)
        origin = str(file.origin.resolve())
        companion = sources.SourceFile(corpus, split, str(file.name), origin, layout, "{}", content)
        namesakes = self._namesakes(companion)
        earlier = [old for old in namesakes.values() if old.split == split]
        is_stored = any((old.name, old.content) == (companion.name, content) for old in earlier)
        if not earlier or (has_grown and not is_stored):
            namesakes[sources.save_file(self.connection, companion)] = companion

    def _add_missing_labels(self, given: Sequence[tuple[int, list[CarriedLabel]]]) -> None:
        """A label that is stored already, whoever brought it, is not stored again."""
        stored = dataset_candidates(self.connection, [pk for pk, labels in given if labels])
        present = {
            pk: Counter[tuple[object, ...]](row[:6] for row in rows) for pk, rows in stored.items()
        }
        new = []
        for pk, labels in given:
            places = {row[:3] for row in stored[pk]}
            counts, wanted = present.setdefault(pk, Counter()), Counter[CarriedLabel]()
            for label in labels:
                wanted[label] += 1
                is_our_guess = label.labelled_by == "model" and label[:3] in places
                if wanted[label] > counts[label] and not is_our_guess:
                    counts[label] += 1
                    new.append((pk, label))
        sources.add_labels(self.connection, new)
        self.result.new_labels += len(new)

    def _apply(self, file: LabelFile, named: bool) -> None:
        """Add a candidates file to the dialogues just read, else to those in the database."""
        by_key = defaultdict(list)
        for each in sources.identities(self.connection, self.corpus, self.split):
            if each.layout and (each.pk in self.seen or not self.seen):
                by_key[LAYOUTS[each.layout].candidates_key(each.split, each.dialogue_id)].append(
                    each.pk
                )
        matched = []
        for key, labels in file.labels.items():
            pks = by_key.get(key) or by_key.get(multiwoz_key(key), [])
            if len(pks) > 1:
                raise InputError(
                    f"{file.shown}: the key {key} fits more than one dialogue. "
                    "Say which with --corpus or --split."
                )
            matched += [(pk, key, labels) for pk in pks]
        if named and not matched:
            example = f" Its first key is {next(iter(file.labels)):.60}." if file.labels else ""
            raise InputError(
                f"{file.shown} has no labels for these dialogues.{example} An SGD key is the "
                "split plus the id, so the dialogues may need --split."
            )
        for batch in batches(matched):
            dialogues = dialogues_by_pk(self.connection, [pk for pk, _, _ in batch])
            for pk, key, labels in batch:
                try:
                    check_turns(labels, dialogues[pk].turns)
                except FieldError as error:
                    raise InputError(f"{file.shown}, dialogue {key}, {error}.") from error
            self._add_missing_labels([(pk, labels) for pk, _, labels in batch])
        if missing := len(file.labels) - len(matched):
            self.result.notes.append(
                f"{file.shown} also has labels for {missing:,} dialogues that are not imported."
            )
