"""Installed outside the checkout, the package runs the demo and serves the app."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.project.reference import ROOT


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def as_wheel(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)  # via the sdist
    return next(folder.glob("*.whl"))


def as_git_url(folder):
    """A repository of its own, so that uncommitted work is tested too."""
    folder.mkdir()
    for name in ("accentor_collect", "annotation_ui", "pipelines", "sample_data"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *step)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [as_wheel, as_git_url])
def test_an_installed_copy_runs_the_demo_and_serves_the_app(source, tmp_path):
    venv.create(tmp_path / "venv")
    python, program = (tmp_path / "venv" / "bin" / name for name in ("python", "accentor-collect"))
    # It borrows the dependencies, but not the editable install, whose .pth file is not read.
    [own] = (tmp_path / "venv").glob("lib/*/site-packages")
    (own / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ("--no-deps", "--no-build-isolation", "--ignore-installed")
    run(python, "-m", "pip", "install", *options, source(tmp_path / "source"))
    assert {path.name for path in own.glob("[a-z]*") if "." not in path.name} == {
        "accentor_collect",
        "annotation_ui",
    }
    (work := tmp_path / "my work").mkdir()
    outside = {"cwd": work, "env": os.environ | {"PYTHONPATH": "", "ACCENTOR_DB": "real.db"}}
    where = run(python, "-c", "import accentor_collect as a; print(a.__file__)", **outside)
    assert Path(where.strip()).is_relative_to(own)

    preview = run(program, "demo", "--no-serve", **outside)
    assert len(re.findall(r"\+ (before|after): \w", preview)) >= 16
    assert not (work / "real.db").exists()
    status = json.loads(run(program, "status", "--json", "--db", "accentor-demo.db", **outside))
    assert status["dialogues"] == 20
    assert status["selected"] >= 180

    serve = [program, "serve", "--db", "accentor-demo.db"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, **outside) as server:
        try:
            link = server.stdout.readline().split()[-1]
            page = urlopen(link).read().decode()
            style = re.search(r'href="(/static/[^"]+\.css[^"]*)"', page)[1]
            assert "Your name" in page
            assert urlopen(link.split("/join")[0] + style).status == 200
        finally:
            server.terminate()
