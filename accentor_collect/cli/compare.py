"""`compare`: ACUTE-Eval studies."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from accentor_collect.cli.common import db_option, json_option, next_step

if TYPE_CHECKING:
    from accentor_collect.workflows.compare.results import Report

_JSON_KEYS = ("question", "system_a", "system_b", "wins_a", "wins_b", "p_value")
_SHADES = ("#f0a868", "#f7c89f", "#fce7d4", "#f5f4f0", "#dde8fa", "#b4cdf4", "#85aeec")


@click.group()
def compare() -> None:
    """Ask people which of two assistants they prefer (ACUTE-Eval)."""


def _count(name: str, default: int, help: str) -> Any:
    return click.option(
        name, type=click.IntRange(1), metavar="N", default=default, show_default=True, help=help
    )


@compare.command()
@click.argument("name")
@click.argument("systems", metavar="[SYSTEM]...", nargs=-1)
@click.option("--pairings", type=click.Path(path_type=Path), help="A ParlAI pairings file instead.")
@click.option("--question", "questions", multiple=True, help="Your own question; may be repeated.")
@_count("--dialogues", 100, "Dialogues to draw.")
@_count("--annotators", 1, "Raters for each pair.")
@_count("--cap", 10, "The most pairs for one rater.")
@click.option("--corpus", metavar="NAME", help="Draw from this corpus only.")
@click.option("--split", metavar="NAME", help="Draw from this split only.")
@click.option("--seed", type=int, default=0, show_default=True, help="For the draw and injection.")
@db_option
def create(name: str, systems: tuple[str, ...], annotators: int, db: str, **options: Any) -> None:
    """Make a study called NAME that pairs every two SYSTEMs.

    A SYSTEM is `original`, an injection rate such as 0.25, or a file that `predict` wrote.
    """
    from accentor_collect.progress import say
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.compare.creating import create_study
    from accentor_collect.workflows.crowd.setup import site

    with Database(db, create=bool(options["pairings"])) as database:
        made = create_study(database, name, systems, votes=annotators, **options)
        url = site(database).url(made.link)
    names = ", ".join(made.systems)
    click.echo(f"{made.pairs:,} pairs of {names}, for {made.raters_needed:,} raters or more")
    click.echo(f"Link: {url}")
    for system, rate in made.rates.items():
        if rate:
            say(f"{system} has chit-chat in {rate:.0%} of the assistant's turns.")
    if made.identical:
        say(f"Left out {made.identical:,} pairs whose two sides are the same.")
    next_step("serve", db)


@compare.command()
@click.argument("name", required=False)
@click.option(
    "--votes", type=click.Path(path_type=Path), help="A CSV file of votes from elsewhere."
)
@click.option("--html", type=click.Path(path_type=Path), help="Also write a page with the charts.")
@json_option
@db_option
def report(name: str | None, votes: Path | None, html: Path | None, as_json: bool, db: str) -> None:
    """Show the win rates of the study NAME (default: the latest)."""
    import json

    from accentor_collect.formats.files import atomic_write
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.compare import results

    if name and votes:
        raise click.UsageError("Give a study's name or --votes, not both.")
    if html and html.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError(f"--html takes a name that ends in .html, not {html}.")
    if votes:
        found = results.of_votes_file(votes)
    else:
        with Database(db, create=False) as database:
            found = results.of_study(database, name)
    if as_json:
        click.echo(
            json.dumps([{key: getattr(c, key) for key in _JSON_KEYS} for c in found.comparisons])
        )
    else:
        _print(found)
    if html:
        from annotation_ui.rendering import standalone

        with atomic_write(html) as file:
            file.write(standalone("admin/compare_report.html", report=found))
        click.echo(f"Wrote {html}.", err=True)
    elif found.waiting:
        next_step("serve", db)
    else:
        source = f"--votes {shlex.quote(str(votes))}" if votes else shlex.quote(found.name)
        next_step(f"compare report {source} --html report.html", db)


def _print(report: "Report") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console(markup=False, highlight=False, emoji=False)
    console.print(
        f"{report.name}: {report.votes:,} answers; {report.waiting:,} pairs still to rate"
    )
    for question in report.questions:
        matrix = report.matrix(question)
        table = Table(*(Column(Text(name), overflow="fold") for name in ("", *report.systems)))
        for row in report.systems:
            cells = [
                Text(
                    f"{r.win_rate:.0%}{r.stars} ({r.wins_a}:{r.wins_b})\n"
                    f"{100 * r.low:.0f}–{r.high:.0%}",
                    style=f"black on {_SHADES[r.shade]}",
                )
                if (r := matrix.get((row, column)))
                else Text("–")
                for column in report.systems
            ]
            table.add_row(Text(row), *cells)
        console.print(f"\n{question}", table)
        for rate, r in report.curve(question):
            bar = ("#" if console.options.ascii_only else "█") * round(30 * r.win_rate)
            console.print(f"rate {rate:.2f} {bar:<30} {r.win_rate:.0%} over {r.system_b}")
    console.print(
        "\nEach cell: how often the row beat the column, and a 95% interval.\n"
        "* p < 0.05, ** p < 0.01, *** p < 0.001: exact binomial test, Holm-corrected."
    )


COMMANDS = [compare]
