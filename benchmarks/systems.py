"""Small real runs of the five dialogue models, on SGD's Homes_1 dialogues.

DATA is the folder of real corpora (environment: ACCENTOR_DATA). The models and predictions stay in
FOLDER, and the same command goes on where it stopped.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import click

SERVICE = "Homes_1"
CAUSAL = "--from distilbert/distilgpt2"
TRAINING = {
    "trivial": None,
    "simpletod": f"{CAUSAL} --epochs 2",
    "simpletod+": "--from models/simpletod --epochs 0.8 --learning-rate 0.0007",
    "soloist": f"{CAUSAL} --epochs 1.3",
    "arranger": "--from distilbert/distilroberta-base --simpletod models/simpletod --epochs 1",
    "rewriter": "--simpletod models/simpletod --epochs 0.6 --learning-rate 0.0007",
}


def run(command: str) -> str:
    program = [sys.executable, "-m", "accentor_collect", *command.split()]
    return subprocess.run(program, check=True, stdout=subprocess.PIPE, text=True).stdout


def import_service(data: Path) -> None:
    for split in ("train", "dev"):
        source = data / "accentor-sgd" / split
        files = (json.loads(file.read_bytes()) for file in sorted(source.glob("dialogues*.json")))
        dialogues = [each for file in files for each in file if each["services"] == [SERVICE]]
        Path(f"{split}.json").write_text(json.dumps(dialogues))
    run("import train.json dev.json")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument(
    "data", envvar="ACCENTOR_DATA", type=click.Path(exists=True, resolve_path=True, path_type=Path)
)
def main(folder: Path, data: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    os.environ["ACCENTOR_DB"] = "accentor.db"
    import_service(data)
    for kind, options in TRAINING.items():
        system, before = f"models/{kind}" if options else kind, os.times().children_user
        if options and not Path(system, "system.json").exists():
            run(f"train {kind} {options} --batch-size 1")
        minutes = round((os.times().children_user - before) / 60, 1)
        if not Path(f"{kind}.jsonl").exists():
            run(f"predict {system} {kind}.jsonl")
        scores = json.loads(run(f"evaluate sgd {kind}.jsonl --json"))["all"]
        print(json.dumps({"system": kind, "training_cpu_minutes": minutes, **scores}), flush=True)


if __name__ == "__main__":
    main()
