"""What the command modules share.

A command module lists its top-level commands in `COMMANDS`, and imports workflows inside its
functions, so that `--help` starts at once.
"""

import click

db_option = click.option(
    "--db",
    metavar="PATH|URL",
    envvar="ACCENTOR_DB",
    default="accentor.db",
    show_default=True,
    help="SQLite file or PostgreSQL URL (environment: ACCENTOR_DB).",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def next_step(command: str, db: str | None = None, *, always_with_db: bool = False) -> None:
    """Name the next command, with the `--db` that the user typed, less any password."""
    import re
    import shlex

    typed = click.get_current_context().get_parameter_source("db")
    if db and (always_with_db or typed is click.core.ParameterSource.COMMANDLINE):
        command += " --db " + shlex.quote(
            re.sub(r"(://[^:/]*:|password=).*(?=@)|(?<=password=)[^&]*", r"\1***", db)
        )
    click.echo(f"Next: accentor-collect {command}", err=True)


@click.group()
def train() -> None:
    """Train the ranker, the generator or a dialogue model."""


@click.group()
def evaluate() -> None:
    """Measure the ranker or a dialogue model."""


COMMANDS = [train, evaluate]
