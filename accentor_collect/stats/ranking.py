"""How well scores separate good candidates from bad ones."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

_CALIBRATION_BINS = 10


def auc(good: np.ndarray, scores: np.ndarray) -> float | None:
    """The chance that a good candidate outscores a bad one. None unless there are both."""
    positives, negatives = int(good.sum()), int((~good).sum())
    if not (positives and negatives):
        return None
    wins = rankdata(scores)[good].sum() - positives * (positives + 1) / 2
    return float(wins / (positives * negatives))


def ranking_figures(
    good: np.ndarray, p_good: np.ndarray, dialogue_sizes: Sequence[int]
) -> dict[str, float | None]:
    """The candidates of a dialogue stand next to each other, in the order of `dialogue_sizes`."""
    cuts = np.cumsum(dialogue_sizes)[:-1]
    within = [a for a in map(auc, np.split(good, cuts), np.split(p_good, cuts)) if a is not None]
    top_fifth = np.argsort(-p_good, kind="stable")[: max(1, len(good) // 5)]
    bins = np.minimum(p_good * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return {
        "labels": len(good),
        "good_rate": float(good.mean()),
        "auc": auc(good, p_good),
        "auc_within_dialogue": float(np.mean(within)) if within else None,
        "top_fifth_good_rate": float(good[top_fifth].mean()),
        "calibration_error": float(np.abs(np.bincount(bins, p_good - good)).sum() / len(good)),
    }
