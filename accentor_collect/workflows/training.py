"""`train ranker` and `train generator`: people's labels improve the models that chose them."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from accentor_collect.domain import LabelledDialogue
from accentor_collect.errors import InputError
from accentor_collect.filters import ngrams
from accentor_collect.filters.classifier import Classifier
from accentor_collect.filters.encoder_training import train_encoder
from accentor_collect.formats.files import atomic_folder
from accentor_collect.generators import tuning
from accentor_collect.ml.causal import CausalModel
from accentor_collect.ml.encoder import Encoder
from accentor_collect.ml.splits import hold_out
from accentor_collect.ml.training import Schedule
from accentor_collect.progress import say
from accentor_collect.workflows.generator_data import weighted_examples
from accentor_collect.workflows.ranker_evaluation import classifier_figures

RECIPE = "recipe.toml"

_ADAPTER_RANK = 32
_CONTINUING_RATE = 0.25  # of the learning rate that suits a new adapter
_RANKER_RECIPE = 'extends = "default"\n\n[filters.classifier]\nmodel = "."\n'
_GENERATOR_RECIPE = (
    'extends = "default"\n\n[[generators]]\ntype = "causal"\nname = "tuned"\nmodel = "."\n'
)


class Plan(NamedTuple):
    start: str  # a hub model, or an adapter to continue from
    out: Path
    epochs: float
    learning_rate: float | None = None
    seed: int = 0

    @property
    def checkpoint(self) -> Path:
        out = self.out.resolve()
        return out.with_name(out.name + ".checkpoint")

    def schedule(self, new_adapter_rate: float, *, continuing: bool) -> Schedule:
        usual = new_adapter_rate * (_CONTINUING_RATE if continuing else 1)
        return Schedule(self.epochs, self.learning_rate or usual, seed=self.seed)


class Outcome(NamedTuple):
    """Figures on held-out dialogues. A ranker made from a hub model has none before."""

    before: dict[str, float | None] | None
    after: dict[str, float | None]
    adopted: bool  # whether the model was saved
    held_out: int


def train_ranker(labelled: Sequence[LabelledDialogue], plan: Plan) -> Outcome:
    _check_free(plan.out)
    training, held_out = hold_out(labelled)
    additions = [addition for item in held_out for addition in item.additions()[0]]
    good = [label for item in held_out for label in item.additions()[1]]
    if len(set(good)) < 2:
        raise InputError("The held-out labels are all the same. Collect both good and bad ones.")
    torch.manual_seed(plan.seed)
    if continuing := Classifier.is_trained(plan.start):
        classifier = Classifier.load(plan.start, tuning_rank=_ADAPTER_RANK)
        before = classifier_figures(Classifier.load(plan.start), held_out)
    else:
        encoder = Encoder(plan.start, tuning_rank=_ADAPTER_RANK)
        classifier = Classifier(encoder, np.zeros(ngrams.BUCKETS, np.float32), [0.5, 0.5, 0.0])
        before = None
    say(f"Training on {len(training)} dialogues; {len(held_out)} are held out.")
    schedule = plan.schedule(7e-4, continuing=continuing)
    fingerprint = _fingerprint(classifier.encoder.revision, labelled)
    train_encoder(classifier.encoder, training, held_out, schedule, plan.checkpoint, fingerprint)
    classifier.ngram_weights = ngrams.fit_weights(
        [item.additions() for item in training], classifier.ngram_weights
    )
    classifier.calibrate(additions, good)
    after = classifier_figures(classifier, held_out)
    adopted = before is None or (after["auc"] or 0) > (before["auc"] or 0)
    _finish(plan, classifier.save if adopted else None, _RANKER_RECIPE)
    return Outcome(before, after, adopted, len(held_out))


def train_generator(labelled: Sequence[LabelledDialogue], plan: Plan) -> Outcome:
    _check_free(plan.out)
    training, held_out = map(weighted_examples, hold_out(labelled))
    if not (training and held_out):
        raise InputError("Too few good candidates pass the rules. Collect more labels first.")
    torch.manual_seed(plan.seed)
    model = CausalModel(plan.start, tuning_rank=_ADAPTER_RANK)
    before = tuning.mean_loss(model, held_out)
    lines = sum(len(targets) for _, targets in training)
    say(f"Training on {lines} good candidates of {len(training)} dialogues.")
    schedule = plan.schedule(1.5e-3, continuing=model.adapter is not None)
    fingerprint = _fingerprint(model.revision, labelled)
    tuning.tune(model, training, held_out, schedule, plan.checkpoint, fingerprint)
    after = tuning.mean_loss(model, held_out)
    adopted = after < before
    _finish(
        plan, (lambda folder: tuning.save(model, folder)) if adopted else None, _GENERATOR_RECIPE
    )
    return Outcome({"loss": before}, {"loss": after}, adopted, len(held_out))


def _check_free(out: Path) -> None:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists, and a model is never overwritten. Choose another --out.")


def _fingerprint(revision: str, labelled: Sequence[LabelledDialogue]) -> str:
    digest = hashlib.sha256(revision.encode())
    for dialogue, candidates in labelled:
        digest.update(ascii((dialogue.identity, list(map(tuple, candidates)))).encode())
    return digest.hexdigest()


def _finish(plan: Plan, save: Callable[[Path], None] | None, recipe: str) -> None:
    if save:
        with atomic_folder(plan.out) as folder:
            save(folder)
            (folder / RECIPE).write_text(recipe)
    plan.checkpoint.unlink()
