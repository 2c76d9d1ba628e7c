from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from lost_cities_engine.game.rules import Rules

COLUMN_BITS: int
"""A cell is `color << COLUMN_BITS | column`, or -1 for none."""

@final
class Traversal:
    # Totals over the games that have ended since the record began.
    games: int
    turns: int
    expeditions: int
    handshakes: int
    traverser_margin: int
    beginners: float
    """The share of the games yet to be dealt in which the traverser faces a beginner."""
    def __new__(cls, rules: Rules, n_games: int, n_steps: int, seed: int) -> Traversal: ...
    @property
    def rules(self) -> Rules: ...
    @property
    def n_games(self) -> int: ...
    @property
    def n_steps(self) -> int: ...
    @property
    def features(self) -> NDArray[np.float32]:
        """The critic's rows for the present positions. The policy's are their first columns."""
    @property
    def swapped(self) -> NDArray[np.float32]:
        """Where the last step drew from the deck: the rows had another card been on top."""
    @property
    def drawing(self) -> bool: ...
    @property
    def traversing(self) -> NDArray[np.bool]:
        """Whether each game's mover is its traverser."""
    def advance(self, outputs: NDArray[np.float32], exploration: float, refund: float) -> None:
        """Make one decision in every game, from a policy's outputs. Ended games are redealt.

        Rewards pay back the share `refund` of each expedition's penalty, handshakes included.
        """
    def record(self) -> dict[str, NDArray[Any]]:
        """The steps so far, by step and game, in arrays that the next record overwrites.

        cells       each action id's cell
        policy      each action id's probability
        actions     the id that was taken
        ratios      its probability under the policy, over that of its being sampled
        rewards     the change in the mover's margin, in stakes
        signs       1 if the mover moves again, -1 if the other seat does, 0 at a game's end
        cards       after a deck draw, the cells of the card drawn and of the one swapped in
        traversing  whether the mover was the traverser
        learning    whether the mover was free to follow the policy, and so not a beginner
        """
    def restart_record(self) -> None: ...
