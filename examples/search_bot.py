"""A bot that searches: it tries each action in sampled worlds, and lets `heuristic` play on.

lost-cities compare examples/search_bot.py heuristic
"""

import random
from math import sqrt
from statistics import fmean, stdev

from lost_cities import GameState, Noted, View
from lost_cities_engine.agents.lookup import built_in

WORLDS = 24
SEARCH_FROM_DECK_SIZE = 12  # earlier, so few playouts say more about luck than about the action
heuristic = built_in("heuristic")


def _playout(world: GameState, action: int) -> int:
    seat, game = world.current_player, world.copy()
    game.push(action)
    # A practice table has no stall rule, so a playout needs an end of its own.
    while not game.terminal and game.version < world.version + 200:
        game.push(heuristic(game.view(game.current_player)))
    return game.score(seat) - game.score(1 - seat)


def bot(view: View) -> int | Noted:
    usual = heuristic(view)
    if view.deck_size > SEARCH_FROM_DECK_SIZE:
        return usual
    # Every action meets the same worlds, so most of their luck cancels.
    worlds = [view.sample(random.getrandbits(64)) for _ in range(WORLDS)]
    baseline = [_playout(world, usual) for world in worlds]

    def sure_gain(action: int) -> float:
        gains = [_playout(w, action) - base for w, base in zip(worlds, baseline, strict=True)]
        return fmean(gains) - stdev(gains) / sqrt(WORLDS)

    gain, best = max((sure_gain(action), action) for action in view.legal_actions())
    return Noted(best, f"at least {gain:.1f} better than {usual}") if gain > 0 else usual
