"""Belief, action and response scores on Schema-Guided Dialogue, from 0 to 100."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from math import prod
from statistics import fmean
from typing import NamedTuple

from rapidfuzz.fuzz import token_sort_ratio
from rapidfuzz.utils import default_process
from sacrebleu.metrics import BLEU

VARIANTS = {
    "joint_goal_accuracy": "frames with every slot right; exact, ignoring case; dontcare counts",
    "average_goal_accuracy": "mean over frames of the share of filled slots right; exact",
    "joint_goal_accuracy_fuzzy": "as in DSTC8: partial credit on the schema's free-text slots",
    "average_goal_accuracy_fuzzy": "as in DSTC8: partial credit on the schema's free-text slots",
    "slot_f1": "micro F1 of domain, slot and value; exact",
    "intent_accuracy": "frames with the right active intent",
    "act_slot_f1": "ACCENTOR's: F1 of the mean turn precision and recall, less `chitchat`",
    "bleu_original": "ACCENTOR's: mean unsmoothed sentence BLEU-4, lower case, split on spaces",
    "bleu_augmented": "the same, on turns with good chit-chat, against each augmented response",
    "corpus_bleu_original": "sacrebleu corpus BLEU, lower case, tok:13a, smooth:exp",
    "corpus_bleu_augmented": "the same, on turns with good chit-chat",
    "chitchat_rate": "turns with a `chitchat` action",
}

_SENTENCE_BLEU = BLEU(lowercase=True, tokenize="none", smooth_method="none", force=True)
_CORPUS_BLEU = BLEU(lowercase=True, force=True)


class GoldFrame(NamedTuple):
    intent: str
    slots: Mapping[str, Sequence[str]]  # every accepted spelling
    free_text: Collection[str] = ()


class Gold(NamedTuple):
    frames: Mapping[str, GoldFrame]  # by domain
    acts: set[tuple[str, str]]  # act and slot
    response: str
    augmented: Sequence[str] = ()


class Predicted(NamedTuple):
    state: Mapping[str, Mapping[str, str]]
    intents: Mapping[str, str]
    acts: set[tuple[str, str]]
    response: str
    has_chitchat: bool = False


Pair = tuple[Gold, Predicted]


def sgd_scores(turns: Sequence[Pair]) -> dict[str, float | None]:
    """A score is None where there is nothing to measure it on."""
    frames = [
        (frame, predicted.state.get(domain, {}), predicted.intents.get(domain, ""))
        for gold, predicted in turns
        for domain, frame in gold.frames.items()
    ]
    scores: dict[str, float | None] = {}
    for suffix, fuzzy in (("", False), ("_fuzzy", True)):
        credits = [_slot_credits(frame, slots, fuzzy) for frame, slots, _ in frames]
        scores[f"joint_goal_accuracy{suffix}"] = _mean(
            prod(credit) * (slots.keys() <= frame.slots.keys())
            for credit, (frame, slots, _) in zip(credits, frames, strict=True)
        )
        scores[f"average_goal_accuracy{suffix}"] = _mean(fmean(each) for each in credits if each)
    right = sum(sum(_slot_credits(frame, slots, False)) for frame, slots, _ in frames)
    given = sum(len(slots) for _, predicted in turns for slots in predicted.state.values())
    wanted = sum(len(frame.slots) for frame, _, _ in frames)
    scores["slot_f1"] = 200 * right / (given + wanted) if given + wanted else None
    if any(predicted.intents for _, predicted in turns):
        scores["intent_accuracy"] = _mean(
            intent.casefold() == frame.intent.casefold() for frame, _, intent in frames
        )
    scores["act_slot_f1"] = _act_slot_f1(turns)
    original = [(predicted.response, [gold.response]) for gold, predicted in turns]
    augmented = [(said.response, gold.augmented) for gold, said in turns if gold.augmented]
    for name, cases in (("original", original), ("augmented", augmented)):
        scores[f"bleu_{name}"] = _mean(_bleu(_SENTENCE_BLEU, [case]) / 100 for case in cases)
        scores[f"corpus_bleu_{name}"] = _bleu(_CORPUS_BLEU, cases) if cases else None
    scores["chitchat_rate"] = _mean(predicted.has_chitchat for _, predicted in turns)
    measured = {name: round(score, 2) for name, score in scores.items() if score is not None}
    return {name: measured.get(name) for name in VARIANTS}


def _slot_credits(frame: GoldFrame, predicted: Mapping[str, str], fuzzy: bool) -> list[float]:
    def credit(slot: str, spelling: str) -> float:
        value = predicted.get(slot, "")
        if value.casefold().split() == spelling.casefold().split():
            return 1
        if fuzzy and value and slot in frame.free_text:
            return round(token_sort_ratio(spelling, value, processor=default_process)) / 100
        return 0

    return [max(credit(slot, each) for each in said) for slot, said in frame.slots.items()]


def _act_slot_f1(turns: Sequence[Pair]) -> float | None:
    acts = [(gold.acts, predicted.acts) for gold, predicted in turns if gold.acts]
    if not any(given for _, given in acts):
        return None
    precision = fmean(len(wanted & given) / len(given) if given else 1 for wanted, given in acts)
    recall = fmean(len(wanted & given) / len(wanted) for wanted, given in acts)
    return 200 * precision * recall / (precision + recall) if recall else 0


def _bleu(metric: BLEU, cases: Sequence[tuple[str, Sequence[str]]]) -> float:
    most = max(len(references) for _, references in cases)
    streams = [[each[n % len(each)] for _, each in cases] for n in range(most)]
    return metric.corpus_score([response for response, _ in cases], streams).score


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return 100 * fmean(listed) if listed else None
