"""A trained system's folder: an adapter, what kind of system it is, and its database."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from accentor_collect.errors import InputError
from accentor_collect.formats.files import read_bytes
from accentor_collect.systems.records import Kind
from accentor_collect.systems.venues import Row

MANIFEST = "system.json"
BASE = "simpletod"  # the subfolder with the SimpleTOD that an Arranger or a Rewriter builds on


class Manifest(BaseModel):
    format: Literal[1] = 1
    kind: Kind
    services: list[str]  # seen in training
    chitchat_model: str | None = None
    reads_database: bool = False  # whether its sequences have a database field
    database: dict[str, list[Row]] = {}


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} is not a trained system: it has no {MANIFEST}. Name the --out folder of a "
            "finished `accentor-collect train simpletod`, or of another dialogue model."
        )
    try:
        return Manifest.model_validate_json(read_bytes(folder / MANIFEST))
    except ValidationError as error:
        raise InputError(
            f"{folder / MANIFEST} is damaged or from a newer release "
            f"({error.errors()[0]['msg']}). Upgrade accentor-collect, or train the system again."
        ) from error
