"""The counts of `status` and the dashboard.

They are plain SQL, since importing SQLAlchemy takes most of the time that `status` may use.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from accentor_collect.store.versions import READ_VERSION, VERSIONS

if TYPE_CHECKING:
    from accentor_collect.store.database import Connection

IS_TIE = """items.wanted = 0 AND items.good = items.bad AND items.good > 0
    AND NOT EXISTS (SELECT 1 FROM labels AS final WHERE final.candidate_id = items.candidate_id)"""
_UNLABELLED = "NOT EXISTS (SELECT 1 FROM labels WHERE candidate_id = candidates.id)"
# Besides the selection, people are asked about suggested wordings and about tasks already shown.
_COUNTS = f"""
SELECT
    (SELECT count(*) FROM dialogues) AS dialogues,
    (SELECT count(*) FROM candidates) AS candidates,
    (SELECT count(*) FROM candidates WHERE rank IS NOT NULL) AS selected,
    count(*) AS labelled,
    count(*) FILTER (WHERE label = 'good') AS good,
    count(*) FILTER (WHERE origin = 'imported') AS imported,
    (SELECT count(*) FROM candidates WHERE rank IS NOT NULL AND {_UNLABELLED}) + (
        SELECT count(*) FROM items JOIN candidates ON candidates.id = items.candidate_id
        WHERE rank IS NULL AND {_UNLABELLED} AND task_id IN (
            SELECT task_id FROM seats JOIN tasks ON tasks.id = seats.task_id
            WHERE shown OR author_id IS NOT NULL
        )
    ) AS unlabelled,
    (SELECT count(*) FROM items WHERE {IS_TIE}) AS ties,
    (SELECT count(*) FROM annotators) AS annotators,
    (SELECT coalesce(sum(done), 0) FROM annotators) AS answers
FROM labels WHERE labelled_by = 'human'
"""


def counts(connection: "Connection") -> dict[str, int]:
    return connection.exec_driver_sql(_COUNTS).one()._asdict()


def counts_of_file(location: str | Path) -> dict[str, int] | None:
    """None for anything but a sound SQLite file in this release's format: use `Database`."""
    uri = f"{Path(location).absolute().as_uri()}?mode=rw"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        if [row[0] for row in connection.execute(READ_VERSION)] == VERSIONS[-1:]:
            return dict(connection.execute(_COUNTS).fetchone())
    return None
