"""What it takes to play, in process and against a server alike."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from lost_cities_engine.game.errors import InputError
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import View


class Noted(NamedTuple):
    """An action with a note that only its author sees, in the game's record."""

    action: int
    note: str


Decision = int | Noted
Bot = Callable[[View], Decision | Awaitable[Decision]]


class UnsupportedRulesError(InputError):
    """A player was asked to play rules that it does not cover."""


class Player(ABC):
    """A named source of bots, one for each game, so that a bot may keep state."""

    name: str

    @abstractmethod
    def new_bot(self) -> Bot: ...

    def check_rules(self, rules: Rules) -> None:  # noqa: B027 - most players take any rules
        """Raise UnsupportedRulesError rather than play them badly."""

    def close(self) -> None:  # noqa: B027 - most players hold nothing
        """Release whatever the player started."""


class Agent(Player):
    """A player that remembers nothing of a game, so it can decide for many at once."""

    @abstractmethod
    def decide(self, views: Sequence[View]) -> list[int]:
        """One legal action for each view, all of seats that are to move."""

    def __call__(self, view: View) -> int:
        return self.decide((view,))[0]

    def new_bot(self) -> Bot:
        return self
