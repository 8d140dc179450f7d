"""Finding the files in a folder or a zip, and the split that their names give."""

import os
import re
import zipfile
import zlib
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from lzma import LZMAError
from pathlib import Path, PurePosixPath

from accentor_collect.errors import InputError
from accentor_collect.formats import limits
from accentor_collect.formats.files import read_bytes

_SPLITS = ("train", "dev", "val", "valid", "validation", "test")
_NOT_READ = {
    (".xlsx", ".xls", ".ods"): "a spreadsheet. Save its table of turns as CSV",
    (".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".tar"): "packed, but not a zip. Unpack it first",
    (".parquet", ".arrow"): "a binary table. Save it as JSON Lines or CSV",
}
_ZIP_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    LZMAError,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
)


@dataclass(frozen=True)
class Input:
    """A file on disk or inside a zip."""

    name: PurePosixPath  # relative to what the user named, and safe to write under a folder
    shown: str
    origin: Path
    read: Callable[[], bytes]
    outer_names: tuple[str, ...]  # of the zip and the folder around `name`, nearest first
    named: bool = False  # by the user, so it cannot be passed over

    @property
    def split(self) -> str:
        names = (
            name.lower().partition(".")[0] for name in (*self.name.parts[::-1], *self.outer_names)
        )
        return next((name for name in names if name in _SPLITS), "")


Neighbours = ChainMap[str, Input]  # by lower-case name


@dataclass(frozen=True)
class Folder:
    files: list[Input]  # to import
    neighbours: Neighbours  # where their schema and split lists are looked for: here, or above


def folders(paths: Iterable[Path]) -> Iterator[tuple[Path, Iterable[Folder]]]:
    """Each path with its files, folder by folder. Files named in a row share their folder."""
    for parent, group in groupby(paths, lambda path: None if path.is_dir() else path.parent):
        if parent is None:
            yield from ((path, _walk(path)) for path in group)
            continue
        name = _name_of(parent)
        named = [_on_disk(path, parent, name, named=True) for path in group]
        beside = ChainMap(_by_name(_listed(parent, parent, name)))
        for is_zip, run in groupby(named, lambda file: _is_zip(file.origin)):
            files = list(run)
            if is_zip:
                yield from ((file.origin, _unzipped(file, beside)) for file in files)
            else:
                yield files[0].origin, [Folder(files, beside)]


def _walk(path: Path) -> Iterator[Folder]:
    """In order of name."""
    seen = set()
    neighbours: dict[Path, Neighbours] = {}
    for name, children, _ in os.walk(path, onerror=_unreadable, followlinks=True):
        parent = Path(name)
        if parent.resolve() in seen:
            children.clear()
            continue
        seen.add(parent.resolve())
        children[:] = sorted(child for child in children if not _is_clutter(child))
        files = _listed(parent, path, _name_of(path))
        near = neighbours[parent] = neighbours.get(parent.parent, ChainMap()).new_child(
            _by_name(files)
        )
        yield Folder([file for file in files if file.name.suffix.lower() != ".zip"], near)
        for file in files:
            if file.name.suffix.lower() == ".zip":
                yield from _unzipped(file, near)


def _name_of(folder: Path) -> str:
    return Path(os.path.abspath(folder)).name  # noqa: PTH100 (a link keeps the name that was given)


def _by_name(files: Iterable[Input]) -> dict[str, Input]:
    return {file.name.name.lower(): file for file in files}


def _unreadable(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _is_zip(path: Path) -> bool:
    """For a file that the user named. One that cannot be read at all is refused."""
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    for suffixes, advice in _NOT_READ.items():
        if path.suffix.lower() in suffixes:
            raise InputError(f"{path} is {advice}.")
    return path.suffix.lower() == ".zip" or (path.is_file() and zipfile.is_zipfile(path))


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "node_modules", "__pycache__")


def _listed(folder: Path, root: Path, root_name: str) -> list[Input]:
    paths = sorted(path for path in folder.glob("*") if not _is_clutter(path.name))
    return [_on_disk(path, root, root_name) for path in paths if path.is_file()]


def _on_disk(path: Path, root: Path, root_name: str, named: bool = False) -> Input:
    name = PurePosixPath(path.relative_to(root).as_posix())
    return Input(name, str(path), path, partial(read_bytes, path), (root_name,), named)


def _unzipped(file: Input, beside: Neighbours) -> Iterator[Folder]:
    try:
        archive = zipfile.ZipFile(file.origin)
    except _ZIP_FAULTS as error:
        raise InputError(f"Cannot open {file.shown} as a zip: {error}.") from error
    with archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_size(unpacked, f"{file.shown}, unpacked,", limits.ZIP_BYTES)
        by_folder = defaultdict(list)
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            parts = list(_safe_parts(member.filename))
            if not parts or member.is_dir() or any(map(_is_clutter, parts)):
                continue
            name, shown = file.name.parent.joinpath(*parts), f"{file.shown}/{member.filename}"
            read = partial(_unpack, archive, member, shown)
            outer = (file.name.name, *file.outer_names)
            by_folder[name.parent].append(Input(name, shown, file.origin, read, outer))
        named = {parent: _by_name(files) for parent, files in by_folder.items()}
        for parent, files in by_folder.items():
            inside = (named.get(folder, {}) for folder in (parent, *parent.parents))
            yield Folder(files, ChainMap(*inside, beside))


def _safe_parts(filename: str) -> Iterable[str]:
    """No part can lead out of an export's folder."""
    parts = re.split(r"[/\\]", filename)
    return (part.replace(":", "_") for part in parts if part.strip(". "))


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, shown: str) -> bytes:
    limits.check_size(member.file_size, f"{shown}, unpacked,")
    if member.file_size > max(limits.ZIP_RATIO_FROM_BYTES, limits.ZIP_RATIO * member.compress_size):
        raise InputError(
            f"{shown} unpacks to more than the limit of {limits.ZIP_RATIO} times its size. "
            "If you trust it, unzip it first."
        )
    try:
        with archive.open(member) as packed:
            return packed.read(member.file_size + 1)
    except _ZIP_FAULTS as error:
        reason = "it has a password" if member.flag_bits & 1 else error
        raise InputError(f"Cannot unpack {shown}: {reason}.") from error
