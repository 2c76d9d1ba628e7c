"""The two floors that any bot should clear."""

from libc.stdint cimport uint8_t, uint64_t

from lost_cities_engine.game.position cimport deck_action, list_actions
from lost_cities_engine.game.rng cimport random_below
from lost_cities_engine.game.state cimport View
from lost_cities_engine.game.table cimport MAX_ACTIONS

import random

from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.game.errors import IllegalActionError


cdef list choose(views, bint only_discards, uint64_t rng):
    cdef uint8_t actions[MAX_ACTIONS]
    cdef View view
    cdef int count
    cdef list chosen = []
    for view in views:
        if view is None or view.c.table.terminal or view.c.seat != view.c.table.mover:
            raise IllegalActionError("this seat is not to move")
        if not only_discards:
            count = list_actions(&view.c.table, &view.c.hand, actions)
            chosen.append(actions[random_below(&rng, count)])
        elif view.c.table.drawing:
            chosen.append(deck_action(&view.c.table))
        else:
            chosen.append(2 * random_below(&rng, view.c.table.rules.hand_size) + 1)
    return chosen


class RandomAgent(Agent):
    """Takes any legal action, each as likely as the next."""

    name = "random"

    def __init__(self, seed=None):
        self._rng = random.Random(seed)

    def decide(self, views):
        return choose(views, False, self._rng.getrandbits(64))


class DiscardOnlyAgent(Agent):
    """Discards a random card and draws from the deck, so it always scores 0."""

    name = "discard-only"

    def __init__(self, seed=None):
        self._rng = random.Random(seed)

    def decide(self, views):
        return choose(views, True, self._rng.getrandbits(64))
