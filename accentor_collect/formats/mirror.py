"""Where each imported file goes in the folder of a `source` export."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple


class Mirrored(NamedTuple):
    corpus: str
    split: str
    name: str


def mirror_paths(files: Mapping[int, Mirrored]) -> dict[int, PurePosixPath]:
    """Their own names, under a folder for the split or the corpus where names would clash."""
    by_corpus: dict[str, dict[int, PurePosixPath]] = defaultdict(dict)
    for key, file in files.items():
        by_corpus[file.corpus][key] = PurePosixPath(file.name)
    paths: dict[int, PurePosixPath] = {}
    for own in by_corpus.values():
        if _clash(own.values()):
            own = {key: _under(files[key].split, path) for key, path in own.items()}
        paths |= _numbered(own)
    if _clash(paths.values()):
        paths = {key: _under(files[key].corpus, path) for key, path in paths.items()}
    return _numbered(paths)


def _clash(paths: Iterable[PurePosixPath]) -> bool:
    names = [str(path).casefold() for path in paths]
    return len(set(names)) < len(names)


def _under(name: str, path: PurePosixPath) -> PurePosixPath:
    folder = re.sub(r"[^\w.+ -]", "_", name).strip(". ")
    return path if folder in path.parent.parts else folder / path


def _numbered(paths: dict[int, PurePosixPath]) -> dict[int, PurePosixPath]:
    """A second `logs.jsonl` becomes `logs-2.jsonl`."""
    used, unique = set(), {}
    for key, wanted in paths.items():
        path, number = wanted, 1
        while str(path).casefold() in used:
            number += 1
            path = wanted.with_stem(f"{wanted.stem}-{number}")
        used.add(str(path).casefold())
        unique[key] = path
    return unique
