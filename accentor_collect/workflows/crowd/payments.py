"""What a Prolific study owes, as the lists that Prolific takes. Nothing here pays anyone."""

import time
from decimal import ROUND_UP, Decimal
from pathlib import Path
from typing import NamedTuple

from accentor_collect.errors import InputError
from accentor_collect.formats.files import atomic_folder
from accentor_collect.store.crowd import figures, people
from accentor_collect.store.database import Database
from accentor_collect.workflows.crowd.setup import named
from accentor_collect.workflows.crowd.terms import TASK_STAGES, Stage


class Payments(NamedTuple):
    approved: list[str]  # who earned the completion code, and so the study's reward
    bonuses: dict[str, Decimal]  # for the work of those who did not
    still_working: int  # on neither list yet

    def files(self) -> dict[str, str]:
        return {
            "approve.txt": "".join(f"{participant}\n" for participant in self.approved),
            "bonus.csv": "".join(f"{who},{amount}\n" for who, amount in self.bonuses.items()),
        }

    def write(self, folder: Path) -> None:
        with atomic_folder(folder) as staging:
            for name, text in self.files().items():
                (staging / name).write_bytes(text.encode())


def earnings(pay: str, tasks: int) -> Decimal:
    return (Decimal(pay) * tasks).quantize(Decimal("0.01"), ROUND_UP)


def payments(database: Database, link_name: str) -> Payments:
    with database.read() as connection:
        link = named(people.find_links(connection), link_name, "link")
        participants = people.find_annotators(connection, link_id=link.id)
        active = figures.at_work(connection, time.time())
    if not link.terms["prolific"]:
        raise InputError(f"{link.name} is not a Prolific link, so it has no payment lists.")
    unfinished = [p for p in participants if p.stage != Stage.COMPLETE]
    working = {p.id for p in unfinished if p.stage in TASK_STAGES and p.id in active}
    owed = {p.name: earnings(link.terms["pay"], p.done) for p in unfinished if p.id not in working}
    return Payments(
        [p.name for p in participants if p.stage == Stage.COMPLETE],
        {participant: amount for participant, amount in owed.items() if amount},
        len(working),
    )
