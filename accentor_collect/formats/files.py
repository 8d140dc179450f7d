"""Reading files as people really save them, and writing them whole or not at all."""

import gc
import io
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from pydantic_core import PydanticSerializationError, to_json

from accentor_collect.errors import InputError
from accentor_collect.formats import limits
from accentor_collect.formats.delimited import Spellings, Table, parse_table

_ENCODINGS = ["ascii", "utf_8", "utf_32", "utf_16", "cp1252"]  # the first that fits wins


def read_bytes(path: str | Path) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            limits.check_size(size, path)
            data = file.read() if size or Path(path).is_file() else file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    limits.check_size(len(data), path)  # a pipe has no size until it is read
    return data


def read_text(path: str | Path) -> str:
    """UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark. Lines end in LF."""
    return decode_text(read_bytes(path), path)


def read_json(path: str | Path) -> Any:
    return parse_json(decode_json(read_bytes(path), path), path)


def read_json_lines(path: str | Path) -> Iterator[tuple[int, Any]]:
    """The number, from 1, and the value of each line that is not blank."""
    return parse_json_lines(decode_json(read_bytes(path), path), path)


def read_table(path: str | Path, columns: Spellings, optional: Spellings | None = None) -> Table:
    """A CSV or TSV file. `columns` maps each needed name to its other spellings, if any."""
    return parse_table(read_text(path), path, columns, optional)


def decode_text(data: bytes, source: object) -> str:
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not readings:
        raise InputError(f"{source} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    reading = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding))
    return io.StringIO(str(reading), newline=None).read()


def decode_json(data: bytes, source: object) -> str:
    """The decoding that `json.loads` applies to bytes."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, line {line}: JSON must be UTF-8 or UTF-16, and this is neither. "
            "Save the file as UTF-8."
        ) from error


def parse_json(text: str, source: object, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {first_line + error.lineno - 1}, column {error.colno}: "
            f"not valid JSON ({error.msg})."
        ) from error
    except RecursionError as error:
        raise limits.too_deep(source) from error
    except ValueError as error:
        raise InputError(f"{source} holds a number with too many digits.") from error


def parse_json_lines(text: str, source: object) -> Iterator[tuple[int, Any]]:
    # Not str.splitlines: a JSON string may hold U+2028 as it is.
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), 1):
        if line.strip():
            yield number, parse_json(line.removeprefix("\ufeff"), source, number)  # joined files


def dump_json(value: Any, indent: int | None = None) -> str:
    """Like `json.dumps(ensure_ascii=False)`, several times as fast, and always valid UTF-8."""
    try:
        return to_json(value, indent=indent).decode()
    except PydanticSerializationError:  # half of an emoji, which only an escape can hold
        text = json.dumps(value, indent=indent, ensure_ascii=False)
        return text.encode(errors="backslashreplace").decode()


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Parsed JSON has no cycles, and looking for them doubles the time that parsing takes."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def atomic_write(path: str | Path) -> Iterator[TextIO]:
    """A UTF-8 text file that takes the place of `path` only if the block ends without an error."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if target.exists() and not target.is_file():  # a pipe or a device, such as /dev/stdout
        with _explained(path), open_output(target) as file:
            yield file
        return
    target = target.resolve()
    with atomic_folder(target.parent, path) as staging, open_output(staging / target.name) as file:
        yield file


@contextmanager
def atomic_folder(folder: Path, shown: object = None) -> Iterator[Path]:
    """A staging folder whose files move into `folder` once all of them are written."""
    with _explained(shown or folder):
        folder = folder.resolve()
        existing = next(parent for parent in (folder, *folder.parents) if parent.exists())
        staging = Path(tempfile.mkdtemp(prefix=".accentor-", dir=existing))
        try:
            yield staging
            moves = {
                file: folder / file.relative_to(staging)
                for file in staging.rglob("*")
                if file.is_file()
            }
            for target in moves.values():
                if target.is_dir():
                    raise InputError(f"Cannot write {target}: a folder has that name.")
                target.parent.mkdir(parents=True, exist_ok=True)
            for file, target in moves.items():
                if target.exists():
                    shutil.copymode(target, file)
                file.replace(target)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def open_output(path: Path) -> TextIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def _explained(path: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Fix that, or name another place."
        ) from error
