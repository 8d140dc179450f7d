"""What a link asks of those who join through it, and the stages that they pass."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

USUAL_CONSENT = Path(__file__).with_name("consent.txt")
PROLIFIC_TASKS = 15  # for each person
PROLIFIC_GOLD_RATE = 0.1
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc="
PROLIFIC_PARAMETERS = (
    "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
)


class Stage(StrEnum):
    CONSENT = "consent"
    GUIDELINES = "guidelines"
    PRACTICE = "practice"
    QUALIFICATION = "qualification"
    WORK = "work"
    COMPLETE = "complete"
    SCREENED_OUT = "screened_out"
    NO_WORK = "no_work"
    DECLINED = "declined"


TASK_STAGES = (Stage.PRACTICE, Stage.QUALIFICATION, Stage.WORK)
STAGES_WITH_A_CODE = (Stage.COMPLETE, Stage.SCREENED_OUT, Stage.NO_WORK)


@dataclass(frozen=True)
class Terms:
    """The defaults are a team's invite link: a name, the guidelines, then work without end."""

    prolific: bool = False
    consent: str | None = None  # the text to agree to
    screening: bool = False  # practice and qualification
    gold_rate: float = 0.0  # the share of answers that are hidden checks
    quota: int | None = None  # tasks for each person
    pay: str = "0"  # for each task, as a decimal in the study's currency
    codes: dict[str, str] = field(default_factory=dict)  # Prolific's, by final stage
