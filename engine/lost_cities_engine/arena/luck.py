"""The luck of the cards in a played game, in points for seat 0.

Each chance event counts as the critic's value of what came, less its mean over what could have.
That has mean zero however the seats play and however poor the critic is, provided that the critic
was fixed before the deal. A better critic only takes more of the variance away.
"""

import random
from typing import TYPE_CHECKING, NamedTuple

from lost_cities_engine.game.cards import Kind
from lost_cities_engine.game.state import GameState

if TYPE_CHECKING:
    from lost_cities_engine.policy.network import Critic

OTHER_DEALS = 64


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
    draws = [version for version, move in enumerate(state.history) if move.kind is Kind.DRAW_DECK]
    lucks = dict(zip(draws, critic.draw_luck([state.at(at) for at in draws]).tolist(), strict=True))
    moves = [lucks.get(version, 0.0) for version in range(state.version)]
    return Luck(_deal_luck(critic, state.at(0), seed), moves)


def _deal_luck(critic: "Critic", start: GameState, seed: int) -> float:
    # Seeded by the deal too: games get their own samples, except that a pair's luck cancels.
    rng = random.Random(f"luck {seed} {start.to_bytes().hex()}")
    others = [
        GameState.deal(start.rules, rng.getrandbits(64), stall_rule=start.stall_rule)
        for _ in range(OTHER_DEALS)
    ]
    values = critic.values([start, *others])
    return float(values[0] - values[1:].mean())
