"""Sums over games between two sides. They add, subtract and flip, so order never matters."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import NamedTuple

from lost_cities_engine.arena.statistics import t_quantile
from lost_cities_engine.game.result import Result


class Totals(NamedTuple):
    """From one side. Fields are stored by position: add new ones at the end."""

    wins: int = 0
    ties: int = 0
    opponent_wins: int = 0
    both_absent: int = 0  # a loss for each
    forfeits: int = 0
    opponent_forfeits: int = 0
    played: int = 0  # to the end; only these have a margin
    margin: int = 0
    margin_squares: int = 0
    adjusted: int = 0  # those whose luck is known
    adjusted_margin: float = 0
    adjusted_squares: float = 0

    @classmethod
    def of_game(cls, result: Result, seat: int) -> "Totals":
        won, lost = int(result.winner == seat), int(result.winner == 1 - seat)
        neither = 1 - won - lost
        if result.forfeited:
            return cls(won, 0, lost, neither, 1 - won, 1 - lost)
        margin = result.margin(seat)
        return cls(won, neither, lost, played=1, margin=margin, margin_squares=margin**2)

    @classmethod
    def of_luck(cls, result: Result, seat: int, luck: float) -> "Totals":
        """What a played game adds once seat 0's luck is known."""
        margin = result.adjusted_margin(seat, luck)
        return cls(adjusted=1, adjusted_margin=margin, adjusted_squares=margin**2)

    @classmethod
    def sum(cls, parts: Iterable["Totals"]) -> "Totals":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def losses(self) -> int:
        return self.opponent_wins + self.both_absent

    @property
    def games(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def points(self) -> float:
        return self.wins + self.ties / 2

    def negated(self) -> "Totals":
        return Totals._make(-value for value in self)

    def flipped(self) -> "Totals":
        """From the other side."""
        return self._replace(
            wins=self.opponent_wins,
            opponent_wins=self.wins,
            forfeits=self.opponent_forfeits,
            opponent_forfeits=self.forfeits,
            margin=-self.margin,
            adjusted_margin=-self.adjusted_margin,
        )


def raw_margin(by_opponent: Sequence[Totals]) -> tuple[float | None, float | None]:
    """The mean, and half of its 95% interval."""
    return _mean([(t.played, t.margin, t.margin_squares) for t in by_opponent])


def adjusted_margin(by_opponent: Sequence[Totals]) -> tuple[float | None, float | None]:
    return _mean([(t.adjusted, t.adjusted_margin, t.adjusted_squares) for t in by_opponent])


def _mean(sums: list[tuple[int, float, float]]) -> tuple[float | None, float | None]:
    """The schedule is not chance, so only the spread against each opponent counts as noise."""
    sums = [row for row in sums if row[0]]
    games = sum(count for count, _, _ in sums)
    if not games:
        return None, None
    mean, degrees = sum(total for _, total, _ in sums) / games, games - len(sums)
    if not degrees:
        return mean, None
    spread = sum(squares - total**2 / count for count, total, squares in sums)
    return mean, t_quantile(degrees) * sqrt(max(spread, 0) / degrees / games)
