"""A trained system of any kind, from the dialogue so far to a readable reply."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from accentor_collect.domain import Dialogue, derive_seed
from accentor_collect.stats.multiwoz_metrics import domains_in_focus
from accentor_collect.systems.arranger import Arranger
from accentor_collect.systems.decoding import Decoder
from accentor_collect.systems.folder import BASE, read_manifest
from accentor_collect.systems.records import (
    BUILT_ON_SIMPLETOD,
    Facts,
    Line,
    Reply,
    State,
    Suggest,
    TaskTurn,
    fill,
)
from accentor_collect.systems.venues import Venues


class Request(NamedTuple):
    """The turns to answer. Of their annotations only `facts` is read, to fill in slots."""

    dialogue: Dialogue
    turns: Sequence[TaskTurn]
    earlier: Sequence[State] = ()  # the beliefs on the turns before these


class Assistant:
    def __init__(
        self, folder: Path, load_chitchat: Callable[[str], Suggest], venues: Venues | None = None
    ) -> None:
        self.manifest = read_manifest(folder)
        self.kind = self.manifest.kind
        self.venues = venues or Venues(self.manifest.database)
        searched = self.venues if self.manifest.reads_database else None
        is_built_on = self.kind in BUILT_ON_SIMPLETOD
        self._task = Decoder(str(folder / BASE if is_built_on else folder), searched)
        if is_built_on:
            self._suggest = load_chitchat(self.manifest.chitchat_model or "")
        if self.kind == "arranger":
            self._arranger = Arranger(str(folder))
        if self.kind == "rewriter":
            self._rewriter = Decoder(str(folder), searched)

    def respond(self, requests: Sequence[Request], seed: int) -> list[list[Reply]]:
        questions = [(each.dialogue, turn.gold.turn) for each in requests for turn in each.turns]
        if self.kind == "soloist":
            written = self._task.soloist(questions, derive_seed(seed, questions))
        else:
            written = self._task.simpletod(questions)
        drafts = self._readable(requests, written)
        if self.kind not in BUILT_ON_SIMPLETOD:
            return drafts
        dialogues = [request.dialogue for request in requests]
        suggested = [self._lines(*pair, seed) for pair in zip(dialogues, drafts, strict=True)]
        if self.kind == "arranger":
            return list(map(self._arranger.arrange, dialogues, drafts, suggested))
        chosen = [
            random.Random(dialogue.seed(seed) + reply.turn).choice(
                [line for line in lines if line.turn == reply.turn] or [None]
            )
            for dialogue, replies, lines in zip(dialogues, drafts, suggested, strict=True)
            for reply in replies
        ]
        return self._readable(requests, self._rewriter.rewriter(questions, written, chosen))

    def _lines(self, dialogue: Dialogue, replies: Sequence[Reply], seed: int) -> list[Line]:
        """The chit-chat model sees this system's responses in place of the original ones."""
        texts = {reply.turn: reply.text for reply in replies}
        turns = tuple(
            turn._replace(text=texts.get(turn.number, turn.text)) for turn in dialogue.turns
        )
        own_seed = derive_seed(dialogue.seed(seed), list(texts))
        return self._suggest(replace(dialogue, turns=turns), list(texts), own_seed) if texts else []

    def _readable(self, requests: Sequence[Request], written: Iterable[Reply]) -> list[list[Reply]]:
        replies = iter(written)
        return [self._filled(each, [next(replies) for _ in each.turns]) for each in requests]

    def _filled(self, request: Request, replies: Sequence[Reply]) -> list[Reply]:
        """Values come from the database, else from the recorded dialogue or the belief.

        A corpus that records its service calls is its own database.
        """
        states = [*request.earlier, *(reply.state for reply in replies)]
        estimates = list(domains_in_focus(states))[len(request.earlier) :]
        is_recorded = not self.manifest.reads_database and any(t.facts for t in request.turns)
        known: Facts = {}
        filled = []
        for reply, turn, estimate in zip(replies, request.turns, estimates, strict=True):
            acted_on = [act.domain for act in reply.actions if act.domain in reply.state]
            domains = list(dict.fromkeys(acted_on)) or estimate or list(reply.state)[:1]
            wishes = reply.state.get(domains[0], {}) if domains else {}
            believed = {slot: [value] for slot, value in wishes.items() if value != "dontcare"}
            found = self.venues.facts(domains[0], wishes) if domains else {}
            known |= turn.facts
            facts = (found | known if is_recorded else known) | believed | turn.facts
            text = fill(reply.response, facts if is_recorded else facts | found)
            filled.append(replace(reply, text=text, active_domains=domains))
        return filled
