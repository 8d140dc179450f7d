"""The Arranger: an encoder that puts chit-chat before a response, after it, or nowhere."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from accentor_collect.domain import POSITIONS, Addition, Dialogue, Exchange
from accentor_collect.ml.encoder import Encoder
from accentor_collect.ml.training import Schedule, fit, forward_tokens
from accentor_collect.ml.tree import token_batches
from accentor_collect.systems.records import Line, Reply, TaskDialogue

_LEAVE_OUT = len(POSITIONS)  # the class after the two positions


class Arranger:
    def __init__(self, name: str, rank: int | None = None) -> None:
        self.encoder = Encoder(name, tuning_rank=rank, outputs=_LEAVE_OUT + 1)

    def arrange(
        self, dialogue: Dialogue, replies: Sequence[Reply], lines: Sequence[Line]
    ) -> list[Reply]:
        """Each reply takes its likeliest line, if adding that is likelier than not."""
        if not lines:
            return list(replies)
        exchanges, texts = dialogue.exchanges(), {reply.turn: reply.text for reply in replies}
        cases = [_case(Exchange(exchanges[n].history, texts[n]), text) for n, _, text in lines]
        chances = self.encoder.logits(cases).softmax(dim=1)
        best = {}
        for index in chances[:, _LEAVE_OUT].argsort(descending=True, stable=True).tolist():
            if chances[index, _LEAVE_OUT] < 0.5:
                position = POSITIONS[int(chances[index, :_LEAVE_OUT].argmax())]
                best[lines[index].turn] = position, lines[index].text
        return [r.with_chitchat(*best[r.turn]) if r.turn in best else r for r in replies]

    def learn(
        self,
        training: Sequence[TaskDialogue],
        held_out: Sequence[TaskDialogue],
        schedule: Schedule,
        checkpoint: Path,
        fingerprint: str,
    ) -> None:
        def held_out_loss() -> float:
            count = sum(len(turn.candidates) for item in held_out for turn in item.turns)
            return sum(map(float, self._losses(held_out, random.Random(0)))) / count

        fit(self.encoder, training, self._losses, held_out_loss, schedule, checkpoint, fingerprint)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    def _losses(self, batch: Sequence[TaskDialogue], _rng: random.Random) -> Iterator[torch.Tensor]:
        trees = []
        for dialogue, turns in batch:
            exchanges = dialogue.exchanges()
            candidates = [candidate for turn in turns for candidate in turn.candidates]
            classes = (
                POSITIONS.index(each.position) if each.label == "good" else _LEAVE_OUT
                for each in candidates
            )
            for planted in self.encoder.plant(
                [_case(exchanges[c.turn], c.text) for c in candidates]
            ):
                trees.append((planted, [next(classes) for _ in planted[1]]))
        device = self.encoder.body.device
        for group in token_batches(trees, lambda tree: len(tree[0][0]), forward_tokens(device)):
            logits = torch.cat(self.encoder([planted for planted, _ in group]))
            wanted = torch.tensor([each for _, own in group for each in own], device=device)
            yield torch.nn.functional.cross_entropy(logits, wanted, reduction="sum")


def _case(exchange: Exchange, text: str) -> Addition:
    """The position is the Arranger's to choose, so it is shown the same one every time."""
    return Addition(exchange, "end", text)
