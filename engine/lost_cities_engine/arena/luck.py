"""The luck of the cards in a played game, in points for seat 0.

Each chance event counts as the critic's value of what came, less its mean over what could have.
That has mean zero however the seats play and however poor the critic is, provided that the critic
was fixed before the deal. A better critic only takes more of the variance away.
"""

import random
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from lost_cities_engine.game.cards import Kind
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import GameState

if TYPE_CHECKING:
    from lost_cities_engine.policy.network import Critic

OTHER_DEALS = 4096


class Luck(NamedTuple):
    deal: float
    moves: list[float]  # for each action; 0 for all but draws from the deck

    @property
    def total(self) -> float:
        return self.deal + sum(self.moves)


def game_luck(critic: "Critic", state: GameState, seed: int) -> float:
    """Seat 0's margin less this is its adjusted margin. One seed can serve for every game."""
    return itemized_luck(critic, state, seed).total


def itemized_luck(critic: "Critic", state: GameState, seed: int) -> Luck:
    deal = float(critic.values([state.at(0)])[0]) - _usual_deal(critic, state.rules, seed)
    return Luck(deal, luck_of_moves(critic, state))


def luck_of_moves(critic: "Critic", state: GameState) -> list[float]:
    """All that there is to take from paired games, whose deals cancel."""
    draws = [version for version, move in enumerate(state.history) if move.kind is Kind.DRAW_DECK]
    lucks = dict(zip(draws, critic.draw_luck([state.at(at) for at in draws]).tolist(), strict=True))
    return [lucks.get(version, 0.0) for version in range(state.version)]


@lru_cache(maxsize=8)
def _usual_deal(critic: "Critic", rules: Rules, seed: int) -> float:
    """The critic's mean value of a deal. Its error is seat 0's, so alternate starts cancel it."""
    rng = random.Random(f"luck {seed}")
    deals = [GameState.deal(rules, rng.getrandbits(64)) for _ in range(OTHER_DEALS)]
    return float(critic.values(deals).mean())
