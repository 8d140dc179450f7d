"""How well the annotators agree."""

from typing import NamedTuple

from accentor_collect.stats.agreement import fleiss_kappa, krippendorff_alpha, observed_agreement
from accentor_collect.store.crowd.figures import vote_patterns
from accentor_collect.store.database import Connection


class Agreement(NamedTuple):
    """On good against bad. A figure is None where it is undefined."""

    candidates: int  # that two or more people judged
    observed: float | None
    krippendorff_alpha: float | None
    fleiss_kappa: float | None


def agreement(connection: Connection, corpus: str | None = None) -> Agreement:
    """Over the counted answers given in the app. Imported labels carry no single votes."""
    patterns = vote_patterns(connection, corpus)
    return Agreement(
        sum(patterns.values()),
        observed_agreement(patterns),
        krippendorff_alpha(patterns),
        fleiss_kappa(patterns),
    )
