"""Which base model yields most for each CPU second, after the same short tuning.

A yield is a distinct line that breaks no rule and reaches the recipe's `top_up.good_above`.
DATA is the folder of real corpora (environment: ACCENTOR_DATA).
"""

import json
import tempfile
import time
from pathlib import Path

import click
import torch
from quality import labelled

from accentor_collect.generators import tuning
from accentor_collect.ml.causal import CausalModel
from accentor_collect.ml.splits import hold_out
from accentor_collect.ml.training import Schedule
from accentor_collect.recipe import load_recipe
from accentor_collect.text import gist
from accentor_collect.workflows.generator_data import weighted_examples
from accentor_collect.workflows.pipeline import Pipeline

MODELS = ["distilbert/distilgpt2", "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
TRAINED_ON, JUDGED_ON = 240, 10  # dialogues


@click.command(help=__doc__)
@click.argument("data", envvar="ACCENTOR_DATA", type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    torch.set_num_threads(1)
    files = sorted((data / "accentor-sgd" / "train").glob("dialogues*.json"))
    training, held_out = hold_out(labelled(files[::6]))
    examples = weighted_examples(training)[: TRAINED_ON + 1]
    default = load_recipe().changed(top_up={"rounds": 0})
    for name in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            torch.manual_seed(0)
            model, schedule = CausalModel(name, tuning_rank=32), Schedule(1, 1.5e-3, 4, 1)
            tuning.tune(model, examples[1:], examples[:1], schedule, Path(folder, "state"), name)
            tuning.save(model, Path(folder))
            generator = default.generators[0].model_dump() | {"model": folder}
            pipeline = Pipeline(default.changed(generators=[generator]))
        start, good = time.process_time(), 0
        for dialogue, _ in held_out[:JUDGED_ON]:
            found = pipeline.run(dialogue, 0).candidates
            good += len(
                {gist(c.text) for c in found if (c.p_good or 0) >= default.top_up.good_above}
            )
        seconds = time.process_time() - start
        figures = {
            "yield_each": good / JUDGED_ON,
            "cpu_seconds_each": round(seconds / JUDGED_ON, 2),
        }
        print(
            json.dumps({name: figures | {"yield_per_cpu_second": round(good / seconds, 1)}}),
            flush=True,
        )


if __name__ == "__main__":
    main()
