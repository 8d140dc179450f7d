"""Decoding the causal systems, a field at a time, for many turns together."""

from collections.abc import Sequence
from dataclasses import replace

from accentor_collect.domain import Dialogue
from accentor_collect.ml.causal import CausalModel
from accentor_collect.ml.sampling import Sampling, sample
from accentor_collect.ml.tree import Segment
from accentor_collect.systems import sequences as seq
from accentor_collect.systems.records import Line, Reply
from accentor_collect.systems.venues import Venues

Question = tuple[Dialogue, int]  # and the number of the turn to write

_SOLOIST_NUCLEUS = 0.5
_NUCLEUS_SHORTLIST = 200


class Decoder:
    def __init__(self, folder: str, venues: Venues | None) -> None:
        self.model, self.venues = CausalModel(folder), venues
        self.writer = seq.Writer(self.model)
        self._stop = {*self.writer.line_break, self.model.tokenizer.eos_token_id} - {None}

    def simpletod(self, questions: Sequence[Question]) -> list[Reply]:
        paths, replies = self._believe(questions)
        return self._answer(paths, replies, seq.ACTIONS, seq.RESPONSE)

    def soloist(self, questions: Sequence[Question], seed: int) -> list[Reply]:
        paths, replies = self._believe(questions)
        responses = self._write(paths, seq.RESPONSE, seed)
        return [replace(r, response=text) for r, text in zip(replies, responses, strict=True)]

    def rewriter(
        self, questions: Sequence[Question], drafts: Sequence[Reply], lines: Sequence[Line | None]
    ) -> list[Reply]:
        paths = [
            self.writer.context(*question)
            + self.writer.fields(
                [
                    *seq.belief_fields(draft, self.venues),
                    *seq.answer_fields(draft),
                    (seq.SUGGESTION, seq.write_suggestion(line)),
                ]
            )
            for question, draft, line in zip(questions, drafts, lines, strict=True)
        ]
        return self._answer(paths, drafts, seq.FINAL_ACTIONS, seq.FINAL_RESPONSE)

    def _believe(self, questions: Sequence[Question]) -> tuple[list[list[Segment]], list[Reply]]:
        """The database is asked about the belief that the model has just written."""
        paths = [self.writer.context(*question) for question in questions]
        replies = []
        beliefs = self._write(paths, seq.BELIEF)
        for path, (_, number), belief in zip(paths, questions, beliefs, strict=True):
            replies.append(Reply(number, *seq.read_belief(belief)))
            path += self.writer.fields(seq.looked_up(replies[-1].state, self.venues))
        return paths, replies

    def _answer(
        self, paths: list[list[Segment]], replies: Sequence[Reply], *fields: seq.Field
    ) -> list[Reply]:
        actions, responses = (self._write(paths, field) for field in fields)
        return [
            replace(reply, actions=seq.read_actions(acts), response=response)
            for reply, acts, response in zip(replies, actions, responses, strict=True)
        ]

    def _write(
        self, paths: list[list[Segment]], field: seq.Field, seed: int | None = None
    ) -> list[str]:
        """Add a field to each path, and return its text: greedy, or sampled if given a seed."""
        room = self.writer.room(field)
        sampling = (
            Sampling(room, top_k=1)
            if seed is None
            else Sampling(room, top_k=_NUCLEUS_SHORTLIST, top_p=_SOLOIST_NUCLEUS)
        )
        prompts = [[*path, self.model.tokens(field.marker)] for path in paths]
        drawn = sample(self.model, prompts, 1, sampling, self._stop, seed or 0)
        texts = [self.writer.text(samples[0].tokens) for samples in drawn]
        for path, text in zip(paths, texts, strict=True):
            path += self.writer.fields([(field, text)])
        return texts
