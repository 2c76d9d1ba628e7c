"""A View as plain counts, for learners that bring their own features."""

from libc.stdint cimport int8_t, uint8_t

from lost_cities_engine.game.position cimport hand_sets, list_actions, unseen_sets
from lost_cities_engine.game.state cimport View
from lost_cities_engine.game.table cimport (
    MAX_ACTIONS, MAX_COLORS, CardSet, Table, cards_held, color_of, count_of, rank_of,
)

import numpy as np

cdef enum:
    SETS = 6
    PLANES = 8
    NUMBERS = 5

cdef object zeros = np.zeros, int8 = np.dtype(np.int8), int16 = np.dtype(np.int16)


def observation_size(rules):
    return PLANES * rules.n_colors * (rules.n_ranks + 1) + 2 * rules.hand_size + NUMBERS


def observation(View view not None):
    cdef const Table* table = &view.c.table
    cdef int seat = view.c.seat, colors = table.rules.n_colors, ranks = table.rules.n_ranks + 1
    cdef int plane, color, rank, index, cell, size = colors * ranks
    cdef CardSet sets[SETS][MAX_COLORS]
    result = zeros(PLANES * size + 2 * table.rules.hand_size + NUMBERS, int16)
    cdef short[::1] out = result
    hand_sets(&view.c.hand, sets[0])
    unseen_sets(&view.c, sets[5])
    for color in range(colors):
        sets[1][color] = table.expeditions[seat][color].cards
        sets[2][color] = table.expeditions[1 - seat][color].cards
        sets[3][color] = table.known[seat][color]
        sets[4][color] = table.known[1 - seat][color]
        for plane in range(SETS):
            for rank in range(ranks):
                out[plane * size + color * ranks + rank] = count_of(sets[plane][color], rank)
        for index in range(table.pile_size[color]):
            cell = SETS * size + color * ranks + rank_of(table.piles[color][index])
            out[cell] += 1
            out[cell + size] = table.pile_size[color] - index
    cell = PLANES * size
    for index in range(cards_held(table, seat)):
        out[cell + 2 * index] = color_of(view.c.hand.cards[index]) + 1
        out[cell + 2 * index + 1] = rank_of(view.c.hand.cards[index])
    cell += 2 * table.rules.hand_size
    out[cell] = table.mover == seat and not table.terminal
    out[cell + 1] = table.drawing
    out[cell + 2] = table.pending_color + 1
    out[cell + 3] = table.deck_size
    out[cell + 4] = min(table.turn_count, 3 * table.n_cards)
    return result


def action_mask(View view not None):
    cdef const Table* table = &view.c.table
    cdef uint8_t actions[MAX_ACTIONS]
    cdef int index
    result = zeros(2 * table.rules.hand_size + 1 + table.rules.n_colors, int8)
    cdef int8_t[::1] mask = result
    if table.mover == view.c.seat:
        for index in range(list_actions(table, &view.c.hand, actions)):
            mask[actions[index]] = 1
    return result
