"""Asking a recipe's endpoints ahead of the local models, and never paying twice."""

from collections import Counter, deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from accentor_collect.domain import Candidate, Dialogue
from accentor_collect.generators.endpoint import EndpointGenerator, Reply, Request
from accentor_collect.recipe import Recipe
from accentor_collect.store import generation
from accentor_collect.store.database import Database
from accentor_collect.workflows.pipeline import as_candidates, build_generators

_Asked = list[tuple[str, Request, Future[tuple[Reply, bool]]]]


class Endpoints:
    def __init__(self, recipe: Recipe) -> None:
        self.generators: dict[str, EndpointGenerator] = build_generators(recipe, endpoints=True)
        self.counts: Counter[str] = Counter()

    def candidates(
        self, database: Database, dialogues: Iterable[Dialogue], run_seed: int
    ) -> Generator[tuple[Dialogue, list[Candidate]], None, None]:
        """Each dialogue, in order, with what the endpoints proposed for it."""
        ahead = 2 * max((g.options.concurrency for g in self.generators.values()), default=0)
        waiting: deque[tuple[Dialogue, _Asked]] = deque()
        with ExitStack() as stack:
            pools = {
                n: ThreadPoolExecutor(g.options.concurrency) for n, g in self.generators.items()
            }
            for pool in pools.values():
                # Requests under way are paid for: let them finish and be stored.
                stack.callback(pool.shutdown, cancel_futures=True)
            for dialogue in dialogues:
                asked = [
                    (name, request, pools[name].submit(_reply, database, generator, request))
                    for name, generator in self.generators.items()
                    for request in generator.requests(dialogue, dialogue.seed(run_seed))
                ]
                waiting.append((dialogue, asked))
                if len(waiting) > ahead:
                    yield self._collect(*waiting.popleft())
            while waiting:
                yield self._collect(*waiting.popleft())

    def summary(self) -> str:
        counts = self.counts
        unusable = ", ".join(
            f"{counts[k]} {k}" for k in ("refused", "empty", "cut off", "malformed")
        )
        return (
            f"Endpoint: {counts['sent']} requests used {counts['prompt']} prompt and "
            f"{counts['completion']} completion tokens; {counts['stored']} replies were stored "
            f"already. Unusable: {unusable}."
        )

    def _collect(self, dialogue: Dialogue, asked: _Asked) -> tuple[Dialogue, list[Candidate]]:
        candidates = []
        for name, request, future in asked:
            reply, sent = future.result()
            if sent:
                self.counts.update(
                    sent=1, prompt=reply.prompt_tokens, completion=reply.completion_tokens
                )
            else:
                self.counts.update(stored=1)
            generator = self.generators[name]
            proposals = generator.parse(dialogue, request, reply, self.counts)
            candidates += as_candidates(proposals, name, generator.revision, request.seed)
        return dialogue, candidates


def _reply(
    database: Database, generator: EndpointGenerator, request: Request
) -> tuple[Reply, bool]:
    """The reply, and whether it had to be asked for."""
    with database.read() as connection:
        stored = generation.stored_reply(connection, request.digest)
    if stored is not None:
        return Reply(*stored), False
    reply = generator.ask(request)
    with database.write() as connection:
        generation.store_reply(connection, request.digest, reply)
    return reply, True
