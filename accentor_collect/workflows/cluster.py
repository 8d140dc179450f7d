"""Running a recipe's pipeline on a Ray cluster. Workers compute; only the driver stores."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from accentor_collect.domain import Candidate, Dialogue
from accentor_collect.errors import AccentorError, InputError, ModelError
from accentor_collect.filters.stack import Judged
from accentor_collect.progress import say
from accentor_collect.recipe import Recipe
from accentor_collect.workflows.pipeline import Pipeline

_GIGABYTES_PER_WORKER = 2
_JOBS_PER_WORKER = 4
_RETRIES = 5

_pipelines: dict[str, Pipeline] = {}  # of this worker process


def _pipeline(recipe: Recipe) -> Pipeline:
    key = recipe.model_dump_json()
    if key not in _pipelines:
        _pipelines[key] = Pipeline(recipe)
    return _pipelines[key]


def _revisions(recipe: Recipe) -> dict[str, str]:
    return _pipeline(recipe).revisions()


def _run(recipe: Recipe, revisions: dict[str, str], *job: Any) -> Judged:
    if _revisions(recipe) != revisions:
        raise ModelError(
            "The workers hold different revisions of a model. Give all the same files."
        )
    return _pipeline(recipe).run(*job)


class Cluster:
    """Ray tasks, not actors: a task whose worker or node dies runs again wherever there is room."""

    def __init__(self, ray: Any, recipe: Recipe) -> None:
        self._ray, self._recipe = ray, recipe
        resources = ray.cluster_resources()
        self._workers = int(resources.get("GPU") or resources.get("CPU", 1))
        memory = min(_GIGABYTES_PER_WORKER << 30, int(resources.get("memory", 0)))
        needs = {"num_gpus": 1} if resources.get("GPU") else {"num_cpus": 1, "memory": memory}
        # By default Ray ends a GPU worker after each task, which would load the models each time.
        self._remote = ray.remote(max_calls=0, max_retries=_RETRIES, **needs)
        say(f"Ray: up to {self._workers} workers.")
        self._revisions = self._result(self._remote(_revisions).remote(recipe))

    def revisions(self) -> dict[str, str]:
        return self._revisions

    def run_all(
        self, jobs: Iterable[tuple[Dialogue, list[Candidate]]], seed: int
    ) -> Iterator[Judged]:
        """The results in the order of the jobs, which selection depends on."""
        task = self._remote(_run)
        waiting: deque[Any] = deque()
        for dialogue, given in jobs:
            waiting.append(task.remote(self._recipe, self._revisions, dialogue, seed, given))
            if len(waiting) > _JOBS_PER_WORKER * self._workers:
                yield self._result(waiting.popleft())
        while waiting:
            yield self._result(waiting.popleft())

    def _result(self, reference: Any) -> Any:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, AccentorError):
                raise cause from None
            raise ModelError(f"Ray failed: {error}\nRepeat the command to resume.") from error


@contextmanager
def cluster(address: str, recipe: Recipe) -> Iterator[Cluster]:
    """Connect to `address`; `local` starts a cluster on this machine, on loopback only."""
    if address == "local":
        os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    try:
        import ray
    except ImportError as error:
        raise InputError("--ray needs an extra: pip install '.[ray]'") from error
    try:
        # A new head's API server asks cloud metadata services where it runs, even with the
        # dashboard and usage statistics off. Tasks do not need it, and Ray has no switch for it.
        with patch("ray._private.node.Node.start_api_server"):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"Cannot reach a Ray cluster at {address}: {error}") from error
    try:
        yield Cluster(ray, recipe)
    finally:
        ray.shutdown()
