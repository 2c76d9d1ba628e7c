"""Errors whose message is meant for the person who supplied the input."""


class InputError(ValueError):
    """Bad input. The message names the cause and is safe to show as it is."""


class IllegalActionError(InputError):
    """An action that is not on offer in this position."""
