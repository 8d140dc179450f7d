"""The dataset as one file, for the dashboard to send."""

import shutil
import tempfile
from pathlib import Path
from typing import IO

from accentor_collect.store.database import Database
from accentor_collect.workflows.exporting import export

_NAMES = {
    "candidates": "candidates.json",
    "jsonl": "dataset.jsonl",
    "csv": "dataset.csv",
    "chat": "chat.jsonl",
}


def dataset(database: Database, format: str) -> tuple[IO[bytes], str]:
    """An open file that vanishes when closed, and its name. The source layout comes as a zip."""
    download = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, _NAMES.get(format, "dataset"))
        export(database, out, format=format)
        if out.is_dir():
            out = Path(shutil.make_archive(str(out), "zip", out))
        with out.open("rb") as written:
            shutil.copyfileobj(written, download)
    download.seek(0)
    return download, out.name
