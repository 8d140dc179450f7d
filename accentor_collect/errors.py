"""Errors that a user can fix. Each message names the cause and the remedy."""

import difflib


class AccentorError(Exception):
    """Base class. The command line prints the message, with no traceback."""


class InputError(AccentorError):
    """A file, recipe or option cannot be used as given."""


class ModelError(AccentorError):
    """A model or an endpoint cannot be loaded or reached."""


class StoreError(AccentorError):
    """The database cannot be opened, read or written."""


def suggest(word: str, choices: list[str]) -> str:
    """The nearest valid choice, and all of them."""
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.4)
    return (f"Did you mean {nearest[0]!r}? " if nearest else "") + f"Valid: {', '.join(choices)}."
