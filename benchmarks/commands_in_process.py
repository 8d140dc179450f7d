"""What commands.py times inside one process. Imports stay in the functions, to keep it small."""

import json
import shutil
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

_TASKS = 20
_VIEWS = 5
_ADMIN_PAGES = {
    "dashboard": "/admin/",
    "annotators": "/admin/annotators",
    "list of dialogues": "/admin/dialogues",
    "search for a word that no dialogue has": "/admin/dialogues?q=xylophone",
    "one dialogue": "/admin/dialogues/1",
    "disputes": "/admin/disputes",
}


class Stopwatch(defaultdict[str, list[float]]):
    """The seconds that each call took, by name."""

    def __init__(self) -> None:
        super().__init__(list)

    def time(self, name: str, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        start = time.perf_counter()
        result = call(*arguments, **options)
        self[name].append(time.perf_counter() - start)
        return result


def pages(folder: Path) -> dict[str, list[float]]:
    """The app's time for a request, without the network. One annotator labels what is waiting."""
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.crowd import setup
    from accentor_collect.workflows.crowd.desk import Desk
    from annotation_ui.app import create_app

    watch, database = Stopwatch(), Database(folder / "accentor.db")
    site, app = setup.prepare(database, "http://localhost"), create_app(Desk(database, 600))
    app.config["WTF_CSRF_ENABLED"] = False
    client = app.test_client()

    def request(name: str, url: str, **options: Any) -> Any:
        response = watch.time(name, client.open, url, **options)
        if response.status_code != 200:
            raise RuntimeError(f"{url} answered {response.status}")
        return response

    invite = site.url(site.links[0])
    for _ in range(_VIEWS):
        request("invitation", invite)
    home = client.post(invite, data={"name": "benchmark"}).location
    client.post(f"{home}start")
    for _ in range(_VIEWS):
        request("annotator's page", home)
    screen = request("first task", f"{home}task", method="POST", json={}).json
    for _ in range(_TASKS):
        if screen["show"] != "task":
            break
        size = len(screen["candidates"])
        choices = [("social", "inappropriate")[number % 2] for number in range(size)]
        answer = {"id": screen["id"], "choices": choices, "notes": [""] * size}
        name = "submit, and get the next task"
        screen = request(name, f"{home}answer", method="POST", json=answer).json
    client.get(site.admin_url)
    for name, url in [*_ADMIN_PAGES.items()] * _VIEWS:
        request(name, url)
    return dict(watch)


def dataset_calls(folder: Path, paths: list[Path]) -> dict[str, list[float]]:
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.exporting import export
    from accentor_collect.workflows.importing import import_paths
    from accentor_collect.workflows.reporting import write_report

    watch, scratch = Stopwatch(), folder / "calls"
    scratch.mkdir()
    with Database(scratch / "new.db") as database:
        watch.time("`import_paths`", import_paths, database, paths)
    with Database(folder / "accentor.db") as database:
        watch.time("`export`", export, database, scratch / "out")
        watch.time("`write_report`", write_report, database, scratch / "card.html")
    shutil.rmtree(scratch)
    return dict(watch)


def live_calls(folder: Path, calls: int) -> dict[str, list[float]]:
    """`ChitChat` on responses from across the sample."""
    import accentor_collect

    lines = (folder / "out.jsonl").read_bytes().splitlines()
    rows = map(json.loads, lines[:: max(1, len(lines) // calls)])
    watch = Stopwatch()
    bot = watch.time("`ChitChat()`, with its imports", lambda: accentor_collect.ChitChat(rate=1))
    for row in rows:
        watch.time("`ChitChat.suggest`", bot.suggest, row["history"], row["response"])
        watch.time("`ChitChat.add`, at rate 1", bot.add, row["history"], row["response"])
    return dict(watch)


def plain_json(files: list[Path], out: Path) -> dict[str, tuple[float, float]]:
    """Seconds and CPU seconds to load each file, and to dump it as an export writes it."""
    totals = {"json.load": (0.0, 0.0), "json.dump": (0.0, 0.0)}

    def timed(name: str, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        start, cpu_start = time.perf_counter(), time.process_time()
        result = call(*arguments, **options)
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        totals[name] = totals[name][0] + seconds, totals[name][1] + cpu_seconds
        return result

    for path in files:
        with path.open(encoding="utf-8") as source, out.open("w", encoding="utf-8") as target:
            value = timed("json.load", json.load, source)
            timed("json.dump", json.dump, value, target, indent=1, ensure_ascii=False)
        del value
    return totals
