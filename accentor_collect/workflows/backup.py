"""Backing up a live database."""

from pathlib import Path

from accentor_collect.errors import InputError
from accentor_collect.formats.files import atomic_folder
from accentor_collect.store.backup import copy_database
from accentor_collect.store.database import Database


def back_up(db: str, out: Path) -> None:
    """`out` appears only once it is whole, and never replaces a file."""
    if out.exists():
        raise InputError(f"{out} already exists. A backup never overwrites: choose a new name.")
    with Database(db, create=False) as database, atomic_folder(out.parent, out) as staging:
        (staging / out.name).touch(mode=0o600)  # it holds the admin key
        copy_database(database, staging / out.name)
