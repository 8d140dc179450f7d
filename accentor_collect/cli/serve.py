"""`serve`, `status` and `backup`."""

import shlex
from pathlib import Path

import click

from accentor_collect.cli.common import db_option, json_option, next_step


def run_server(
    db: str | Path,
    *,
    open_browser: bool = False,
    host: str = "127.0.0.1",
    port: int | None = None,
    annotators: int | None = None,
    adaptive: bool = False,
    lease_minutes: float = 20,
    workers: int = 1,
    public_url: str | None = None,
) -> None:
    """Print the links, and serve until Ctrl-C. Without `port`, take 5000 or else any free one."""
    import threading
    import webbrowser

    from accentor_collect.progress import say
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.crowd import setup
    from accentor_collect.workflows.crowd.desk import Desk
    from accentor_collect.workflows.status import status as read_status
    from annotation_ui import server
    from annotation_ui.app import create_app

    with Database(db, create=False) as database, server.listen(host, port) as listener:
        local = server.address_of(listener)
        site = setup.prepare(database, public_url or local, annotators, adaptive)
        app = create_app(Desk(database, lease_minutes * 60), public_url)
        links = [link for link in site.links if not link.revoked]
        for link in links:
            title = "Annotator link" if link.name == "team" else f"Annotator link ({link.name})"
            click.echo(f"{title}: {site.url(link)}")
        click.echo(f"Admin link: {site.admin_url}")
        if not links:
            say("Every link is revoked. Make a new one with `accentor-collect crowd link NAME`.")
        people = "1 person" if site.opinions == 1 else f"{site.opinions} people"
        more = ", and to more where they disagree" if site.adaptive else ""
        if waiting := read_status(db)["unlabelled"]:
            say(f"{waiting:,} candidates to label. Each dialogue goes to {people}{more}.")
        else:
            say(
                "No candidate needs a label now. New ones from `generate` appear without a restart."
            )
        say(f"Listening on {local}; Ctrl-C stops.")
        if open_browser and links:
            threading.Thread(target=webbrowser.open, args=[site.url(links[0])], daemon=True).start()
        database.close()  # so that no worker inherits a connection
        server.run(app, listener, workers)


def _check_url(_context: click.Context, _option: click.Parameter, url: str | None) -> str | None:
    import re

    if url and not re.fullmatch(r"https?://[^/?#\s]+/?", url):
        raise click.BadParameter("give a scheme and a host with no path: https://label.example.org")
    return url and url.rstrip("/")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 5000, or any free port]")
@click.option(
    "--annotators",
    type=click.IntRange(1, 100),
    metavar="N",
    help="People for each dialogue. The choice is remembered.  [default: 1]",
)
@click.option("--adaptive", is_flag=True, help="Ask two people, and more only while in doubt.")
@click.option(
    "--lease-minutes",
    type=click.FloatRange(0, min_open=True),
    default=20,
    show_default=True,
    help="How long an idle annotator keeps a dialogue.",
)
@click.option(
    "--workers", type=click.IntRange(1), default=1, show_default=True, help="Server processes."
)
@click.option(
    "--public-url", metavar="URL", callback=_check_url, help="The address of your HTTPS proxy."
)
@db_option
def serve(db: str, **options: object) -> None:
    """Run the annotation app, and print the annotator link and the admin link."""
    if options["adaptive"] and options["annotators"] == 1:
        raise click.UsageError("--adaptive needs two opinions first: drop --annotators 1.")
    run_server(db, **options)  # type: ignore[arg-type]
    next_step("export OUT", db)


@click.command()
@json_option
@db_option
def status(as_json: bool, db: str) -> None:
    """Show counts and progress."""
    import json

    from accentor_collect.workflows.status import status as read_status

    counts = read_status(db)
    click.echo(json.dumps(counts) if as_json else _describe(counts))
    if not counts["dialogues"]:
        next_step("import PATH", db)
    elif counts["unlabelled"]:
        next_step("serve", db)
    else:
        next_step("export OUT" if counts["labelled"] else "generate", db)


def _describe(counts: dict[str, int]) -> str:
    labelled = counts["labelled"]
    good = f"{counts['good']:,} good ({counts['good'] / labelled:.0%})" if labelled else ""
    rows = [
        ("Dialogues", counts["dialogues"], ""),
        ("Candidates", counts["candidates"], f"{counts['selected']:,} selected"),
        (
            "Labelled",
            labelled,
            good + (f", {counts['imported']:,} imported" * bool(counts["imported"])),
        ),
        ("To label", counts["unlabelled"], f"{counts['ties']:,} tied" * bool(counts["ties"])),
        ("Annotators", counts["annotators"], f"{counts['answers']:,} tasks answered"),
    ]
    return "\n".join(f"{name:<11}{count:>10,}  {note}".rstrip() for name, count, note in rows)


@click.command()
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@db_option
def backup(out: Path, db: str) -> None:
    """Copy a SQLite database to the new file OUT, also while it is in use."""
    from accentor_collect.workflows.backup import back_up

    back_up(db, out)
    click.echo(f"Copied {db} to {out}.")
    next_step(f"status --db {shlex.quote(str(out))}")


COMMANDS = [serve, status, backup]
