"""From several people's votes on a candidate to its final label."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from accentor_collect.domain import JUSTIFICATIONS, Label

LABEL_OF: dict[str, Label] = {j: label for label, given in JUSTIFICATIONS.items() for j in given}
MOST_OPINIONS = 5  # that doubt can call for
_SURE_ENOUGH = 0.85


class Vote(NamedTuple):
    annotator: int
    justification: str
    accuracy: float  # of the annotator


class Verdict(NamedTuple):
    justification: str | None  # None while the label is open
    confidence: float | None
    wanted: int  # further opinions


def majority(votes: Sequence[Vote], opinions: int, *, adaptive: bool = False) -> Verdict:
    """The majority, once the opinions still to come cannot overturn it. A tie stays open.

    With `adaptive`, a split vote gets one more opinion for as long as it is in doubt.
    """
    lead = sum(1 if LABEL_OF[vote.justification] == "good" else -1 for vote in votes)
    label: Label = "good" if lead > 0 else "bad"
    sure = confidence(votes, label)
    wanted = max(opinions - len(votes), 0)
    in_doubt = lead == 0 or (abs(lead) < len(votes) and sure < _SURE_ENOUGH)
    if adaptive and not wanted and in_doubt and len(votes) < MOST_OPINIONS:
        return Verdict(None, None, 1)
    if abs(lead) <= wanted:
        return Verdict(None, None, wanted)
    return Verdict(final_justification(votes, label), sure, wanted)


def confidence(votes: Sequence[Vote], label: Label) -> float:
    """The chance that a label is right, if each annotator errs independently at their own rate."""
    log_odds = sum(
        math.log(vote.accuracy / (1 - vote.accuracy))
        * (1 if LABEL_OF[vote.justification] == label else -1)
        for vote in votes
    )
    return 1 / (1 + math.exp(-log_odds))


def final_justification(votes: Sequence[Vote], label: Label) -> str:
    """Each reason that half of the label's voters gave; else the commonest, then the earliest."""
    first, second, both, other = JUSTIFICATIONS[label]
    given = [vote.justification for vote in votes if LABEL_OF[vote.justification] == label]
    reasons = Counter(reason for justification in given for reason in justification.split(" & "))
    held = [reason for reason in (first, second) if given and 2 * reasons[reason] >= len(given)]
    if held:
        return both if len(held) == 2 else held[0]
    return reasons.most_common(1)[0][0] if given else other


def dawid_skene(votes: Mapping[int, Sequence[Vote]]) -> dict[int, Verdict]:
    """Labels by candidate id that weigh each annotator by an error matrix learnt from the votes."""
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    rows = [(key, v.annotator, LABEL_OF[v.justification]) for key in votes for v in votes[key]]
    frame = pd.DataFrame(rows, columns=["task", "worker", "label"])
    chances = DawidSkene().fit_predict_proba(frame).reindex(columns=["good", "bad"], fill_value=0)
    verdicts = {}
    for key, good, bad in chances.itertuples():
        label: Label = "good" if good > bad else "bad"
        decided = Verdict(final_justification(votes[key], label), max(good, bad), 0)
        verdicts[key] = Verdict(None, None, 0) if math.isclose(good, bad) else decided
    return verdicts
