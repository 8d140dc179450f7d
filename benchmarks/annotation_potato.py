"""Potato on the same labelling job, from a virtual environment of its own."""

import html
import json
import os
import random
import re
import socket
import subprocess
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from annotation_crowd import CANDIDATES, JUSTIFICATIONS, Browser, HttpError, remarks, sample_turns

REQUIREMENT = "potato-annotation==2.12.1"
_ENVIRONMENT = Path(__file__).parent / ".peers" / REQUIREMENT.replace("==", "-")


def install() -> Path:
    program = _ENVIRONMENT / "bin" / "potato"
    if not program.exists():
        venv.create(_ENVIRONMENT, with_pip=True)
        pip = [_ENVIRONMENT / "bin" / "python", "-m", "pip", "install", "--quiet", REQUIREMENT]
        subprocess.run(pip, check=True)
    return program


@contextmanager
def serving(folder: Path, dialogues: int, opinions: int) -> Iterator[tuple[psutil.Popen, str]]:
    """Its process and its address, on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    _write_project(folder, dialogues, opinions)
    command = [install(), "start", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]
    quiet = {"DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    log = folder / "potato.log"
    with (
        log.open("w") as output,
        psutil.Popen(
            command, cwd=folder, env=os.environ | quiet, stdout=output, stderr=output
        ) as process,
    ):
        try:
            while not _listens(port):
                if process.poll() is not None:
                    raise RuntimeError(f"Potato did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.2)
            yield process, f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _write_project(folder: Path, dialogues: int, opinions: int) -> None:
    sample = sample_turns()
    with (folder / "dialogues.jsonl").open("w") as file:
        for n in range(dialogues):
            turns = sample[n % len(sample)]
            lines = [f"{turn.speaker}: {turn.text}" for turn in turns]
            lines += ["Turn {turn}, {position}: {text}".format(**r) for r in remarks(n + 1, turns)]
            print(
                json.dumps({"id": f"made-{n}", "text": "<br>".join(map(html.escape, lines))}),
                file=file,
            )
    config = {
        "annotation_task_name": "Chit-chat",
        "task_dir": ".",
        "output_annotation_dir": "output",
        "data_files": ["dialogues.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "login": {"type": "url_direct", "url_argument": "PROLIFIC_PID"},
        "require_password": False,
        "num_annotators_per_item": opinions,
        "max_annotations_per_user": 100,  # else it hands the whole pool to the first three
        "assignment_strategy": "fixed_order",
        "annotation_telemetry": {"enabled": False},
        "annotation_schemes": [
            {
                "annotation_type": "radio",
                "name": f"remark{n}",
                "description": f"Remark {n}",
                "labels": JUSTIFICATIONS,
            }
            for n in range(CANDIDATES)
        ],
    }
    (folder / "config.yaml").write_text(json.dumps(config))  # JSON is YAML


class Annotator:
    """Makes the three calls that Potato's page needs for each dialogue."""

    def __init__(self, address: str, name: str) -> None:
        self.browser, self.chance = Browser(address), random.Random(name)
        self.browser.headers["X-Potato-Navigation"] = "1"  # as its page does: saves a rendering
        self.page = self.browser.open(f"/?PROLIFIC_PID={name}")

    def cycle(self) -> bool:
        shown = re.search(r'name="instance_id"[^>]* value="(made-\d+)"', self.page)
        if not shown:
            return False
        choices = self.chance.choices(JUSTIFICATIONS, k=CANDIDATES)
        labels = {f"remark{n}:{choice}": choice for n, choice in enumerate(choices)}
        reply = self.browser.open(
            "/updateinstance", data={"instance_id": shown[1], "annotations": labels}
        )
        if json.loads(reply)["status"] == "error":
            raise HttpError(reply)
        self.browser.open("/annotate", data={"action": "next_instance", "instance_id": shown[1]})
        self.page = self.browser.open("/")
        return True
