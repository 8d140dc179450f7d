"""The data card's page: one HTML file with inline styles and plots, and no scripts."""

import json
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_card(figures: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["show"] = lambda value, spec=",": (
        "–" if value is None else format(value, spec)
    )
    environment.filters["pretty"] = lambda value: json.dumps(value, indent=2, ensure_ascii=False)
    return environment.get_template("card.html").render(figures)
