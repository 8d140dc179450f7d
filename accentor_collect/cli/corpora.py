"""`import`, `export` and `report`."""

from pathlib import Path
from typing import Any

import click

from accentor_collect.cli.common import db_option, next_step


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
    from accentor_collect.progress import say
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.importing import import_paths

    with Database(db, create=bool(paths)) as database:
        result = import_paths(
            database, paths, labels=labels, corpus=corpus, split=split, table=TableOptions(**table)
        )
    for note in result.notes:
        say(f"Left out: {note}")
    known = len(result.dialogue_pks) - result.new_dialogues
    click.echo(
        f"Imported {_count(result.new_dialogues, 'dialogue')} and "
        f"{_count(result.new_labels, 'label')} from {_count(result.files, 'file')}"
        + (f"; {_count(known, 'dialogue')} already in the database." if known else ".")
    )
    for (name, part), count in result.corpora.items():
        click.echo(f"  {name}{'/' if part else ''}{part}: {_count(count, 'dialogue')}")
    next_step("export dataset" if result.new_labels else "generate", db)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


COMMANDS = [import_]
