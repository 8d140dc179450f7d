"""The ranker: a RoBERTa encoder and an n-gram model, blended into a calibrated probability."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from accentor_collect.domain import Addition, Precision
from accentor_collect.errors import ModelError
from accentor_collect.filters import ngrams
from accentor_collect.ml.encoder import Encoder
from accentor_collect.ml.loading import loading, locate

_BLEND = "blend.json"
_NGRAMS = "ngrams.safetensors"


@dataclass
class Classifier:
    encoder: Encoder
    ngram_weights: np.ndarray
    blend: list[float]  # the encoder's weight, the n-grams' weight, and a bias

    @staticmethod
    def is_trained(name: str) -> bool:
        return (Path(locate(name)) / _BLEND).is_file()

    @classmethod
    def load(
        cls, name: str, precision: Precision = "auto", tuning_rank: int | None = None
    ) -> "Classifier":
        if not cls.is_trained(name):
            raise ModelError(
                f"{name!r} is not a trained ranker. Name shipped:ranker, or a folder that "
                "`accentor-collect train ranker` wrote."
            )
        folder = Path(locate(name))
        with loading(name):
            weights = load_file(folder / _NGRAMS)["weights"].astype(np.float32)
            blend = json.loads((folder / _BLEND).read_bytes())
        return cls(Encoder(name, precision, tuning_rank=tuning_rank), weights, blend)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        save_file({"weights": self.ngram_weights.astype(np.float16)}, folder / _NGRAMS)
        (folder / _BLEND).write_text(json.dumps(self.blend) + "\n")

    def p_good(self, additions: Sequence[Addition]) -> list[float]:
        """Fastest when the additions of a dialogue are next to each other."""
        if not additions:
            return []
        return expit(self.halves(additions) @ self.blend[:2] + self.blend[2]).round(4).tolist()

    def halves(self, additions: Sequence[Addition]) -> np.ndarray:
        """`[additions, 2]`: the logits of the encoder and of the n-gram model."""
        encoded = self.encoder.logits(additions)[:, 0].numpy()
        return np.column_stack([encoded, ngrams.features(additions) @ self.ngram_weights])

    def calibrate(self, additions: Sequence[Addition], good: Sequence[bool]) -> None:
        """Fit the blend to held-out labels. Few labels leave it near where it was."""
        from scipy.optimize import minimize

        inputs = np.column_stack([self.halves(additions), np.ones(len(good))])

        def loss(blend: np.ndarray) -> float:
            logits = inputs @ blend
            drift = np.square(blend - self.blend) @ [10, 10, 1]
            return (np.logaddexp(0, logits) - logits * good).sum() + drift

        self.blend = minimize(loss, self.blend).x.round(4).tolist()
