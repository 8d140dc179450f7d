"""How a dialogue is shown to a causal model. Prompts are paths, so they share their history."""

from collections.abc import Sequence

from accentor_collect.domain import Position, Turn
from accentor_collect.ml.causal import CausalModel
from accentor_collect.ml.tree import Segment, recent
from accentor_collect.text import repair

TUNED_MARK = "chitchat.json"  # in an adapter's folder: it was trained on `tuned_prompt`

_HISTORY_TOKENS = 384
_UTTERANCE_TOKENS = 96
_TAGS = {"user": "User:", "assistant": "Assistant:"}
_MARKERS = {"beginning": "Before:", "end": "After:"}


def tuned_prompt(model: CausalModel, turns: Sequence[Turn], position: Position) -> list[Segment]:
    """What the user has said so far, the response (the last of `turns`), and the position.

    The user's turns name the topic, at under half the tokens of the whole history.
    """
    *history, response = turns
    said = [_line(model, "", turn.text) for turn in history if turn.speaker == "user"]
    return [
        model.start,
        *_window(model, said),
        _line(model, _TAGS["assistant"] + " ", response.text),
        model.tokens(_MARKERS[position]),
    ]


def transcript_prompt(
    model: CausalModel, turns: Sequence[Turn], position: Position
) -> list[Segment]:
    """A transcript that breaks off where the chit-chat would stand, for an untuned model."""
    *history, response = turns
    said = [_line(model, _TAGS[turn.speaker] + " ", turn.text) for turn in history]
    prompt = [model.start, *_window(model, said), model.tokens(_TAGS["assistant"])]
    if position == "end":
        prompt.append(_clip(model, " " + repair(response.text)))
    return prompt


def _line(model: CausalModel, tag: str, text: str) -> Segment:
    return _clip(model, tag + repair(text)) + model.tokens("\n")


def _clip(model: CausalModel, text: str) -> Segment:
    return model.tokens(text)[: min(_UTTERANCE_TOKENS, model.max_positions // 5)]


def _window(model: CausalModel, lines: Sequence[Segment]) -> Sequence[Segment]:
    return recent(lines, min(_HISTORY_TOKENS, model.max_positions * 2 // 5))
