"""Saying no, with a reason that a program can act on."""

from enum import IntEnum

from redis.exceptions import OutOfMemoryError

from lost_cities.store.connection import is_outage
from lost_cities.store.model import Game
from lost_cities_engine import InputError

_MESSAGE_LENGTH = 600  # over gRPC it travels in a header, and clients drop large ones


class Why(IntEnum):
    """Numbered as RefusalReason is on the wire."""

    MALFORMED = 1
    UNAUTHENTICATED = 2
    FORBIDDEN = 3
    NOT_FOUND = 4
    ALREADY_EXISTS = 5
    STALE_VERSION = 6
    NOT_YOUR_TURN = 7
    ILLEGAL_ACTION = 8
    GAME_OVER = 9
    WRONG_STATE = 10
    OVER_LIMIT = 11
    REPLACED = 12
    UNAVAILABLE = 13


class RefusalError(Exception):
    """The message goes to the caller. `penalty` is a game to store first: a strike or a loss."""

    def __init__(self, why: Why, message: str, penalty: Game | None = None) -> None:
        super().__init__(message[:_MESSAGE_LENGTH])
        self.why, self.penalty = why, penalty


def as_refusal(error: Exception) -> RefusalError | None:
    """What to tell a caller. None for a fault of ours, whose text is for the log alone."""
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, InputError):
        return RefusalError(Why.MALFORMED, str(error))
    if isinstance(error, OutOfMemoryError):
        return RefusalError(Why.UNAVAILABLE, "the server's store is full; try again later")
    if is_outage(error):
        return RefusalError(Why.UNAVAILABLE, "the server's store is down; try again shortly")
    return None
