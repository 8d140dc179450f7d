"""Chit-chat from a causal language model: GPT-2, any other from the hub, or a tuned adapter."""

from collections.abc import Sequence

from accentor_collect.domain import Dialogue
from accentor_collect.generators.base import Place, Proposal, SamplingOptions, whole_sentences
from accentor_collect.generators.prompts import TUNED_MARK, transcript_prompt, tuned_prompt
from accentor_collect.ml.causal import CausalModel
from accentor_collect.ml.sampling import Sampling, sample
from accentor_collect.ml.tree import Segment


class CausalGenerator:
    class Options(SamplingOptions):
        model: str = "openai-community/gpt2"

    def __init__(self, options: Options) -> None:
        self.model = CausalModel(options.model, options.precision)
        self.revision = self.model.revision
        self.samples = options.samples
        self.sampling = Sampling(
            min(options.max_new_tokens, self.model.max_positions // 4),
            options.temperature,
            options.top_k,
            options.top_p,
        )
        tuned = self.model.adapter and (self.model.adapter / TUNED_MARK).exists()
        self._prompt = tuned_prompt if tuned else transcript_prompt
        tokenizer = self.model.tokenizer
        pieces = tokenizer.batch_decode([[token] for token in range(self.model.vocabulary_size)])
        self.stop_tokens = {token for token, piece in enumerate(pieces) if "\n" in piece}
        self.stop_tokens |= {tokenizer.eos_token_id} - {None}

    def prompts(self, dialogue: Dialogue, places: Sequence[Place]) -> list[list[Segment]]:
        return [
            self._prompt(self.model, dialogue.up_to(turn), position) for turn, position in places
        ]

    def propose(self, dialogue: Dialogue, places: Sequence[Place], seed: int) -> list[Proposal]:
        prompts = self.prompts(dialogue, places)
        drawn = sample(self.model, prompts, self.samples, self.sampling, self.stop_tokens, seed)
        proposals = []
        for place, samples in zip(places, drawn, strict=True):
            for tokens, finished in samples:
                text = self.model.tokenizer.decode(tokens, skip_special_tokens=True).split("\n")[0]
                proposals.append(Proposal(*place, text if finished else whole_sentences(text)))
        return proposals
