"""Errors that a user can fix. Each message names the cause and the remedy."""


class AccentorError(Exception):
    """Base class. The command line prints the message, with no traceback."""


class InputError(AccentorError):
    """A file, recipe or option cannot be used as given."""


class ModelError(AccentorError):
    """A model or an endpoint cannot be loaded or reached."""


class StoreError(AccentorError):
    """The database cannot be opened, read or written."""
