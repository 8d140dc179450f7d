"""Both BlenderBot families, on their real architectures and tokenizers at toy size."""

import json

import pytest
import transformers

from accentor_collect.domain import Dialogue, Turn
from accentor_collect.errors import ModelError
from accentor_collect.generators.base import Place
from accentor_collect.generators.blenderbot import BlenderBotGenerator
from tests.generation import tiny

REPLY = "That's lovely."
SHORT = Dialogue("c", "", "d", (Turn(0, "user", "Hi."), Turn(1, "assistant", "Yes?")))


@pytest.fixture(scope="module", params=["blenderbot", "blenderbot-small"])
def checkpoint(request, tmp_path_factory):
    return tiny.blenderbot(tmp_path_factory.mktemp("bot") / request.param, request.param, REPLY)


def shown(checkpoint, dialogue, place):
    generator = BlenderBotGenerator(BlenderBotGenerator.Options(model=checkpoint))
    tokens = generator.history_tokens(dialogue, place)
    return tokens, transformers.AutoTokenizer.from_pretrained(checkpoint).decode(tokens)


def test_each_family_gets_its_own_turn_separator(checkpoint):
    small = checkpoint.endswith("small")
    assert shown(checkpoint, SHORT, Place(1, "end"))[1].replace(" ", "" if small else " ") == (
        "hi.__newln__yes?" if small else " Hi.   Yes?</s>"
    )
    assert "es" not in shown(checkpoint, SHORT, Place(1, "beginning"))[1]


def test_a_history_past_the_position_limit_is_cut_from_the_left(checkpoint):
    turns = (Turn(0, "user", "First words. " + "more " * 200), Turn(1, "assistant", "Last."))
    tokens, text = shown(checkpoint, Dialogue("c", "", "d", turns), Place(1, "end"))
    assert len(tokens) == 32
    assert "last" in text.lower()
    assert "first" not in text.lower()


def test_the_paper_pipeline_runs_and_repairs_its_text(
    cli, recipe, chats, stored, models, checkpoint
):
    generators = "".join(
        f'[[generators]]\ntype = "{kind}"\nmodel = {json.dumps(model)}\nsamples = 2\n'
        for kind, model in (("causal", models.gpt2), ("blenderbot", checkpoint))
    )
    pipeline = recipe(extends="paper", generators=generators)
    cli("generate", chats, "--pipeline", pipeline, "--limit", 2)
    rows = stored()
    assert {row.generator for row in rows} == {"causal", "blenderbot"}
    assert {row.position for row in rows if row.text == REPLY} == {"beginning", "end"}
    assert {row.dialogue_id for row in rows if row.text == REPLY and row.rank} == {"d0", "d1"}


def test_another_architecture_is_refused(models):
    with pytest.raises(ModelError, match="gpt2"):
        BlenderBotGenerator(BlenderBotGenerator.Options(model=models.gpt2))
