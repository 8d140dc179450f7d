"""Oversized input, a full disk and a read-only folder each get a clear message."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from accentor_collect.errors import InputError, StoreError
from accentor_collect.formats import limits
from accentor_collect.workflows.exporting import export
from accentor_collect.workflows.reporting import write_report
from tests.corpora import examples
from tests.corpora.examples import as_lines

HELLO = {"role": "assistant", "content": "Hello"}
AT_SIZE = {
    "NESTING": lambda n: {
        "messages": [HELLO],
        "x": json.loads("[" * (n - 1) + "0" + "]" * (n - 1)),
    },
    "TURNS": lambda n: {"messages": [HELLO] * n},
    "UTTERANCE_CHARACTERS": lambda n: {"messages": [HELLO | {"content": "a" * n}]},
    "NAME_CHARACTERS": lambda n: {"id": "a" * n, "messages": [HELLO]},
}


@pytest.mark.parametrize("name", AT_SIZE)
def test_each_limit_is_exact(project, name):
    limit = getattr(limits, name)
    over = project.write("over.jsonl", as_lines(AT_SIZE[name](limit + 1)))
    assert f"the limit of {limit:,}" in project.refusal(over)
    project.add("at.jsonl", as_lines(AT_SIZE[name](limit)))
    assert (project.export() / "at.jsonl").stat().st_size > limit


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", b" " * (limits.ZIP_RATIO_FROM_BYTES + 1))


def zip_that_says(*sizes):
    def write(path):
        with zipfile.ZipFile(path, "w") as archive:
            for number, size in enumerate(sizes):
                archive.writestr(f"{number}.json", "[]")
                archive.filelist[-1].file_size = size

    return write


HOSTILE = {
    "over the limit of 1,000 MB": sparse_file,
    "more than the limit of 200 times its size": zip_bomb,
    "unpacked, holds 1,001 MB": zip_that_says(1001 * limits.MEGABYTE),
    "over the limit of 4,000 MB": zip_that_says(*[900 * limits.MEGABYTE] * 5),
    "nested deeper than the limit": lambda path: path.write_text("[" * 5_000_000),
    "too many digits": lambda path: path.write_text("[" + "9" * 5_000_000 + "]"),
    "holds no dialogues": lambda path: path.write_text("[" + "0," * 5_000_000 + "0]"),
    "not enough memory": lambda path: path.write_text("[" + "[]," * 10_000_000 + "0]"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
@pytest.mark.parametrize("message", HOSTILE)
def test_a_refusal_needs_little_memory_and_time(project, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400_000_000, 400_000_000))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    HOSTILE[message](project.folder / "input")
    command = [sys.executable, "-m", "accentor_collect", "import", "input"]
    done = subprocess.run(
        command, cwd=project.folder, preexec_fn=cap, capture_output=True, text=True
    )
    (project.folder / "input").unlink()
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr


@contextmanager
def disk_full_after(size):
    """The system refuses to let any file grow past `size`."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("format", ["source", "candidates", "jsonl", "csv", "chat"])
def test_a_full_disk_leaves_the_earlier_export_whole(project, format):
    project.write("in/a.jsonl", as_lines({"messages": [HELLO]}))  # small enough to be written
    project.load(project.folder / "in")
    project.add_example("sgd")
    project.export("exports/out", format=format)
    before = contents(project.folder / "exports")
    with (
        pytest.raises(InputError, match=r"Cannot write .*out: File too large"),
        disk_full_after(150),
    ):
        project.export("exports/out", format=format)
    assert contents(project.folder / "exports") == before


def test_a_full_disk_takes_an_import_back(project):
    project.add_example("sgd")
    large = project.write("large.json", [examples.sgd(str(number)) for number in range(1000)])
    before = project.everything()
    with pytest.raises(StoreError, match=r"disk (is|may be) full"), disk_full_after(400_000):
        project.load(large)
    assert project.everything() == before
    assert project.load(large).new_dialogues == 1000


@contextmanager
def without_root():
    """Root may write anywhere."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_a_read_only_folder_is_named(project):
    project.add_example("sgd")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o555)
        for format in ("source", "csv"):
            with pytest.raises(InputError, match=r"out: Permission denied"), without_root():
                export(project.database, folder / "out", format=format)
        assert not list(folder.iterdir())


def test_a_report_that_cannot_be_written(project):
    project.add_example("sgd")
    with pytest.raises(InputError, match=r"Cannot write .*card\.html"), disk_full_after(1000):
        write_report(project.database, project.folder / "card.html")
    assert not list(project.folder.glob("card*")) + list(project.folder.glob(".accentor*"))
