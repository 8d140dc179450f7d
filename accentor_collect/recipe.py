"""Recipes: TOML files that name the generators and weigh the filters."""

import importlib
import math
import tomllib
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from accentor_collect.domain import Precision
from accentor_collect.errors import InputError, suggest
from accentor_collect.formats.files import read_text
from accentor_collect.resources import bundled


class Options(BaseModel):
    """A table of a recipe. An unknown key is refused, with the nearest valid one."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, ser_json_inf_nan="strings"
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if isinstance(table, dict) and cls.model_config["extra"] == "forbid":
            for key in table:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}. {suggest(key, list(cls.model_fields))}")
        return table


class Plugin(Options):
    """A built-in or a `module:Class`. The class's own `Options` check the other keys."""

    model_config = ConfigDict(extra="allow")

    type: str
    name: str | None = None


class CustomFilter(Plugin):
    weight: float = 1.0


class Rules(Options):
    weight: float = Field(math.inf, ge=0, allow_inf_nan=True)
    skip: list[str] = []


class Classifier(Options):
    weight: float = Field(1.0, ge=0)
    model: str = "shipped:ranker"
    precision: Precision = "auto"
    min_p_good: float = Field(0.3, ge=0, le=1)


class Frequency(Options):
    weight: float = Field(0.17, ge=0)
    horizon: int = Field(200, ge=1)


class CandidateSimilarity(Options):
    weight: float = Field(0.15, ge=0)
    duplicate_above: float = Field(0.85, ge=0, le=1)


class ResponseSimilarity(Options):
    weight: float = Field(0.1, ge=0)


class Filters(Options):
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    rules: Rules = Rules()
    classifier: Classifier = Classifier()
    frequency: Frequency = Frequency()
    candidate_similarity: CandidateSimilarity = CandidateSimilarity()
    response_similarity: ResponseSimilarity = ResponseSimilarity()
    custom: list[CustomFilter] = []


class Selection(Options):
    top_k: int = Field(10, ge=1)
    per_turn: int = Field(3, ge=1)
    scope: Literal["dialogue", "turn"] = "dialogue"
    crowding_penalty: float = Field(0.02, ge=0)
    goodbye_penalty: float = Field(0.04, ge=0)
    explore: float = Field(0.0, ge=0, le=1)


class TopUp(Options):
    rounds: int = Field(1, ge=0, le=20)
    good_above: float = Field(0.65, ge=0, le=1)


class Recipe(Options):
    generators: list[Plugin] = Field(min_length=1)
    filters: Filters = Filters()
    selection: Selection = Selection()
    top_up: TopUp = TopUp()

    def changed(self, **tables: Any) -> "Recipe":
        """A copy with the given keys replaced, as by a file that extends this recipe."""
        return check(Recipe, _merge(self.model_dump(), tables), "Recipe")

    def with_top_k(self, top_k: int | None) -> "Recipe":
        return self.changed(selection={"top_k": top_k}) if top_k else self


Checked = TypeVar("Checked", bound=BaseModel)


def load_recipe(name: str | Path = "default") -> Recipe:
    """A bundled recipe by name, or a TOML file."""
    return check(Recipe, _read(str(name), Path(), ()), f"Recipe {name}")


def check(options: type[Checked], table: dict[str, Any], where: str) -> Checked:
    try:
        return options.model_validate(table)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{where}: {place + ': ' if place else ''}{message}") from error


def plugin_class(plugin: Plugin, built_in: dict[str, str]) -> tuple[Any, Any]:
    """The class that a table names, and its checked options."""
    module, _, name = built_in.get(plugin.type, plugin.type).partition(":")
    if not (module and name):
        hint = suggest(plugin.type, [*built_in, "module:Class"])
        raise InputError(f"Recipe: unknown type {plugin.type!r}. {hint}")
    try:
        found = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"Recipe: cannot load {plugin.type}: {error}. Install it, or set PYTHONPATH."
        ) from error
    options = getattr(found, "Options", Options)
    return found, check(options, plugin.model_extra or {}, f"Recipe, {plugin.name or plugin.type}")


def _read(name: str, folder: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    built_in = {path.stem: path for path in sorted(bundled("pipelines").glob("*.toml"))}
    path = built_in.get(name, folder / name).resolve()
    if not path.is_file():
        raise InputError(f"There is no recipe or file {name!r}. {suggest(name, list(built_in))}")
    if path in extended_by:
        raise InputError(f"Recipe {name} extends itself.")
    try:
        table = _anchor_models(tomllib.loads(read_text(path)), path.parent)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"Recipe {name} is not valid TOML: {error}") from error
    if "extends" not in table:
        return table
    return _merge(_read(str(table.pop("extends")), path.parent, (*extended_by, path)), table)


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merge(base.get(key), value) for key, value in changes.items()}


def _anchor_models(value: Any, folder: Path, key: str = "") -> Any:
    """A model that is a folder beside the recipe is found from any working directory."""
    if isinstance(value, dict):
        return {name: _anchor_models(item, folder, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_anchor_models(item, folder) for item in value]
    if key in ("model", "embedder") and isinstance(value, str) and value:
        local = folder / Path(value).expanduser()
        return str(local.resolve()) if local.is_dir() else value
    return value
