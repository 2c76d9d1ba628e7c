"""One game of a match."""

from dataclasses import dataclass, field

from lost_cities_engine.game.record import Record
from lost_cities_engine.game.result import Result
from lost_cities_engine.game.state import GameState


@dataclass(slots=True)
class Game:
    """A finished game. The match's first player has seat 0 in the even-numbered ones."""

    number: int
    players: tuple[str, str]  # by seat
    state: GameState
    result: Result
    notes: dict[int, str] = field(default_factory=dict)

    @classmethod
    def from_record(cls, number: int, record: Record) -> "Game":
        return cls(number, record.players, record.replay(), record.result, record.notes)

    @property
    def seat(self) -> int:
        """The first player's."""
        return self.number & 1

    def record(self) -> Record:
        return Record.of(
            self.state, f"game-{self.number + 1}", self.players, self.result, notes=self.notes
        )
