"""Made negatives: the faults that a generator commits and the labelled data hardly contains."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from accentor_collect.domain import POSITIONS, Addition, Dialogue, LabelledDialogue
from accentor_collect.text import is_farewell, repair, sentences, thanks, words

_MIN_MENTIONS = 8
_HOME_SHARE = 0.85  # of a topic word's mentions, in its two main domains
_STRAY_SHARE = 0.03
_LITTER = ("-", "...", "The", "And", "I", "It's a", "*", ":", "?", "1.", "of the", '"')


class Topics:
    """Good candidates that name a topic: they hold a word that belongs to one or two domains."""

    def __init__(self, labelled: Sequence[LabelledDialogue]) -> None:
        good = []
        mentions: dict[str, Counter[str]] = defaultdict(Counter)
        for dialogue, candidates in labelled:
            domains = {turn.number: turn.domain for turn in dialogue.turns}
            exchanges = dialogue.exchanges()
            for turn, position, text, label, _ in candidates:
                if label == "good" and turn in exchanges and (domain := domains[turn]):
                    good.append((domain, Addition(exchanges[turn], position, repair(text))))
                    for word in set(words(repair(text))):
                        mentions[word][domain] += 1
        homes = {
            word: {domain for domain, n in counts.items() if n > _STRAY_SHARE * counts.total()}
            for word, counts in mentions.items()
            if counts.total() >= _MIN_MENTIONS
            and sum(n for _, n in counts.most_common(2)) >= _HOME_SHARE * counts.total()
        }
        # Each with its topic words, and the domains in which those are at home.
        self.named: list[tuple[Addition, set[str], set[str]]] = []
        for domain, addition in good:
            topic = {word for word in words(addition.text) if domain in homes.get(word, ())}
            if topic:
                self.named.append((addition, topic, set().union(*(homes[word] for word in topic))))

    @staticmethod
    def is_foreign(topic: set[str], homes: set[str], dialogue: Dialogue) -> bool:
        return not any(
            turn.domain in homes or not topic.isdisjoint(words(turn.text))
            for turn in dialogue.turns
        )


class NegativeMaker:
    def __init__(self, labelled: Sequence[LabelledDialogue]) -> None:
        self._topics = Topics(labelled)
        good = [
            repair(c.text) for _, candidates in labelled for c in candidates if c.label == "good"
        ]
        self._long = [text for text in good if len(text.split()) >= 5]
        self._closings = [text for text in good if is_farewell(text) or "welcome" in text]

    def make(self, item: LabelledDialogue, rng: random.Random) -> list[Addition]:
        """About two negatives, mostly in places where a good candidate stands."""
        dialogue, exchanges = item.dialogue, item.dialogue.exchanges()
        labelled = [c for c in item.candidates if c.turn in exchanges]
        places = [c for c in labelled if c.label == "good"] or labelled
        made = []
        for chance, write in (
            (1.0, self._moved),
            (0.3, self._moved),
            (0.25, self._copy),
            (0.3, self._user_line),
            (0.2, self._fragment),
        ):
            place = rng.choice(places)
            if rng.random() < chance and (text := write(dialogue, place.turn, rng)):
                made.append(Addition(exchanges[place.turn], place.position, text))
        early = exchanges[rng.choice(labelled).turn]
        mid_task = "?" in early.response and len(early.history) < len(dialogue.turns) // 2
        if self._closings and mid_task and not thanks("".join(early.history[-1:])):
            made.append(Addition(early, rng.choice(POSITIONS), rng.choice(self._closings)))
        return made

    def _moved(self, dialogue: Dialogue, _turn: int, rng: random.Random) -> str | None:
        named = self._topics.named
        for addition, topic, homes in rng.sample(named, min(5, len(named))):
            if Topics.is_foreign(topic, homes, dialogue):
                return addition.text
        return None

    def _copy(self, dialogue: Dialogue, turn: int, rng: random.Random) -> str | None:
        return rng.choice(sentences(repair(dialogue.exchanges()[turn].response)) or [""])

    def _user_line(self, dialogue: Dialogue, turn: int, rng: random.Random) -> str | None:
        lines = [
            sentence
            for spoken in dialogue.turns
            if spoken.speaker == "user" and abs(spoken.number - turn) <= 3
            for sentence in sentences(repair(spoken.text))
            if len(sentence.split()) >= 5 and not thanks(sentence)
        ]
        return rng.choice(lines) if lines else None

    def _fragment(self, _dialogue: Dialogue, _turn: int, rng: random.Random) -> str | None:
        if not self._long or rng.random() < 0.3:
            return rng.choice(_LITTER)
        whole = rng.choice(self._long).split()
        return " ".join(whole[: rng.randint(2, len(whole) // 2 + 1)]).rstrip(".!?")
