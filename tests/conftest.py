"""Fixtures that all tests share."""

import os
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from accentor_collect.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

os.environ.setdefault("OMP_NUM_THREADS", "1")  # test processes run side by side
os.environ.pop("ACCENTOR_DB", None)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored

pytest_plugins = ["tests.databases"]


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not os.environ.get("ACCENTOR_DATA"):
        pytest.skip("needs the real corpora: set ACCENTOR_DATA")
    return Path(os.environ["ACCENTOR_DATA"])


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command in an empty folder, and check that it ends as expected, with no traceback."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False, **options):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


def pytest_sessionfinish(session):
    """With ACCENTOR_NO_SKIPS set, as in CI, only a test that needs a GPU may be skipped."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("ACCENTOR_NO_SKIPS") and reporter:
        skipped = reporter.stats.get("skipped", [])
        if unwanted := [test.nodeid for test in skipped if "needs a GPU" not in test.longrepr[2]]:
            reporter.write_line(f"\nThese must not be skipped: {', '.join(unwanted)}")
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
