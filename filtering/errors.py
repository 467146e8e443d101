"""The exceptions that callers are meant to catch."""


class InputError(ValueError):
    """Trades or settings that cannot be used. The message is written for the user."""


class Cancelled(Exception):
    """The caller asked a running filter to stop."""
