"""The plain values that describe cards and what is done with them."""

from enum import IntEnum
from typing import NamedTuple

COLOR_NAMES = ("yellow", "blue", "white", "green", "red", "purple", "orange", "black")


class Card(NamedTuple):
    """Rank 0 is a handshake; `Rules.face` gives the printed value of the others."""

    color: int
    rank: int


class Phase(IntEnum):
    """The half of a turn, numbered as on the wire."""

    CARD = 1
    DRAW = 2


class Kind(IntEnum):
    """What an action does, numbered as on the wire."""

    PLAY = 1
    DISCARD = 2
    DRAW_DECK = 3
    DRAW_PILE = 4


class Action(NamedTuple):
    """An action on offer. `card` is the one laid or taken, and None for the deck."""

    id: int
    kind: Kind
    card: Card | None


class Move(NamedTuple):
    """A past action as both seats saw it: it names a card, never a slot of a sorted hand."""

    seat: int
    kind: Kind
    card: Card | None
