"""`demo`, `generate`, `rank` and `score`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from accentor_collect.cli.common import db_option, next_step

if TYPE_CHECKING:
    from accentor_collect.domain import Candidate, Dialogue
    from accentor_collect.workflows.generating import Tally

_pipeline_option = click.option(
    "--pipeline",
    metavar="NAME|FILE",
    default="default",
    show_default=True,
    help="A recipe: default, paper, llm or a TOML file.",
)
_top_k_option = click.option(
    "--top-k",
    metavar="N",
    type=click.IntRange(1, 1000),
    help="Candidates to select in each dialogue.  [default: the recipe's, 10]",
)


@click.command()
@click.option("--no-serve", is_flag=True, help="Stop after the preview.")
@click.option(
    "--db",
    metavar="PATH|URL",
    default="accentor-demo.db",
    show_default=True,
    help="The demo's own database. ACCENTOR_DB does not apply.",
)
def demo(no_serve: bool, db: str) -> None:
    """Generate for the bundled sample, show a preview, and open the annotation app."""
    from accentor_collect.cli.serve import run_server
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.demo import generate_for_sample, selections

    with Database(db) as database:
        tally, shown = generate_for_sample(database)
        for dialogue, selected in selections(database, shown):
            _print_preview(dialogue, selected)
    if tally.dialogues:
        _print_tally(tally)
    if no_serve:
        next_step("serve", db, always_with_db=True)
    else:
        run_server(db, open_browser=True)


@click.command()
@click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path)
)
@_pipeline_option
@click.option("--limit", metavar="N", type=click.IntRange(1), help="At most this many dialogues.")
@click.option(
    "--seed", metavar="N", type=click.IntRange(0, 2**31 - 1), default=0, help="Random seed."
)
@_top_k_option
@click.option("--corpus", metavar="NAME", help="The corpus to import PATH into.")
@click.option("--split", metavar="NAME", help="PATH's split, where the files' names do not say.")
@click.option(
    "--ray",
    "ray_address",
    metavar="[ADDRESS]",
    is_flag=False,
    flag_value="local",
    help="Work on a Ray cluster. Without an address, start one on this machine.",
)
@db_option
def generate(
    paths: tuple[Path, ...],
    pipeline: str,
    limit: int | None,
    seed: int,
    top_k: int | None,
    corpus: str | None,
    split: str | None,
    ray_address: str | None,
    db: str,
) -> None:
    """Import PATH, propose chit-chat and select the best.

    It works on the dialogues of PATH, or else on all, that have no selected or labelled candidates
    yet. After an interruption, the same command resumes.
    """
    from accentor_collect.recipe import load_recipe
    from accentor_collect.store.database import Database

    if ray_address not in (None, "local", "auto") and Path(ray_address).exists():
        paths, ray_address = (*paths, Path(ray_address)), "local"  # `--ray PATH`
    recipe = load_recipe(pipeline).with_top_k(top_k)
    with Database(db, create=bool(paths)) as database:
        from accentor_collect.workflows import generating

        tally = generating.generate(
            database,
            recipe,
            paths,
            limit=limit,
            seed=seed,
            ray_address=ray_address,
            corpus=corpus,
            split=split,
        )
    if tally.dialogues:
        _print_tally(tally)
    else:
        click.echo("No dialogue is waiting for candidates.")
    next_step("serve", db)


@click.command()
@_pipeline_option
@_top_k_option
@db_option
def rank(pipeline: str, top_k: int | None, db: str) -> None:
    """Choose again from the stored candidates. Labels are kept."""
    from accentor_collect.recipe import load_recipe
    from accentor_collect.store.database import Database

    recipe = load_recipe(pipeline).with_top_k(top_k)
    with Database(db, create=False) as database:
        from accentor_collect.workflows import ranking

        _print_tally(ranking.rank(database, recipe))
    next_step("serve", db)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_pipeline_option
@click.option("--db", hidden=True, expose_value=False)
def score(file: Path, pipeline: str) -> None:
    """Print each JSON Lines row of FILE with p_good and rejected_by added.

    A row holds history (a list of strings), response, position (beginning or end) and candidate.
    No database is needed.
    """
    from accentor_collect.formats.files import dump_json
    from accentor_collect.recipe import load_recipe
    from accentor_collect.workflows.scoring import score_file

    for row in score_file(file, load_recipe(pipeline).filters):
        click.echo(dump_json(row).encode())


def _print_tally(tally: Tally) -> None:
    dialogues = f"{tally.dialogues:,} dialogue{'s' * (tally.dialogues != 1)}"
    click.echo(
        f"Selected {tally.selected:,} of {tally.candidates:,} candidates for {dialogues}; "
        f"rules rejected {tally.rejected:,}."
    )
    if tally.short:
        click.echo(
            f"{tally.short:,} of {dialogues} got fewer than {tally.top_k}: too few candidates "
            "passed the filters, or there were too few turns."
        )


def _print_preview(dialogue: Dialogue, selected: list[Candidate]) -> None:
    """Chit-chat stands above or below its response, as it would be said."""
    from accentor_collect.text import repair

    click.secho(f"{dialogue.corpus} {dialogue.dialogue_id}", bold=True)
    for turn in dialogue.turns:
        lines = {"beginning": [], "turn": [f"{turn.speaker:>9}: {repair(turn.text)}"], "end": []}
        for candidate in selected:
            if candidate.turn == turn.number:
                place = "before" if candidate.position == "beginning" else "after"
                added = click.style(f"{'+ ' + place:>9}: {candidate.text}", fg="green")
                lines[candidate.position].append(added)
        click.echo("\n".join(line for group in lines.values() for line in group))
    click.echo()


COMMANDS = [demo, generate, rank, score]
