"""Saying no, with a reason that a program can act on."""

from enum import IntEnum

from lost_cities.store.model import Game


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
        super().__init__(message)
        self.why, self.penalty = why, penalty
