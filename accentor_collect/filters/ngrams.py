"""The linear half of the classifier: logistic regression on hashed n-grams and word pairs."""

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.special import expit

from accentor_collect.domain import Addition, Exchange
from accentor_collect.text import repair, words

BUCKETS = 1 << 20

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_PAIR_VALUE = 0.5
_PENALTY = 8.0
_OFFSET_VALUE = 2.8


def _hashes(features: Iterable[str]) -> np.ndarray:
    unique = {zlib.crc32(feature.encode(errors="replace")) for feature in features}
    return np.array(sorted(unique), dtype=np.uint64)


def _tokens(text: str) -> list[str]:
    return words(repair(text)) + ["?"] * ("?" in text)


@lru_cache(maxsize=1 << 10)
def _context(exchange: Exchange) -> tuple[np.ndarray, set[str], set[str]]:
    response, before = _tokens(exchange.response), _tokens("".join(exchange.history[-1:]))
    features = [f"response {word}" for word in response] + [f"before {word}" for word in before]
    return _hashes(features), set(response), set(words(" ".join(exchange.history)))


def _row(addition: Addition) -> tuple[np.ndarray, np.ndarray]:
    context, in_response, in_history = _context(addition.exchange)
    position, said = addition.position, _tokens(addition.text)
    padded = ["<", *said, ">"]
    grams = [" ".join(padded[i : i + n]) for n in (1, 2, 3) for i in range(len(padded) - n + 1)]
    grams += [f"{word} {word in in_response} {word in in_history}" for word in said]
    grams += [f"length {len(said) // 2}", f"depth {len(addition.exchange.history) // 2}"]
    grams.append(f"shared {sum(len(word) > 3 and word in in_response for word in said)}")
    own = _hashes([*grams, *(f"{position} {gram}" for gram in grams)])
    crossed = _hashes([position, f"{position} {said[:2]}", f"{position} {said[-2:]}", *said])
    pairs = ((crossed[:, None] * _MIXER + context) * _MIXER >> np.uint64(40)).ravel()
    values = np.concatenate(
        [
            np.full(len(own), 3 / len(own) ** 0.5),
            np.full(len(pairs), _PAIR_VALUE * 6 / max(1, len(pairs)) ** 0.5),
        ]
    )
    return (np.concatenate([own, pairs]) % BUCKETS).astype(np.int32), values.astype(np.float32)


def features(additions: Sequence[Addition]) -> sparse.csr_array:
    columns, values = zip(*map(_row, additions), strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    matrix = (np.concatenate(values), np.concatenate(columns), starts)
    return sparse.csr_array(matrix, shape=(len(additions), BUCKETS))


def fit_weights(
    dialogues: Sequence[tuple[Sequence[Addition], Sequence[bool]]], prior: np.ndarray | None = None
) -> np.ndarray:
    """Weights that stay near `prior`. Each dialogue gets an offset, for training only."""
    from scipy.optimize import minimize

    matrix = features([addition for additions, _ in dialogues for addition in additions])
    good = np.concatenate([labels for _, labels in dialogues]).astype(np.float32)
    owner = np.repeat(np.arange(len(dialogues)), [len(labels) for _, labels in dialogues])
    prior = np.zeros(BUCKETS, dtype=np.float32) if prior is None else prior
    start = matrix @ prior

    def loss_and_gradient(change: np.ndarray) -> tuple[float, np.ndarray]:
        logits = start + matrix @ change[:BUCKETS].astype(np.float32)
        logits = logits + _OFFSET_VALUE * change[BUCKETS:][owner]
        errors = expit(logits) - good
        loss = (np.logaddexp(0, logits) - good * logits).sum() + _PENALTY / 2 * change @ change
        gradient = [errors.astype(np.float32) @ matrix, _OFFSET_VALUE * np.bincount(owner, errors)]
        return loss, np.concatenate(gradient) + _PENALTY * change

    zeros = np.zeros(BUCKETS + len(dialogues))
    options = {"maxiter": 60, "maxcor": 5, "ftol": 1e-5}
    result = minimize(loss_and_gradient, zeros, jac=True, method="L-BFGS-B", options=options)
    return (prior + result.x[:BUCKETS]).astype(np.float32)
