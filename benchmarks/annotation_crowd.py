"""A made-up labelling job and its annotators, for the benchmarks and the tests."""

import http.client
import json
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

import psutil
from sqlalchemy import insert, select

from accentor_collect.domain import POSITIONS, Turn
from accentor_collect.resources import bundled
from accentor_collect.stats.aggregation import LABEL_OF
from accentor_collect.store.crowd_tables import answers, assignments
from accentor_collect.store.database import Database
from accentor_collect.store.reading import as_dialogue
from accentor_collect.store.tables import candidates, dialogues
from accentor_collect.workflows.importing import import_paths

CANDIDATES = 10  # in a dialogue
JUSTIFICATIONS = list(LABEL_OF)
Screen = dict[str, Any]


@cache
def sample_turns() -> list[tuple[Turn, ...]]:
    with Database(":memory:") as database:
        import_paths(database, [bundled("sample_data")])
        with database.read() as connection:
            return [as_dialogue(row).turns for row in connection.execute(select(dialogues))]


def remarks(pk: int, turns: Sequence[Turn]) -> list[dict[str, Any]]:
    """A dialogue's candidates, in reading order. Each text is found nowhere else."""
    spoken = [turn.number for turn in turns if turn.speaker == "assistant"]
    places = [(turn, position) for turn in spoken for position in POSITIONS][-CANDIDATES:]
    return [
        {"turn": turn, "position": position, "text": f"That sounds like plan {pk}-{n} to me."}
        for n, (turn, position) in enumerate(places)
    ]


def fill(database: Database, size: int = 0) -> None:
    """Add `size` dialogues, and select ten candidates for each dialogue that has none."""
    sample = sample_turns() if size else []
    with database.write() as connection:
        first = len(connection.execute(select(dialogues.c.id)).all())
        rows = [
            {"dialogue_id": f"made-{n}", "turns": json.dumps(sample[n % len(sample)])}
            for n in range(first, first + size)
        ]
        if rows:
            connection.execute(insert(dialogues).values(corpus="made", split=""), rows)
        bare = dialogues.c.id.not_in(select(candidates.c.dialogue_pk))
        marked = dialogues.update().where(bare).values(selection_changed=True).returning(dialogues)
        selected = [
            {**remark, "dialogue_pk": row.id, "rank": rank}
            for row in sorted(connection.execute(marked), key=lambda row: row.id)
            for rank, remark in enumerate(remarks(row.id, as_dialogue(row).turns), 1)
        ]
        connection.execute(insert(candidates).values(generator="made-up", p_good=0.5), selected)


class Audit(NamedTuple):
    lost: int  # acknowledged labels that are not stored exactly once
    over_assigned: int  # dialogues that more people answered than were asked for


def audit(database: Database, acknowledged: dict[int, list[str]], opinions: int) -> Audit:
    """Hold what the annotators were told, by assignment id, against what is stored."""
    query = select(assignments.c["id", "task_id"], answers.c.choices).join(answers)
    with database.read() as connection:
        rows = connection.execute(query).all()
    copies, stored = Counter(row.id for row in rows), {row.id: row.choices for row in rows}
    return Audit(
        sum(
            len(sent)
            for key, sent in acknowledged.items()
            if (copies[key], stored.get(key)) != (1, sent)
        ),
        sum(count > opinions for count in Counter(row.task_id for row in rows).values()),
    )


class Server(NamedTuple):
    process: psutil.Popen
    link: str
    admin_link: str


@contextmanager
def serving(db: str, *options: object, port: int = 0) -> Iterator[Server]:
    """`accentor-collect serve` on loopback. It ends as a crash would, by SIGKILL."""
    command = [sys.executable, "-m", "accentor_collect", "serve", "--db", db, "--port", port]
    with psutil.Popen(
        list(map(str, [*command, *options])), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            links = []
            for line in process.stdout:
                links.append(line.split()[-1])
                if line.startswith("Admin link"):
                    break
            else:
                raise RuntimeError("The server did not start.")
            yield Server(process, links[0], links[-1])
        finally:
            if process.poll() is None:
                for each in [process, *process.children()]:
                    each.kill()


def cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children()])


class HttpError(Exception):
    pass


class Browser:
    """One kept-alive connection with its cookies."""

    def __init__(self, url: str) -> None:
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=300)
        self.cookies: dict[str, str] = {}
        self.headers: dict[str, str] = {}
        self.path = ""  # after any redirects

    def open(self, url: str, *, form: Any = None, data: Any = None) -> str:
        parts = urlsplit(url)
        self.path = f"{parts.path}?{parts.query}".rstrip("?")
        body, headers = None, {**self.headers, "Cookie": "; ".join(self.cookies.values())}
        if form is not None:
            body, headers["Content-Type"] = urlencode(form), "application/x-www-form-urlencoded"
        elif data is not None:
            body, headers["Content-Type"] = json.dumps(data), "application/json"
        try:
            self.connection.request(
                "GET" if body is None else "POST", self.path, body and body.encode(), headers
            )
            response = self.connection.getresponse()
            text = response.read().decode()
        except (OSError, http.client.HTTPException) as error:
            self.connection.close()
            raise ConnectionError(error) from error
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies[cookie.partition("=")[0]] = cookie.partition(";")[0]
        if response.status >= 400:
            raise HttpError(f"{response.status} from {self.path}: {text[:200]}")
        return self.open(response.headers["Location"]) if response.status >= 300 else text


class Annotator:
    """Joins through an invite link, and makes the calls that the task page makes."""

    def __init__(self, link: str, name: str) -> None:
        self.browser, self.chance = Browser(link), random.Random(name)
        page = self.browser.open(link)
        self.browser.headers["X-CSRFToken"] = re.findall(r'"csrf_token" value="(.+?)"', page)[0]
        self.browser.open(link, form={"name": name})
        self.home = self.browser.path
        self.browser.open(self.home + "start", form={})
        self.acknowledged: dict[int, list[str]] = {}
        self.screen: Screen = {"show": "idle"}
        self.unsent: dict[str, Any] | None = None

    def cycle(self) -> bool:
        """Submit ten labels and get the next task. After a failure, it sends the same again."""
        if self.screen["show"] != "task":
            self.screen = json.loads(self.browser.open(self.home + "task", data={}))
        if self.screen["show"] != "task":
            return False
        size = len(self.screen["candidates"])
        self.unsent = self.unsent or {
            "id": self.screen["id"],
            "choices": self.chance.choices(JUSTIFICATIONS, k=size),
            "notes": [""] * size,
        }
        self.screen = json.loads(self.browser.open(self.home + "answer", data=self.unsent))
        self.acknowledged[self.unsent["id"]] = self.unsent["choices"]
        self.unsent = None
        return True
