"""Training a dialogue model on the annotated dialogues in the database."""

import hashlib
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from accentor_collect.domain import LabelledDialogue
from accentor_collect.errors import InputError
from accentor_collect.formats.files import atomic_folder
from accentor_collect.ml.loading import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from accentor_collect.ml.splits import hold_out
from accentor_collect.ml.training import Schedule
from accentor_collect.progress import say
from accentor_collect.store.database import Database
from accentor_collect.store.sources import identities
from accentor_collect.systems.arranger import Arranger
from accentor_collect.systems.folder import BASE, MANIFEST, Manifest, read_manifest
from accentor_collect.systems.lessons import Learner
from accentor_collect.systems.records import Kind, TaskDialogue
from accentor_collect.systems.venues import Venues, read_venues, recorded_venues
from accentor_collect.workflows.system_use import load_chitchat
from accentor_collect.workflows.task_data import EVALUATION_SPLITS, task_dialogues

CHECKPOINT = "checkpoint.pt"

_FEWEST_DIALOGUES = 10
_TRAINED_FOR_EACH_JUDGED = 5  # dialogues, so that judging takes under a tenth of the time
_MOST_EVALUATIONS = 12


@dataclass(frozen=True)
class Job:
    kind: Kind
    out: Path
    model: str | None  # None continues from `simpletod`
    rank: int
    corpus: str | None = None
    split: str | None = None
    venues: Path | None = None
    simpletod: Path | None = None
    chitchat_model: str | None = None


def train_system(database: Database, job: Job, schedule: Schedule) -> None:
    if any(file.stem != Path(CHECKPOINT).stem for file in job.out.glob("[!.]*")):
        raise InputError(f"{job.out} is not empty. Name a new folder with --out.")
    dialogues = _usable_dialogues(database, job)
    by_identity = {item.dialogue.identity: item for item in dialogues}
    training, held_out = (
        [by_identity[each.dialogue.identity] for each in part]
        for part in hold_out([LabelledDialogue(item.dialogue, []) for item in dialogues])
    )
    start = job.model or str(job.simpletod)
    manifest = _manifest(job, start, training)
    if manifest.chitchat_model:
        load_chitchat(manifest.chitchat_model)  # a wrong name should not wait for the training
    torch.manual_seed(schedule.seed)
    venues = Venues(manifest.database) if manifest.reads_database else None
    learner = (
        Arranger(start, job.rank)
        if job.kind == "arranger"
        else Learner(job.kind, start, job.rank, venues)
    )
    say(f"Training {job.kind} on {len(training):,} dialogues; {len(held_out):,} are held out.")
    digest = hashlib.sha256(ascii((start, job.rank, manifest)).encode())
    for item in training + held_out:
        digest.update(ascii(item).encode())
    evaluations = round(schedule.epochs * len(training) / len(held_out) / _TRAINED_FOR_EACH_JUDGED)
    schedule = replace(schedule, evaluations=min(max(evaluations, 1), _MOST_EVALUATIONS))
    job.out.mkdir(parents=True, exist_ok=True)
    learner.learn(training, held_out, schedule, job.out / CHECKPOINT, digest.hexdigest())
    with atomic_folder(job.out) as staging:
        learner.save(staging)
        (staging / MANIFEST).write_text(manifest.model_dump_json(), encoding="utf-8")
        if job.simpletod:
            (staging / BASE).mkdir()
            for name in (ADAPTER_CONFIG, ADAPTER_WEIGHTS, MANIFEST):
                shutil.copy(job.simpletod / name, staging / BASE)
    (job.out / CHECKPOINT).unlink()


def _usable_dialogues(database: Database, job: Job) -> list[TaskDialogue]:
    """A dialogue that nobody has labelled would teach a system never to chat."""
    with database.read() as connection:
        scope = identities(connection, job.corpus, job.split)
        chosen = [e for e in scope if job.split or e.split.lower() not in EVALUATION_SPLITS]
        dialogues = task_dialogues(connection, chosen)
    needs = []
    if job.kind != "arranger":
        needs.append("belief states (SGD or MultiWOZ)")
        dialogues = [item for item in dialogues if item.services]
    if job.kind not in ("simpletod", "soloist"):
        needs.append("labelled chit-chat")
        dialogues = [item for item in dialogues if any(turn.candidates for turn in item.turns)]
    if len(dialogues) < _FEWEST_DIALOGUES:
        kept_out = len(scope) - len(chosen)
        raise InputError(
            f"Training {job.kind} needs at least {_FEWEST_DIALOGUES} dialogues with "
            f"{' and '.join(needs)}, and there are {len(dialogues)}. "
            + (
                f"{kept_out:,} in dev and test splits are left out unless --split names one."
                if kept_out
                else "Import more, or check --corpus and --split."
            )
        )
    return dialogues


def _manifest(job: Job, start: str, training: list[TaskDialogue]) -> Manifest:
    if job.simpletod:
        base = read_manifest(job.simpletod)
        if base.kind != "simpletod":
            raise InputError(f"--simpletod needs a SimpleTOD, and {job.simpletod} is {base.kind}.")
        chitchat = Path(job.chitchat_model or "")
        name = str(chitchat.resolve()) if chitchat.is_dir() else job.chitchat_model
        return base.model_copy(update={"kind": job.kind, "chitchat_model": name})
    services = {service for item in training for service in item.services}
    venues = read_venues(job.venues) if job.venues else None
    if (Path(start) / MANIFEST).is_file():
        earlier = read_manifest(Path(start))
        services.update(earlier.services)
        venues = venues or (Venues(earlier.database) if earlier.reads_database else None)
    recorded = (result for item in training for turn in item.turns for result in turn.results)
    return Manifest(
        kind=job.kind,
        services=sorted(services),
        reads_database=venues is not None,
        database=(venues or recorded_venues(recorded)).tables,
    )
