"""Chit-chat from BlenderBot, in both of its families."""

from collections.abc import Sequence
from functools import partial

import torch
from transformers import AutoModelForSeq2SeqLM

from accentor_collect.domain import Dialogue
from accentor_collect.errors import ModelError
from accentor_collect.generators.base import Place, Proposal, SamplingOptions, whole_sentences
from accentor_collect.ml.loading import cast_frozen, load
from accentor_collect.ml.sampling import Sampling, generate_plainly
from accentor_collect.text import repair

_FAMILIES = ("blenderbot", "blenderbot-small")
_NEWLINE = "__newln__"  # between the turns of the 90M model; the larger ones use spaces
_ROWS = 64


class BlenderBotGenerator:
    """A `beginning` is its reply to the user; an `end` is what it says after the response."""

    class Options(SamplingOptions):
        model: str = "facebook/blenderbot_small-90M"

    def __init__(self, options: Options) -> None:
        loaded = load(options.model, AutoModelForSeq2SeqLM)
        self._model, self._tokenizer = loaded.model, loaded.tokenizer
        self._family = self._model.config.model_type
        if self._family not in _FAMILIES:
            raise ModelError(f"{options.model!r} is a {self._family} model, not a BlenderBot.")
        cast_frozen(self._model, options.precision)
        self.revision, self._samples = loaded.revision, options.samples
        self._positions: int = self._model.config.max_position_embeddings
        self._sampling = Sampling(
            min(options.max_new_tokens, self._positions - 1),
            options.temperature,
            options.top_k,
            options.top_p,
        )

    def history_tokens(self, dialogue: Dialogue, place: Place) -> list[int]:
        """The encoder's input, cut from the left to fit the model's positions."""
        turns = dialogue.up_to(place.turn)[: None if place.position == "end" else -1]
        texts = [repair(turn.text) for turn in turns] or ["Hello."]
        encode = partial(self._tokenizer.encode, add_special_tokens=False)
        if self._family == "blenderbot":
            tokens = [*encode("   ".join(texts)), self._tokenizer.eos_token_id]
        else:
            newline = self._tokenizer.convert_tokens_to_ids(_NEWLINE)
            tokens = [token for text in texts for token in (newline, *encode(text))][1:]
        return tokens[-self._positions :]

    @torch.inference_mode()
    def propose(self, dialogue: Dialogue, places: Sequence[Place], seed: int) -> list[Proposal]:
        proposals, size = [], max(1, _ROWS // self._samples)
        stop = {self._tokenizer.eos_token_id}
        for start in range(0, len(places), size):
            batch = places[start : start + size]
            rows = [self.history_tokens(dialogue, place) for place in batch]
            drawn = generate_plainly(
                self._model, rows, self._samples, self._sampling, stop, seed + start
            )
            for place, samples in zip(batch, drawn, strict=True):
                for tokens, finished in samples:
                    text = self._tokenizer.decode(tokens, skip_special_tokens=True)
                    text = text.split(_NEWLINE)[0]
                    proposals.append(Proposal(*place, text if finished else whole_sentences(text)))
        return proposals
