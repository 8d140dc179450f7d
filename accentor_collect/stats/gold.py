"""What an annotator's right and wrong answers on gold candidates say about them."""

import math

# Careful people agree with another person's label about three times in four.
_CAREFUL, _GUESSING = 0.75, 0.5
_ODDS_TO_STOP = 20
_PRIOR_RIGHT, _PRIOR_WRONG = 12, 2


def accuracy(right: int, wrong: int) -> float:
    """Drawn towards a typical annotator while the checks are few, and never below chance."""
    return max((right + _PRIOR_RIGHT) / (right + wrong + _PRIOR_RIGHT + _PRIOR_WRONG), _GUESSING)


def suspicion(right: int, wrong: int) -> float:
    """The log odds of guessing against careful work."""
    return right * math.log(_GUESSING / _CAREFUL) + wrong * math.log(_GUESSING / (1 - _CAREFUL))


def fails(right: int, wrong: int) -> bool:
    """Wald's sequential test: its error rate holds although it is asked after every check."""
    return suspicion(right, wrong) >= math.log(_ODDS_TO_STOP)
