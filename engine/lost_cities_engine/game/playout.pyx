"""Uniformly random playouts, wholly in C."""

from libc.stdint cimport int64_t, uint8_t, uint64_t

from lost_cities_engine.game.position cimport CState, deck_of, list_actions, push_action
from lost_cities_engine.game.rng cimport random_below, shuffle
from lost_cities_engine.game.state cimport GameState
from lost_cities_engine.game.table cimport MAX_ACTIONS, seat_margin


def random_playouts(GameState state not None, int count, uint64_t seed):
    cdef CState start = state.c, game
    cdef uint8_t actions[MAX_ACTIONS]
    cdef int64_t margins = 0, taken = 0
    cdef int choices
    with nogil:
        for _ in range(count):
            game = start
            shuffle(deck_of(&game), game.table.deck_size, &seed)
            while not game.table.terminal:
                choices = list_actions(&game.table, &game.hands[game.table.mover], actions)
                push_action(&game, actions[random_below(&seed, choices)])
                taken += 1
            margins += seat_margin(&game.table, 0)
    return margins, taken
