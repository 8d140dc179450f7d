"""Template helpers, and pages that stand alone outside the app."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from accentor_collect.domain import JUSTIFICATIONS
from accentor_collect.stats.aggregation import LABEL_OF

_HERE = Path(__file__).parent
_UNPRINTABLE = re.compile("[\x00\ud800-\udfff]")


def configure(environment: Environment) -> None:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.finalize = _printable
    environment.filters.update(figure=_figure, of=_counted, duration=_duration)
    environment.globals.update(JUSTIFICATIONS=JUSTIFICATIONS, LABEL_OF=LABEL_OF)


def standalone(template: str, **values: Any) -> str:
    """A page with its styles inside it."""
    environment = Environment(loader=FileSystemLoader(_HERE / "templates"), autoescape=True)
    configure(environment)
    sheets = (_HERE / "static" / name for name in ("base.css", "admin.css"))
    styles = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    return environment.get_template(template).render(styles=styles, **values)


def _printable(value: object) -> object:
    """Half an emoji cannot be encoded, so it and NUL are shown as the replacement character."""
    if isinstance(value, str) and _UNPRINTABLE.search(value):
        return type(value)(_UNPRINTABLE.sub("\ufffd", value))
    return value


def _figure(value: float | None, style: str = ",") -> str:
    return "–" if value is None else format(value, style)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    minutes = max(round(seconds / 60), 1)
    if minutes < 120:
        return f"{minutes} min"
    return f"{minutes / 60:.0f} hours" if minutes < 72 * 60 else f"{minutes / (24 * 60):,.0f} days"
