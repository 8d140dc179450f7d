"""The docs agree with the product, and their examples run as written."""

import json
import re
import shlex
from pathlib import Path

import pytest

from accentor_collect.cli.main import main
from accentor_collect.filters.rules import RULES
from accentor_collect.recipe import load_recipe
from tests.project.reference import PAGE, ROOT, reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    split = [shlex.split(line, comments=True) for line in lines if "accentor-collect" in line]
    return [words[1:] for words in split if words[:1] == ["accentor-collect"]]


def test_the_command_reference_matches_help():
    assert PAGE.read_text() == reference(), "run: python -m tests.project.reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_options_exist(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()
    for words in commands(page):
        command = main
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= known


def test_the_recipes_page_names_every_rule_and_its_examples_load(tmp_path):
    page = ROOT / "docs" / "recipes.md"
    assert [name for name in RULES if f"`{name}`" not in page.read_text()] == []
    for example in blocks(page, "toml"):
        (tmp_path / "recipe.toml").write_text(example)
        assert load_recipe(tmp_path / "recipe.toml") != load_recipe()


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [table] = blocks(ROOT / "docs" / "tutorial.md", "csv")
    Path("logs.csv").write_text(table)
    names = {}
    for example in blocks(ROOT / "docs" / "python.md", "python"):
        exec(example, names)
    assert "Which evening suits you?" in names["reply"]
    rows = list(map(json.loads, Path("rows.jsonl").read_text().splitlines()))
    assert len(rows) == names["tally"].selected > 0
