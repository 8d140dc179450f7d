"""Fixtures for a labelling job, its web app and a real browser."""

import shutil
import sys
import threading
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))  # for their simulated annotators

from werkzeug.serving import make_server

from accentor_collect.store.database import Database
from tests.crowd.jobs import Job


@pytest.fixture
def job(db_url):
    """Four dialogues with ten candidates each, on each kind of database."""
    with Database(db_url) as database:
        yield Job(database, dialogues=4)


@pytest.fixture
def sample_job(tmp_path):
    """The bundled sample with ten candidates a dialogue, in the file that `cli` uses."""
    with Database(tmp_path / "accentor.db") as database:
        yield Job.of_sample(database)


@pytest.fixture(scope="module")  # its event loop must not outlast the browser tests
def chromium():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(chromium, sample_job):
    """A browser tab on the sample job's app. A script error or a CSP violation fails the test."""
    server = make_server("127.0.0.1", 0, sample_job.app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    faults = []
    with chromium.new_context(
        base_url=f"http://127.0.0.1:{server.port}", reduced_motion="reduce"
    ) as context:
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        yield tab
    server.shutdown()
    assert not faults
