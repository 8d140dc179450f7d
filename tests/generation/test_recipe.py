import pytest

from accentor_collect.errors import InputError
from accentor_collect.recipe import Recipe, load_recipe

CHANGE = '# Café\nextends = "default"\n\n[selection]\ntop_k = 4\n'


def test_the_default_recipe_spells_out_the_defaults():
    default = load_recipe("default")
    assert default == Recipe(generators=default.generators)


def test_the_paper_recipe_is_gpt2_and_blenderbot():
    assert [(g.type, g.model) for g in load_recipe("paper").generators] == [
        ("causal", "openai-community/gpt2"),
        ("blenderbot", "facebook/blenderbot_small-90M"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_recipe_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "my recipe.toml"
    path.write_text(CHANGE, encoding=encoding, newline=newline)
    assert load_recipe(path) == load_recipe().with_top_k(4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[selection]\ntopk = 4", "selection: unknown key 'topk'. Did you mean 'top_k'?"),
        ("[filters.clasifier]\nweight = 1", "Did you mean 'classifier'?"),
        ("[selection]\ntop_k = 0", "selection.top_k: Input should be greater than or equal to 1"),
        ('[selection]\ntop_k = "4"', "selection.top_k: Input should be a valid integer"),
        ("[filters.frequency]\nweight = nan", "filters.frequency.weight"),
        ("[filters.rules]\nweight = nan", "filters.rules.weight"),
        ("[selection", "not valid TOML"),
        ("generators = []", "generators: List should have at least 1 item"),
    ],
)
def test_a_faulty_recipe_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "r.toml").write_text('extends = "default"\n' + text)
    with pytest.raises(InputError) as refusal:
        load_recipe(tmp_path / "r.toml")
    assert message in str(refusal.value)


def test_unknown_names_and_loops_are_refused(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'paper'"):
        load_recipe("papr")
    (tmp_path / "r.toml").write_text('extends = "r.toml"')
    with pytest.raises(InputError, match="extends itself"):
        load_recipe(tmp_path / "r.toml")


def test_a_model_beside_the_recipe_is_found_from_anywhere(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "r.toml").write_text('extends = "default"\nfilters.classifier.model = "mine"')
    assert load_recipe(tmp_path / "r.toml").filters.classifier.model == str(tmp_path / "mine")
