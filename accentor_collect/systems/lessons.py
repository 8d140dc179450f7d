"""Training the four causal systems: one model and one loop, with a sequence format for each."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from accentor_collect.errors import ModelError
from accentor_collect.ml.causal import CausalModel, Lesson
from accentor_collect.ml.encoder import HEAD_WEIGHTS
from accentor_collect.ml.loading import loading, save_adapter
from accentor_collect.ml.training import Schedule, fit
from accentor_collect.ml.tree import Segment
from accentor_collect.progress import say
from accentor_collect.systems import sequences as seq
from accentor_collect.systems.records import Kind, Line, Reply, TaskDialogue, TaskTurn
from accentor_collect.systems.venues import Venues


class Learner(torch.nn.Module):
    def __init__(self, kind: Kind, start: str, rank: int, venues: Venues | None) -> None:
        super().__init__()
        self.kind, self.venues = kind, venues
        self.model = CausalModel(start, tuning_rank=rank)
        if not self.model.takes_trees:
            raise ModelError(f"{start} cannot be tuned here. Use a GPT-2 or Llama-type model.")
        self.network, self.writer = self.model.model, seq.Writer(self.model)
        self.head: torch.nn.Linear | None = None
        if kind == "soloist":
            width = self.network.get_output_embeddings().weight.shape[1]
            self.head = torch.nn.Linear(width, 1, device=self.model.device)
            if self.model.adapter and (self.model.adapter / HEAD_WEIGHTS).exists():
                with loading(start):
                    self.head.load_state_dict(load_file(self.model.adapter / HEAD_WEIGHTS))

    def learn(
        self,
        training: Sequence[TaskDialogue],
        held_out: Sequence[TaskDialogue],
        schedule: Schedule,
        checkpoint: Path,
        fingerprint: str,
    ) -> None:
        others = [turn.gold for item in training for turn in item.turns]
        verdicts: list[bool] = []

        def contrast(states: torch.Tensor, lessons: list[Lesson]) -> torch.Tensor:
            """SOLOIST's head. A swapped example is the one with no loss on its tokens."""
            assert self.head is not None
            normalised = torch.nn.functional.layer_norm(states.float(), states.shape[-1:])
            logits = self.head(normalised)[:, 0].float()
            is_true = logits.new_tensor([any(lesson.weights) for lesson in lessons])
            verdicts.extend(((logits > 0) == is_true).tolist())
            return torch.nn.functional.binary_cross_entropy_with_logits(
                logits, is_true, reduction="sum"
            )

        def losses(batch: Sequence[TaskDialogue], rng: random.Random) -> Iterator[torch.Tensor]:
            groups = [self.lessons(item, others, rng) for item in batch]
            return self.model.losses(groups, contrast if self.head else None)

        def held_out_loss() -> float:
            """For each turn."""
            verdicts.clear()
            total = sum(map(float, losses(held_out, random.Random(0))))
            if verdicts:
                say(f"True and swapped examples told apart: {sum(verdicts) / len(verdicts):.0%}")
            return total / sum(len(item.turns) for item in held_out)

        fit(self, training, losses, held_out_loss, schedule, checkpoint, fingerprint)

    def save(self, folder: Path) -> None:
        save_adapter(self.network, folder)
        if self.head:
            weights = {key: value.cpu() for key, value in self.head.state_dict().items()}
            save_file(weights, folder / HEAD_WEIGHTS)

    def lessons(
        self, item: TaskDialogue, others: Sequence[Reply], rng: random.Random
    ) -> list[Lesson]:
        """The loss is on what the system has to write, never on what it is given."""
        lessons = []
        for turn in item.turns:
            context, gold = self.writer.context(item.dialogue, turn.gold.turn), turn.gold
            belief = seq.belief_fields(gold, self.venues)
            if self.kind == "rewriter":
                draft = context + self.writer.fields(belief + seq.answer_fields(gold))
                lessons += [self._lesson(draft, fields) for fields in _rewrites(turn)]
            elif self.kind == "soloist":
                lessons.append(self._lesson(context, self._soloist(gold, gold)))
                swapped = self.writer.fields(self._swapped(gold, others, rng))
                if context + swapped != lessons[-1].path:
                    lessons.append(Lesson(context + swapped, [0.0] * len(context + swapped)))
            else:
                first, *more = (self.kind == "simpletod+" and turn.augmented()) or [gold]
                lessons.append(self._lesson(context, belief + seq.answer_fields(first)))
                believed = context + self.writer.fields(belief)
                lessons += [self._lesson(believed, seq.answer_fields(reply)) for reply in more]
        return lessons

    def _lesson(self, given: list[Segment], fields: list[seq.Filled]) -> Lesson:
        weights = [0.0] * len(given)
        for field, _ in fields:
            weights += [0.0, float(field not in (seq.DATABASE, seq.SUGGESTION))]
        return Lesson(given + self.writer.fields(fields), weights)

    def _soloist(self, believing: Reply, responding: Reply) -> list[seq.Filled]:
        return [*seq.belief_fields(believing, self.venues), (seq.RESPONSE, responding.response)]

    def _swapped(
        self, gold: Reply, others: Sequence[Reply], rng: random.Random
    ) -> list[seq.Filled]:
        other = rng.choice(others)
        return self._soloist(*rng.choice([(other, gold), (gold, other), (other, other)]))


def _rewrites(turn: TaskTurn) -> Iterator[list[seq.Filled]]:
    """A good suggestion is taken up, and a bad one is left out."""
    cases: list[tuple[Line | None, Reply]] = [
        (
            Line(number, position, text),
            turn.gold.with_chitchat(position, text) if label == "good" else turn.gold,
        )
        for number, position, text, label, _ in turn.candidates
    ]
    for line, final in cases or [(None, turn.gold)]:
        yield [
            (seq.SUGGESTION, seq.write_suggestion(line)),
            (seq.FINAL_ACTIONS, seq.write_actions(final.actions)),
            (seq.FINAL_RESPONSE, final.response),
        ]
