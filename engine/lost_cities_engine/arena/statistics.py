"""What a match's games say about its two players. Nothing here reads or writes."""

from collections.abc import Iterable, Sequence
from math import sqrt
from statistics import NormalDist

import msgspec

from lost_cities_engine.arena.game import Game
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.result import Result

Z = NormalDist().inv_cdf(0.975)  # standard errors in half of a 95% interval
_FIRST_T_QUANTILES = (12.7062, 4.3027, 3.1824, 2.7764)


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """From the first player's side. An error is half of a 95% interval; None means too few games.

    Forfeits count as wins and losses, and stay out of scores and margins.
    """

    games: int
    paired: bool
    wins: int
    ties: int
    losses: int
    forfeits: int
    opponent_forfeits: int
    win_rate: float
    win_rate_interval: tuple[float, float]
    mean_score: float | None
    mean_opponent_score: float | None
    mean_margin: float | None
    margin_error: float | None
    adjusted_margin: float | None
    adjusted_margin_error: float | None


class Mean:
    """A running mean whose error allows for groups of values that depend on each other."""

    def __init__(self) -> None:
        self.count = self.groups = 0
        self._group: object = object()
        self._total = self._group_total = 0.0
        self._group_size = 0
        # Over the groups: the sums of total², total·size and size².
        self._total_squares = self._products = self._size_squares = 0.0

    def add(self, value: float, group: object) -> None:
        """The values of a group must come one after another."""
        if group != self._group:
            self._group, self._group_total, self._group_size = group, 0.0, 0
            self.groups += 1
        total, size = self._group_total, self._group_size
        self._total_squares += value * (2 * total + value)
        self._products += total + value * (size + 1)
        self._size_squares += 2 * size + 1
        self._group_total, self._group_size = total + value, size + 1
        self._total += value
        self.count += 1

    @property
    def value(self) -> float | None:
        return self._total / self.count if self.count else None

    @property
    def variance(self) -> float:
        """Of the mean, by the cluster-robust estimate; 0 with fewer than two groups."""
        if self.groups < 2:
            return 0.0
        mean = self._total / self.count
        spread = self._total_squares - 2 * mean * self._products + mean**2 * self._size_squares
        return max(spread, 0.0) * self.groups / (self.groups - 1) / self.count**2

    @property
    def error(self) -> float | None:
        return t_quantile(self.groups - 1) * sqrt(self.variance) if self.groups > 1 else None


class Tally:
    """Adds up a match in constant memory. With `paired`, games 2k and 2k + 1 share a deal."""

    def __init__(self, paired: bool) -> None:
        self._paired = paired
        self._points, self._margin, self._adjusted = Mean(), Mean(), Mean()
        self._by_points = {1.0: 0, 0.5: 0, 0.0: 0}
        self._forfeits, self._scores = [0, 0], [0, 0]

    def add(self, result: Result, seat: int, luck: float | None = None) -> None:
        """Count the next game, given the first player's seat and, if known, seat 0's luck."""
        deal = self._points.count >> self._paired
        self._points.add(result.points(seat), deal)
        self._by_points[result.points(seat)] += 1
        if result.forfeited:
            self._forfeits[result.winner == seat] += 1
            return
        self._scores[0] += result.scores[seat]
        self._scores[1] += result.scores[1 - seat]
        self._margin.add(result.margin(seat), deal)
        if luck is not None:
            self._adjusted.add(result.adjusted_margin(seat, luck), deal)

    def summary(self) -> Summary:
        played = self._margin.count
        return Summary(
            games=self._points.count,
            paired=self._paired,
            wins=self._by_points[1.0],
            ties=self._by_points[0.5],
            losses=self._by_points[0.0],
            forfeits=self._forfeits[0],
            opponent_forfeits=self._forfeits[1],
            win_rate=0.5 if self._points.value is None else self._points.value,
            win_rate_interval=_rate_interval(self._points),
            mean_score=self._scores[0] / played if played else None,
            mean_opponent_score=self._scores[1] / played if played else None,
            mean_margin=self._margin.value,
            margin_error=self._margin.error,
            adjusted_margin=self._adjusted.value,
            adjusted_margin_error=self._adjusted.error,
        )


def summarize(games: Iterable[Game], *, paired: bool = True) -> Summary:
    """Sum up what `play_games` yields; `paired` is what it was given."""
    tally = Tally(paired)
    for game in games:
        tally.add(game.result, game.seat)
    return tally.summary()


def are_paired(records: Sequence[Record]) -> bool:
    pairs = zip(records[::2], records[1::2], strict=False)
    return any(first.order == second.order for first, second in pairs)


def t_quantile(degrees: int) -> float:
    """Student's 97.5% quantile, to 0.001 by Fisher's series: SciPy takes a match's time to load."""
    if degrees <= len(_FIRST_T_QUANTILES):
        return _FIRST_T_QUANTILES[degrees - 1]
    terms = (
        Z,
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return float(sum(term / degrees**power for power, term in enumerate(terms)))


def wilson_interval(rate: float, games: float) -> tuple[float, float]:
    """At 95%, for that share won of so many independent games."""
    if not games:
        return 0.0, 1.0
    pull = Z**2 / games
    centre = (rate + pull / 2) / (1 + pull)
    half = sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


def _rate_interval(points: Mean) -> tuple[float, float]:
    """For as many independent games as would give the variance seen."""
    rate = points.value or 0.0
    games = rate * (1 - rate) / points.variance if points.variance > 1e-15 else points.groups
    return wilson_interval(rate, games)
