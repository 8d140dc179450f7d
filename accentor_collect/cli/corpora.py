"""`import`, `export` and `report`."""

from pathlib import Path
from typing import Any

import click

from accentor_collect.cli.common import db_option, json_option, next_step
from accentor_collect.errors import InputError

corpus_option = click.option("--corpus", metavar="NAME", help="Only this corpus.")


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--labels",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="One of ACCENTOR's candidates-*.json files.",
)
@click.option(
    "--corpus", metavar="NAME", help="The corpus to add to.  [default: the layout's name]"
)
@click.option("--split", metavar="NAME", help="The split, where the files' names do not say.")
@click.option("--id-column", metavar="NAME", help="A table's column of dialogue ids.")
@click.option("--speaker-column", metavar="NAME", help="A table's column of speakers.")
@click.option("--text-column", metavar="NAME", help="A table's column of texts.")
@click.option(
    "--user",
    "users",
    metavar="NAME",
    multiple=True,
    help="A table's name for the user. Repeatable.",
)
@click.option(
    "--assistant",
    "assistants",
    metavar="NAME",
    multiple=True,
    help="A table's name for the assistant. Repeatable.",
)
@click.option(
    "--ignore-speaker",
    "ignored",
    metavar="NAME",
    multiple=True,
    help="A table's speaker whose rows are not part of the talk. Repeatable.",
)
@db_option
def import_(
    paths: tuple[Path, ...],
    labels: Path | None,
    corpus: str | None,
    split: str | None,
    db: str,
    **table: Any,
) -> None:
    """Read dialogues, with any labels that they carry.

    PATH is a file, a folder or a zip of SGD, ACCENTOR, MultiWOZ 2.0 to 2.2, ConvLab-3, chat JSON
    Lines or a CSV or TSV table of turns. The layout is told from the content.
    """
    if not paths and labels is None:
        raise click.UsageError("Name a file, a folder or a zip to import.")
    from accentor_collect.formats.table import TableOptions
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.importing import import_paths

    names = TableOptions(**table)
    with Database(db, create=bool(paths)) as database:
        try:
            result = import_paths(
                database, paths, labels=labels, corpus=corpus, split=split, table=names
            )
        except InputError as error:
            raise InputError(f"{error} Nothing was imported.") from error
    known = len(result.dialogue_pks) - result.new_dialogues
    click.echo(
        f"Imported {_count(result.new_dialogues, 'dialogue')} and "
        f"{_count(result.new_labels, 'label')} from {_count(result.files, 'file')}"
        + (f"; {_count(known, 'dialogue')} already in the database." if known else ".")
    )
    for (name, part), count in result.corpora.items():
        click.echo(f"  {name}{'/' if part else ''}{part}: {_count(count, 'dialogue')}")
    next_step("export dataset" if result.new_labels else "generate", db)


@click.command()
@click.argument("out", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--format",
    type=click.Choice(["source", "candidates", "jsonl", "csv", "chat"], case_sensitive=False),
    default="source",
    show_default=True,
    help="source mirrors the imported files in the folder OUT. The others write one file.",
)
@click.option(
    "--inject",
    metavar="RATE",
    type=float,
    help="Merge good chit-chat into this share of the system turns, from 0 to 1. "
    "For source, and for chat, where it is 1 unless given.",
)
@click.option("--seed", default=0, show_default=True, help="Seed for --inject.")
@corpus_option
@click.option(
    "--model-labels",
    is_flag=True,
    help="Also take the selected, unlabelled candidates that the ranker is confident of, "
    "as good and marked as labelled by a model.",
)
@click.option(
    "--min-p-good",
    metavar="P",
    type=float,
    help="How confident it must be, for --model-labels.  [default: 0.7]",
)
@db_option
def export(out: Path, min_p_good: float | None, db: str, **options: Any) -> None:
    """Write the dataset."""
    if min_p_good is not None:
        if not options["model_labels"]:
            raise click.UsageError("--min-p-good has no effect without --model-labels.")
        options["min_p_good"] = min_p_good
    from accentor_collect.progress import say
    from accentor_collect.store.database import Database
    from accentor_collect.workflows import exporting

    with Database(db, create=False) as database:
        result = exporting.export(database, out, **options)
    is_source, by = options["format"] == "source", result.candidates
    summary = [_count(result.dialogues, "dialogue"), f"{_count(by['human'], 'label')} by people"]
    if options["model_labels"]:
        summary.append(f"{by['model']:,} by the model")
    if options["format"] in ("jsonl", "csv") and by[None]:
        summary.append(f"{_count(by[None], 'candidate')} not labelled yet")
    place = f"{_count(len(result.files), 'file')} in the folder {out}" if is_source else out
    report_to_stderr = out.exists() and not (out.is_file() or out.is_dir())  # OUT is a pipe
    click.echo(f"Wrote {place}: {', '.join(summary)}.", err=report_to_stderr)
    if injection := result.injection:
        click.echo(
            f"Merged chit-chat into {injection.injected:,} of {injection.system_turns:,} "
            f"system turns: a rate of {injection.rate:.3f}.",
            err=report_to_stderr,
        )
        if injection.injected < injection.wanted and options["inject"] is not None:
            say(f"That is below {options['inject']:g}: no other turn has a good candidate.")
    if is_source and out.suffix.lower() in (".json", ".jsonl", ".csv"):
        say(f"{out} is a folder. For one file, use --format candidates, jsonl, csv or chat.")
    if by[None] and not by["human"] and not options["model_labels"]:
        say(
            "Nothing is labelled yet. Collect labels with `accentor-collect serve`, "
            "or take the ranker's word with --model-labels."
        )
    next_step("report card.html", db)


@click.command()
@click.argument("out", metavar="OUT.html", type=click.Path(path_type=Path, readable=False))
@corpus_option
@json_option
@db_option
def report(out: Path, corpus: str | None, as_json: bool, db: str) -> None:
    """Write a data card with statistics and plots, as one self-contained page."""
    import json

    from accentor_collect.store.database import Database
    from accentor_collect.workflows.reporting import write_report

    with Database(db, create=False) as database:
        figures = write_report(database, out, corpus=corpus)
    summary = f"{_count(figures['candidates'], 'candidate')}, {figures['good']:,} labelled good"
    click.echo(f"Wrote {out}: {summary}.", err=as_json)
    if as_json:
        click.echo(json.dumps(figures, indent=1))
    if figures["labelled"]:
        next_step("export dataset --inject 0.25", db)
    else:
        next_step("serve" if figures["candidates"] else "generate", db)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


COMMANDS = [import_, export, report]
