"""What is stored about games and matches. Fields are positional: add new ones at the end."""

import msgspec

from lost_cities_engine import GameState, Rules
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.result import Reason, Result


class Seat(msgspec.Struct, frozen=True, array_like=True, gc=False):
    name: str
    built_in: bool = False
    version: str = ""  # a bot's own label, or the version of a built-in's policy

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}" if self.version else self.name


class Clock(msgspec.Struct, frozen=True, array_like=True, gc=False):
    join_ms: int = 60_000
    move_ms: int = 10_000
    bank_ms: int = 60_000


class Match(msgspec.Struct, frozen=True):
    """Game n has the id "<id>-<n>", and the first player in seat n % 2."""

    id: str
    players: tuple[Seat, Seat]
    games: int
    rules: Rules
    clock: Clock
    creator: str
    seed: int | None = None
    group: str = ""  # the tournament or ladder that the results count for


class Game(msgspec.Struct, array_like=True, gc=False):
    """A practice table (no seats), a session against a built-in, or a match game (a clock).

    A stored Game is never changed: a write is made from a copy, and lands only if the
    original's stamp is still the one in Redis. Times are arena time, in milliseconds.
    """

    key: bytes
    session_id: str  # what its seats call it; for a match game, its id
    state: GameState
    stamp: int = 0
    revision: int = 0
    id: str = ""
    seats: tuple[Seat, Seat] | None = None
    secret: bytes | None = None
    deal_hash: str = ""
    listed: bool = False  # its record is kept, and public
    match_id: str = ""
    group: str = ""
    clock: Clock | None = None
    waiting_since: int = 0
    time_left: int = 0  # the mover's, as of waiting_since: allowance and bank together
    due: int = 0  # when the clock-keeper must look at it
    banks: tuple[int, int] = (0, 0)
    strikes: tuple[int, int] = (0, 0)
    last_illegal: tuple[int, int] | None = None  # state version and move id
    note_lengths: tuple[int, int] = (0, 0)
    new_note: tuple[int, str] | None = None  # on its way to a key of its own, with this write
    result: Result | None = None
    filed: int = 0  # the revision at which its result was counted
    released: bool = False  # its session id may be used again

    @property
    def over(self) -> bool:
        return self.result is not None or self.state.terminal

    @property
    def just_ended(self) -> bool:
        return self.filed == self.revision

    @property
    def mover(self) -> Seat | None:
        """Who must act next in a refereed game that is still live."""
        if self.seats is None or self.result is not None:
            return None
        return self.seats[self.state.current_player]

    def seat_of(self, name: str) -> int | None:
        """The seat of that identity, if it has one."""
        if self.seats is None:
            return None
        first, second = self.seats
        if first.name == name and not first.built_in:
            return 0
        return 1 if second.name == name and not second.built_in else None

    def record(self, notes: dict[int, str] | None = None) -> Record:
        """The record of a finished refereed game. `GameStore.records` adds a reader's notes."""
        assert self.seats is not None and self.result is not None
        players = (self.seats[0].label, self.seats[1].label)
        return Record.of(self.state, self.id, players, self.result, self.secret, notes)


class Outcome(msgspec.Struct, frozen=True, array_like=True):
    """A listed game's result in brief, for tallies that need no moves."""

    game_id: str
    match_id: str
    group: str
    seats: tuple[Seat, Seat]
    winner: int | None
    reason: Reason
    scores: tuple[int, int]
