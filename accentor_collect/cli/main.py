"""The `accentor-collect` command."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from accentor_collect import cli
from accentor_collect.errors import AccentorError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except AccentorError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f": {error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{place}") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="accentor-collect")
def main() -> None:
    """Generate, rank and crowd-label chit-chat for task-oriented dialogues."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' text, on a narrow code page


for _module in pkgutil.iter_modules(cli.__path__):
    if _module.name != "main":
        for _command in getattr(
            importlib.import_module(f"{cli.__name__}.{_module.name}"), "COMMANDS", ()
        ):
            main.add_command(_command)
