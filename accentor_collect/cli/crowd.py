"""`crowd`: links, payment lists and aggregation."""

import shlex
from pathlib import Path

import click

from accentor_collect.cli.common import db_option, next_step
from accentor_collect.workflows.crowd.terms import (
    PROLIFIC_GOLD_RATE,
    PROLIFIC_TASKS,
    USUAL_CONSENT,
    Terms,
)

_CODES = {"complete": "Completion", "screened_out": "Screen-out", "no_work": "No-work"}


@click.group()
def crowd() -> None:
    """Manage invite links, Prolific studies and final labels."""


def _matching(pattern: str, example: str) -> "click.types.FuncParamType[str, str]":
    def text(value: str) -> str:
        import re

        if not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"{value!r} should look like {example}.")
        return value

    return click.types.FuncParamType(text)


_code = _matching(r"[A-Za-z0-9]{4,32}", "C1A2B3C4")


@crowd.command()
@click.argument("name")
@click.option(
    "--prolific",
    is_flag=True,
    help=f"A Prolific study: consent, screening, gold and {PROLIFIC_TASKS} tasks for each person.",
)
@click.option("--study", metavar="NAME", help="A `compare` study, in place of labelling.")
@click.option("--tasks", type=click.IntRange(1), metavar="N", help="Tasks for each person.")
@click.option(
    "--pay",
    type=_matching(r"\d{1,4}(\.\d{1,6})?", "0.20"),
    default="0",
    metavar="AMOUNT",
    help="For each task, in the study's currency.",
)
@click.option("--consent", type=click.Path(path_type=Path), help="A text file to agree to.")
@click.option("--screening/--no-screening", default=None, help="Practice and a qualification.")
@click.option(
    "--gold-rate",
    type=click.FloatRange(0, 0.5),
    help=f"Share of answers that are hidden checks.  [with --prolific: {PROLIFIC_GOLD_RATE}]",
)
@click.option("--completion-code", "complete", type=_code, help="[default: generated]")
@click.option("--screen-out-code", "screened_out", type=_code, help="[default: generated]")
@click.option("--no-work-code", "no_work", type=_code, help="[default: generated]")
@db_option
def link(
    name: str,
    prolific: bool,
    study: str | None,
    tasks: int | None,
    pay: str,
    consent: Path | None,
    screening: bool | None,
    gold_rate: float | None,
    db: str,
    **codes: str | None,
) -> None:
    """Make an invite link or a Prolific link called NAME. It works at once."""
    from accentor_collect.formats.files import read_text
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.crowd import payments, setup

    if prolific and not float(pay):
        raise click.UsageError("--prolific needs --pay, so that partial work can be paid for.")
    if any(codes.values()) and not prolific:
        raise click.UsageError("Codes belong to a Prolific link: add --prolific.")
    consent = consent or (USUAL_CONSENT if prolific else None)
    wording = read_text(consent).strip() if consent else None
    if wording == "":
        raise click.UsageError(f"{consent} is empty. Write the text that people must agree to.")
    terms = Terms(
        prolific=prolific,
        consent=wording,
        screening=(prolific or bool(study)) if screening is None else screening,
        gold_rate=PROLIFIC_GOLD_RATE * prolific if gold_rate is None else gold_rate,
        quota=tasks or (PROLIFIC_TASKS if prolific and not study else None),
        pay=pay,
        codes={stage: code for stage, code in codes.items() if code},
    )
    with Database(db, create=False) as database:
        made = setup.create_link(database, name, terms, study or setup.LABELLING)
        site = setup.site(database)
    click.echo(f"Link: {site.url(made)}")
    if prolific:
        quota = made.terms["quota"]
        click.echo(f"Reward to set on Prolific: {payments.earnings(pay, quota)}, for {quota} tasks")
        for stage, title in _CODES.items():
            click.echo(f"{title} code: {made.terms['codes'][stage]}")
        if not site.address.startswith("https:"):
            click.echo("For Prolific, take the link that `serve --public-url` prints.", err=True)
    adaptive = "" if study else " --adaptive"
    next_step(f"serve{adaptive} --public-url URL" if prolific else "serve", db)


@crowd.command()
@db_option
def links(db: str) -> None:
    """List the links, and the admin link."""
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.crowd import setup

    with Database(db, create=False) as database:
        site = setup.site(database)
    for each in site.links:
        click.echo(f"{each.name}: {'revoked' if each.revoked else site.url(each)}")
    click.echo(f"Admin link: {site.admin_url}")
    next_step("serve", db)


@crowd.command()
@click.argument("name", required=False)
@click.option("--admin", is_flag=True, help="Replace the admin link, and sign every admin out.")
@db_option
def revoke(name: str | None, admin: bool, db: str) -> None:
    """Close the link NAME. The answers given through it stay."""
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.crowd import setup

    if not (name or admin):
        raise click.UsageError("Name a link, or give --admin.")
    with Database(db, create=False) as database:
        if name:
            setup.revoke_link(database, name)
            click.echo(f"Revoked {name}.")
        if admin:
            setup.key(database, "admin", renew=True)
            click.echo(f"Admin link: {setup.site(database).admin_url}")
    next_step("crowd links", db)


@crowd.command()
@click.argument("name")
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@db_option
def payments(name: str, out: Path, db: str) -> None:
    """Write approve.txt and bonus.csv for the Prolific link NAME into the folder OUT."""
    from accentor_collect.progress import say
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.crowd import payments as owed

    with Database(db, create=False) as database:
        due = owed.payments(database, name)
    due.write(out)
    click.echo(f"{out / 'approve.txt'}: {len(due.approved)} to approve")
    click.echo(
        f"{out / 'bonus.csv'}: {len(due.bonuses)} to pay, {sum(due.bonuses.values())} in all"
    )
    if due.still_working:
        say(f"{due.still_working} still working, and on neither list yet.")
    say("Each export lists all that is owed since the start: pay a bonus file only once.")
    next_step(f"crowd revoke {shlex.quote(name)}", db)


@crowd.command()
@click.option(
    "--method",
    type=click.Choice(["majority", "dawid-skene"]),
    default="majority",
    show_default=True,
)
@click.option("--unfinished", is_flag=True, help="Also decide those that still wait for opinions.")
@db_option
def aggregate(method: str, unfinished: bool, db: str) -> None:
    """Decide the crowd's final labels again. Imported and adjudicated labels stay."""
    from accentor_collect.store.database import Database
    from accentor_collect.workflows.crowd import settling

    with Database(db, create=False) as database:
        result = settling.aggregate(database, method, unfinished=unfinished)
    click.echo(
        "{labelled:,} labelled, {changed:,} of them new or changed; {open:,} open".format(**result)
    )
    next_step("export OUT", db)


COMMANDS = [crowd]
