from collections.abc import Mapping, Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import GameState, View

POOLING: float
WIDTH_STEP: int

def weight_shapes(
    inputs: int, outputs: int, width: int, blocks: int
) -> dict[str, tuple[int, ...]]: ...
def features(game: View | GameState) -> NDArray[np.float32]:
    """What a network reads, one row per colour: a policy of a View, a critic of a GameState."""

@disjoint_base
class _Network:
    """Immutable, and safe to share between threads. Other rules than its own raise InputError."""

    @property
    def weights(self) -> dict[str, NDArray[np.float32]]: ...
    @property
    def rule_sets(self) -> frozenset[Rules]: ...

@final
class Policy(_Network):
    def __init__(
        self, weights: Mapping[str, NDArray[np.float32]], rule_sets: Sequence[Rules]
    ) -> None: ...
    def probabilities(self, views: Sequence[View]) -> NDArray[np.float32]:
        """A row over the action ids for each view. All are of one rule set, and are to move.

        Among equal handshakes the first slot gets all of the probability. Once the stall rule
        would close the piles they get none, whether or not the game follows that rule.
        """

@final
class Critic(_Network):
    def __init__(
        self, weights: Mapping[str, NDArray[np.float32]], rule_sets: Sequence[Rules]
    ) -> None: ...
    def values(self, states: Sequence[GameState]) -> NDArray[np.float64]:
        """Seat 0's expected final margin if both seats follow the policy from here on.

        It is exact for a finished game, and does not depend on the order of the deck.
        """

    def draw_luck(self, states: Sequence[GameState]) -> NDArray[np.float64]:
        """For seat 0, what the mover's drawing the top card is worth, less the deck's mean.

        The critic values every card of the deck in one pass, without seeing which is on top.
        """
