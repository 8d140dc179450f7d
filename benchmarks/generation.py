"""Sampling and scoring speed against the peers, in candidates for each CPU second on one thread.

Every contender gets the same GPT-2 weights, prompts and sampling settings. One counts as faithful
if its next-token probabilities stay close to those of the plain float32 model.
"""

import json
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from generation_peers import Contender, Job, peers

from accentor_collect.domain import POSITIONS, Addition, Dialogue, Precision
from accentor_collect.generators.base import Place
from accentor_collect.generators.causal import CausalGenerator
from accentor_collect.ml.sampling import Frontier, sample
from accentor_collect.ml.tree import TokenTree, plant, token_batches
from accentor_collect.recipe import load_recipe
from accentor_collect.resources import bundled
from accentor_collect.store.database import Database
from accentor_collect.store.reading import dialogues_by_pk
from accentor_collect.workflows.importing import import_paths
from accentor_collect.workflows.pipeline import Pipeline

MODEL = "openai-community/gpt2"
SAMPLES = 8
HOPELESS_SHARE = 0.75  # of its fastest rival's warm-up rate: a quick run drops a peer below it
FAITHFUL_BELOW = 0.05  # mean total variation distance over the plain model's top-k tokens


def sample_dialogues() -> list[Dialogue]:
    """The bundled SGD sample, nearest first to eight assistant turns: 16 prompts."""
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder) / "db") as database:
        pks = import_paths(database, [bundled("sample_data") / "sgd"]).dialogue_pks
        with database.read() as connection:
            found = dialogues_by_pk(connection, pks).values()
    return sorted(found, key=lambda dialogue: abs(len(dialogue.exchanges()) - 8))


def job_for(generator: CausalGenerator, dialogue: Dialogue) -> Job:
    places = [Place(turn, position) for turn in dialogue.exchanges() for position in POSITIONS]
    paths = generator.prompts(dialogue, places)
    return Job(paths, SAMPLES, generator.sampling, sorted(generator.stop_tokens))


def token_tree(precision: Precision) -> Contender:
    model = CausalGenerator(CausalGenerator.Options(model=MODEL, precision=precision)).model

    def draw(job: Job) -> list[int]:
        groups = sample(model, job.paths, job.count, job.sampling, job.stop_tokens, seed=0)
        return [len(each.tokens) - each.finished for group in groups for each in group]

    @torch.inference_mode()
    def probabilities(job: Job) -> np.ndarray:
        tree = TokenTree()
        tips = np.array([tree.add(path)[-1][-1] for path in job.paths])
        return Frontier(model, tree, tips).logits().float().softmax(-1).cpu().numpy()

    return Contender(f"token tree, {str(model.dtype).removeprefix('torch.')}", draw, probabilities)


def distance(reference: np.ndarray, other: np.ndarray, top_k: int) -> float:
    top = np.argsort(-reference, axis=1)[:, :top_k]
    expected, found = (np.take_along_axis(each, top, axis=1) for each in (reference, other))
    return float(np.abs(expected - found).sum(axis=1).mean() / 2)


def timed_draw(contender: Contender, jobs: Sequence[Job]) -> tuple[float, float]:
    """Candidates for each CPU second, and their mean length."""
    start = contender.cpu_seconds()
    lengths = [length for job in jobs for length in contender.draw(job) if length]
    return len(lengths) / (contender.cpu_seconds() - start), float(np.mean(lengths))


def faithful(contenders: Iterable[Contender], probe: Job) -> Iterator[tuple[Contender, float]]:
    """Those that stay close to the first, each with its distance."""
    reference = None
    for contender in contenders:
        found = contender.probabilities(probe)
        reference = found if reference is None else reference
        gap = distance(reference, found, probe.sampling.top_k)
        if gap > FAITHFUL_BELOW:
            print(f"{contender.name:<32}{gap:>9.4f}  not faithful", flush=True)
        else:
            yield contender, gap


def is_loop(name: str) -> bool:
    return name.startswith("per-prompt")


