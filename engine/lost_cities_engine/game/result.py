"""How a game ended."""

from enum import StrEnum

import msgspec

from lost_cities_engine.game.state import GameState


class Reason(StrEnum):
    """Every reason but COMPLETED is a forfeit by the loser."""

    COMPLETED = "completed"
    RESIGNED = "resigned"
    NO_SHOW = "no_show"
    TIMEOUT = "timeout"
    ILLEGAL_MOVES = "illegal_moves"
    CRASHED = "crashed"


class Result(msgspec.Struct, frozen=True):
    """`scores` give the table as it stood. `detail` names a forfeit's cause, move and timing.

    There is no winner in a tie, nor when both seats failed to show up.
    """

    winner: int | None
    reason: Reason
    scores: tuple[int, int]
    detail: str = ""

    @classmethod
    def completed(cls, state: GameState) -> "Result":
        first, second = state.score(0), state.score(1)
        winner = None if first == second else int(second > first)
        return cls(winner, Reason.COMPLETED, (first, second))

    @classmethod
    def forfeit(cls, state: GameState, loser: int, reason: Reason, detail: str) -> "Result":
        return cls(1 - loser, reason, (state.score(0), state.score(1)), detail)

    @property
    def forfeited(self) -> bool:
        return self.reason is not Reason.COMPLETED

    def margin(self, seat: int) -> int:
        """Meaningless in a forfeit, which stays out of margin statistics."""
        return self.scores[seat] - self.scores[1 - seat]

    def adjusted_margin(self, seat: int, luck: float) -> float:
        """The margin less luck, which is given as seat 0's."""
        return self.margin(seat) - (-luck if seat else luck)

    def points(self, seat: int) -> float:
        """1 for a win, a half for a tie."""
        return 0.5 if self.winner is None and not self.forfeited else float(self.winner == seat)
