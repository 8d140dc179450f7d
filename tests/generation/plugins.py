"""A generator and a filter of the user's own, as a recipe's `module:Class` names them."""

import os
import random
import signal
from pathlib import Path

from accentor_collect import recipe
from accentor_collect.generators.base import Proposal

OPENINGS = ["What a", "Here comes a", "Such a", "Expect a", "Hoping for a", "Nothing beats a"]
KINDS = ["calm", "bright", "bold", "cosy", "quick", "merry", "grand", "smooth"]
NOUNS = ["plan", "outing", "week", "journey", "surprise", "adventure", "break", "visit"]


class Phrases:
    """Seeded phrases. While the file `fuse` exists, its process ends at the dialogue `dies_at`."""

    class Options(recipe.Options):
        fuse: str = ""
        dies_at: str | None = None
        dies_of: str = "SIGKILL"

    revision = "1"

    def __init__(self, options):
        self.options = options

    def propose(self, dialogue, places, seed):
        if dialogue.dialogue_id == self.options.dies_at and Path(self.options.fuse).exists():
            Path(self.options.fuse).unlink()
            os.kill(os.getpid(), signal.Signals[self.options.dies_of])
        rng = random.Random(seed)
        return [
            Proposal(*place, " ".join(map(rng.choice, (OPENINGS, KINDS, NOUNS))) + ".")
            for place in places
            for _ in range(3)
        ] + [Proposal(*places[0], "See www.example.com for more.")]


class LikesJourneys:
    def __init__(self, options):
        pass

    def score(self, additions):
        return [float("journey" in addition.text) for addition in additions]
