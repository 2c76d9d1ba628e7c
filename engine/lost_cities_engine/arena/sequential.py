"""A test of "is the mean margin above zero?" that may be looked at after every pair of games.

It inverts the normal-mixture t-test martingale (Lai 1976; Wang and Ramdas 2024). The result is a
confidence sequence: the chance that any of its intervals ever misses the mean is at most alpha.
"""

from enum import StrEnum
from math import inf, sqrt

from lost_cities_engine.arena.statistics import Mean
from lost_cities_engine.game.result import Result
from lost_cities_engine.game.rules import Rules

# The bound is exact for normal samples. Fewer pairs than this could hide a skew.
LEAST_PAIRS = 20
# Bots that seldom differ look the same for a while, so calling them level takes longer.
LEAST_PAIRS_IF_LEVEL = 200
# The mixture's precision. Intervals are tightest at about eight times as many pairs.
_PRIOR_PAIRS = 25


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNDECIDED = "undecided"


class SequentialTest:
    """`tolerance` is the gap, in points a game, that is too small to go on looking for."""

    def __init__(self, alpha: float = 0.05, tolerance: float = 0.0) -> None:
        self._alpha, self._tolerance = alpha, tolerance
        self._margins = Mean()

    def add(self, margin: float) -> None:
        """The mean margin of the next two games, one from each seat."""
        self._margins.add(margin, self.pairs)

    @property
    def pairs(self) -> int:
        return self._margins.count

    @property
    def margin(self) -> float:
        return self._margins.value or 0.0

    @property
    def error(self) -> float:
        """Half of the interval, which is infinite at first."""
        pairs = self.pairs
        if pairs < LEAST_PAIRS:
            return inf
        prior_share = _PRIOR_PAIRS / (pairs + _PRIOR_PAIRS)
        needed = (1 - (self._alpha**2 * prior_share) ** (1 / pairs)) / (1 - prior_share)
        spread = self._margins.variance * (pairs - 1)
        return sqrt(spread * needed / (1 - needed)) if needed < 1 else inf

    @property
    def verdict(self) -> Verdict:
        if abs(self.margin) <= self.error + 1e-9:  # rounding is no evidence
            return Verdict.UNDECIDED
        return Verdict.BETTER if self.margin > 0 else Verdict.WORSE

    @property
    def level(self) -> bool:
        """Whether any gap has been shown to be within the tolerance."""
        return (
            self.pairs >= LEAST_PAIRS_IF_LEVEL and abs(self.margin) + self.error < self._tolerance
        )

    @property
    def finished(self) -> bool:
        return self.verdict is not Verdict.UNDECIDED or self.level


def margin_to_test(rules: Rules, result: Result, seat: int, luck: float | None) -> float:
    """The seat's margin less its luck. A forfeit counts as a heavy loss.

    Leaving forfeits out would make a bot look better for crashing in the games that it is losing.
    """
    if not result.forfeited:
        return result.adjusted_margin(seat, luck or 0.0)
    faces = sum(rules.face(card) for card in rules.cards if card.color == 0)
    one_color = (faces + abs(rules.expedition_penalty)) * (1 + rules.n_handshakes)
    lead = result.margin(seat) if result.winner == seat else -result.margin(seat)
    loss = one_color + abs(rules.bonus_amount) + max(lead, 0)
    return loss if result.winner == seat else -loss