def sampling_rates(dialogues: Sequence[Dialogue], quick: bool) -> dict[str, float]:
    """The rate of each faithful contender. The last dialogue is for the warm-up."""
    generator = CausalGenerator(CausalGenerator.Options(model=MODEL))
    *timed, spare = [job_for(generator, dialogue) for dialogue in dialogues]
    middle = len(spare.paths) // 2
    warm_up = spare._replace(paths=spare.paths[middle : middle + 2])
    probe = timed[0]._replace(paths=timed[0].paths[1::2])
    rates = {}
    print(f"{'sampler':<32}{'distance':>9}{'tokens each':>12}{'per CPU s':>10}")
    with ExitStack() as stack:
        others, ours = list(peers(MODEL, stack)), [token_tree("float32"), token_tree("auto")]
        gaps = dict(faithful(others + ours, probe))
        warm = {contender: timed_draw(contender, [warm_up]) for contender in gaps}
        for contender, (rate, length) in warm.items():
            rivals = [c for c in others if c in warm and is_loop(c.name) == is_loop(contender.name)]
            behind = rate < HOPELESS_SHARE * max(warm[rival][0] for rival in rivals)
            hopeless = quick and behind and contender in others
            if not hopeless:
                rate, length = timed_draw(contender, timed)
                rates[contender.name] = rate
            row = f"{contender.name:<32}{gaps[contender]:>9.4f}{length:>12.1f}{rate:>10.1f}"
            print(row + "  on the warm-up only" * hopeless, flush=True)
    return rates


def ranker_ratio(dialogues: Sequence[Dialogue]) -> float:
    """On the candidates that the default recipe gives its classifier."""
    pipeline = Pipeline(load_recipe().changed(top_up={"rounds": 0}))
    encoder, batches = pipeline.filters.classifier.encoder, []
    for dialogue in dialogues:
        exchanges, found = dialogue.exchanges(), pipeline.run(dialogue, 0).candidates
        batches.append(
            [Addition(exchanges[c.turn], c.position, c.text) for c in found if not c.rejected_by]
        )

    @torch.no_grad()
    def one_sequence_each(additions: Sequence[Addition]) -> torch.Tensor:
        alone = list(enumerate(plant(map(encoder.path, additions), max_tokens=1)))
        logits = torch.empty(len(alone), 1)
        for batch in token_batches(alone, lambda item: len(item[1][0]), 2048):
            logits[[row for row, _ in batch]] = torch.cat(
                encoder([each for _, each in batch])
            ).cpu()
        return logits

    def timed(
        name: str, score: Callable[[Sequence[Addition]], torch.Tensor]
    ) -> tuple[float, torch.Tensor]:
        start = time.process_time()
        logits = torch.cat(list(map(score, batches)))
        rate = len(logits) / (time.process_time() - start)
        print(f"{name:<53}{rate:>10.1f}", flush=True)
        return rate, logits

    plain_rate, plain = timed("ranker, one sequence for each candidate", one_sequence_each)
    packed_rate, packed = timed("ranker, token tree", encoder.logits)
    print(f"Their logits differ by at most {(plain - packed).abs().max():.3f}.")
    return packed_rate / plain_rate


@click.command(help=__doc__)
@click.option(
    "--quick", is_flag=True, help="One dialogue, not four, and only the peers that may win."
)
def main(quick: bool) -> None:
    torch.set_num_threads(1)
    dialogues, count = sample_dialogues(), 1 if quick else 4
    rates = sampling_rates(dialogues[: count + 1], quick)
    exact = rates.pop("token tree, float32")
    ours = rates.pop("token tree, bfloat16", exact)
    loop = max(rate for name, rate in rates.items() if is_loop(name))
    best = max((name for name in rates if not is_loop(name)), key=rates.__getitem__)
    ratio = partial(round, ndigits=2)
    figures = {
        "vs_loop": ratio(ours / loop),
        "vs_best_peer": ratio(ours / rates[best]),
        "ranker_vs_plain": ratio(ranker_ratio(dialogues[:count])),
        "best_peer": best,
        "float32_vs_loop": ratio(exact / loop),
        "float32_vs_best_peer": ratio(exact / rates[best]),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
