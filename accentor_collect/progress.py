"""Progress bars and messages, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_LOG_INTERVAL_SECONDS = 30


def say(message: str) -> None:
    console.print(message)


@contextmanager
def progress(description: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar with an ETA. A log file gets a line now and then."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(
        *columns,
        console=console,
        disable=not console.is_terminal,
        redirect_stdout=False,
        speed_estimate_period=300,
    )
    task_id = bar.add_task(description, total=total, completed=done)
    task, logged = bar.tasks[0], time.monotonic()

    def advance(steps: int) -> None:
        nonlocal logged
        bar.advance(task_id, steps)
        if bar.disable and time.monotonic() - logged > _LOG_INTERVAL_SECONDS:
            logged = time.monotonic()
            left = timedelta(seconds=task.time_remaining) if task.time_remaining else "?"
            say(f"{description}: {task.completed:.0f}/{total}, ETA {left}")

    with bar:
        yield advance
