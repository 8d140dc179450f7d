"""docs/commands.md, made from `--help`. Rewrite it with `python -m tests.project.reference`."""

from pathlib import Path

import click

from accentor_collect.cli.main import main

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "commands.md"
INTRODUCTION = """\
# Command reference

Results go to standard output, and progress and messages to standard error. A mistake ends with its
cause and a non-zero exit code. `python -m tests.project.reference` writes this page from `--help`.
"""


def sections(command, name, parent=None):
    context = click.Context(command, parent, name, terminal_width=96, **command.context_settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in sorted(getattr(command, "commands", {}).items()):
        yield from sections(child, child_name, context)


def reference():
    return "\n".join([INTRODUCTION, *sections(main, "accentor-collect")])


if __name__ == "__main__":
    PAGE.write_text(reference())
