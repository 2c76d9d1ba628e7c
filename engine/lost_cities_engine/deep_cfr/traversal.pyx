"""Many games of self-play that advance in step, so that the networks only see batches.

Every turn is a lay and a draw, and every game ends with a turn, so all games are always in the
same phase. One seat of each game is its traverser, which explores; the other keeps to the policy,
though in some games it is a beginner: it plays a card whenever it can, and never takes from a pile.
Arrays of features and outputs are indexed by colour, then game, then column.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int16_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from lost_cities_engine.game.position cimport (
    CState, deal_state, deck_action, deck_of, move_of, pop_action, push_action, swap_deck,
)
from lost_cities_engine.game.rng cimport next_random, random_below, random_unit
from lost_cities_engine.game.state cimport c_rules
from lost_cities_engine.game.table cimport (
    PILE, CRules, Table, Undo, color_of, count_of, expedition_score, rank_of, seat_margin,
)
from lost_cities_engine.policy.features cimport (
    CELL_BITS, NO_CELL, Past, action_odds, critic_inputs, encode_state, list_cells, note_lay,
    policy_outputs, stake_of,
)

import numpy as np

COLUMN_BITS = CELL_BITS

cdef struct Game:
    CState state
    Past past
    uint8_t traverser
    uint8_t has_beginner


@cython.final
cdef class Traversal:
    cdef readonly object rules
    cdef readonly int n_games, n_steps
    cdef readonly int64_t games, turns, expeditions, handshakes, traverser_margin
    cdef public float beginners
    cdef CRules numbers
    cdef Game* batch
    cdef uint64_t rng
    cdef int step
    cdef float[:, :, ::1] _features, _swapped, _policy
    cdef int16_t[:, :, ::1] _cells, _cards
    cdef int64_t[:, ::1] _actions
    cdef float[:, ::1] _ratios, _rewards, _signs
    cdef uint8_t[:, ::1] _traversing, _learning

    def __cinit__(self, rules, int n_games, int n_steps, uint64_t seed):
        if n_games < 1 or n_steps < 1:
            raise ValueError("a traversal needs a game and a step")
        self.rules, self.numbers, self.rng = rules, c_rules(rules), seed
        self.n_games, self.n_steps = n_games, n_steps
        self.batch = <Game*>PyMem_Calloc(n_games, sizeof(Game))
        if self.batch == NULL:
            raise MemoryError
        rows = (rules.n_colors, n_games, critic_inputs(rules.n_ranks))
        self._features, self._swapped = np.zeros((2, *rows), np.float32)
        self._policy = np.zeros((n_steps, n_games, rules.n_actions), np.float32)
        self._cells = np.zeros((n_steps, n_games, rules.n_actions), np.int16)
        self._cards = np.zeros((n_steps, n_games, 2), np.int16)
        self._actions = np.zeros((n_steps, n_games), np.int64)
        self._ratios, self._rewards, self._signs = np.zeros((3, n_steps, n_games), np.float32)
        self._traversing = np.zeros((n_steps + 1, n_games), np.uint8)
        self._learning = np.zeros((n_steps, n_games), np.uint8)
        cdef int index
        for index in range(n_games):
            self.deal(&self.batch[index])
            self.stagger(&self.batch[index])
            self.observe(index)

    def __dealloc__(self):
        PyMem_Free(self.batch)

    @property
    def features(self):
        return np.asarray(self._features)

    @property
    def swapped(self):
        return np.asarray(self._swapped)

    @property
    def drawing(self):
        return self.batch[0].state.table.drawing != 0

    @property
    def traversing(self):
        return np.asarray(self._traversing[self.step]).view(bool)

    def restart_record(self):
        self._traversing[0, :] = self._traversing[self.step, :]
        self.step = 0
        self.games = self.turns = self.expeditions = self.handshakes = self.traverser_margin = 0

    def record(self):
        arrays = {
            "cells": self._cells,
            "policy": self._policy,
            "actions": self._actions,
            "ratios": self._ratios,
            "rewards": self._rewards,
            "signs": self._signs,
            "cards": self._cards,
            "traversing": np.asarray(self._traversing).view(bool),
            "learning": np.asarray(self._learning).view(bool),
        }
        return {name: np.asarray(array)[:self.step] for name, array in arrays.items()}

    def advance(self, const float[:, :, ::1] outputs not None, float exploration, float refund):
        shape = (self.numbers.n_colors, self.n_games, policy_outputs(self.numbers.n_ranks))
        if (outputs.shape[0], outputs.shape[1], outputs.shape[2]) != shape:
            raise ValueError(f"the outputs must have shape {shape}")
        if self.step == self.n_steps:
            raise ValueError("the record is full")
        cdef int index
        with nogil:
            for index in range(self.n_games):
                self.choose(index, &outputs[0, index, 0], outputs.strides[0] // 4, exploration)
                self.act(index, refund)
            self.step += 1
            for index in range(self.n_games):
                self.observe(index)

    cdef void deal(self, Game* game) noexcept nogil:
        deal_state(&game.state, &self.numbers, True, &self.rng)
        memset(&game.past, 0, sizeof(Past))
        game.traverser = next_random(&self.rng) & 1
        game.has_beginner = self.beginners > 0 and random_unit(&self.rng) < self.beginners

    cdef void stagger(self, Game* game) noexcept nogil:
        """Discard through some turns, so that even the first batch holds every part of a game."""
        cdef int turn, discard
        for turn in range(random_below(&self.rng, game.state.table.deck_size)):
            discard = 2 * random_below(&self.rng, self.numbers.hand_size) + 1
            note_lay(&game.past, turn, push_action(&game.state, discard).move)
            push_action(&game.state, deck_action(&game.state.table))

    cdef void observe(self, int index) noexcept nogil:
        cdef Game* game = &self.batch[index]
        self._traversing[self.step, index] = game.state.table.mover == game.traverser
        self.encode(game, &self._features[0, index, 0])

    cdef void encode(self, const Game* game, float* out) noexcept nogil:
        """The last column, which only the critic reads, tells it which seat is a beginner."""
        cdef Py_ssize_t color, stride = self._features.strides[0] // 4
        cdef float flag = -1.5 if game.state.table.mover == game.traverser else 1.5
        encode_state(&game.state, &game.past, out, stride)
        for color in range(self.numbers.n_colors * game.has_beginner):
            out[color * stride + self._features.shape[2] - 1] = flag

    cdef void choose(
        self, int index, const float* outputs, Py_ssize_t stride, float exploration
    ) noexcept nogil:
        """Sample from the policy, which the traverser mixes with a uniform choice."""
        cdef CState* state = &self.batch[index].state
        cdef int16_t* cells = &self._cells[self.step, index, 0]
        cdef float* policy = &self._policy[self.step, index, 0]
        cdef int action, chosen = 0, legal = 0, n_actions = self._policy.shape[2]
        cdef float odds = 1, left = random_unit(&self.rng)
        list_cells(&state.table, &state.hands[state.table.mover], cells)
        self._learning[self.step, index] = (
            self._traversing[self.step, index] or not self.batch[index].has_beginner
        )
        if not self._learning[self.step, index]:
            narrow_to_a_beginner(&state.table, cells)
        action_odds(&self.numbers, cells, outputs, stride, policy)
        exploration *= self._traversing[self.step, index]
        for action in range(n_actions):
            legal += cells[action] != NO_CELL
        for action in range(n_actions):
            if cells[action] != NO_CELL:
                chosen, odds = action, (1 - exploration) * policy[action] + exploration / legal
                left -= odds
                if left < 0:
                    break
        self._actions[self.step, index] = chosen
        self._ratios[self.step, index] = policy[chosen] / odds

    cdef void act(self, int index, float refund) noexcept nogil:
        cdef Game* game = &self.batch[index]
        cdef Table* table = &game.state.table
        cdef int action = self._actions[self.step, index], seat = table.mover
        cdef int move = move_of(table, &game.state.hands[seat], action), color = color_of(move)
        cdef bint plays = not (table.drawing or move & PILE)
        cdef float reward = -expedition_score(table, seat, color) if plays else 0
        cdef int16_t* cards = &self._cards[self.step, index, 0]
        cards[0] = cards[1] = NO_CELL
        if action == deck_action(table) and table.deck_size > 1:
            self.try_another_card(index, cards)
        if not table.drawing:
            note_lay(&game.past, table.turn_count, move)
        push_action(&game.state, action)
        if plays:
            reward += expedition_score(table, seat, color)
            reward -= refund * self.numbers.expedition_penalty * (
                (table.expeditions[seat][color].length == 1) + (rank_of(move) == 0)
            )
        self._rewards[self.step, index] = reward / stake_of(&self.numbers)
        self._signs[self.step, index] = 0 if table.terminal else 1 if table.mover == seat else -1
        if table.terminal:
            self.count(game)
            self.deal(game)

    cdef void try_another_card(self, int index, int16_t* cards) noexcept nogil:
        """A second sample of chance: swap a card to the top, draw it, look, and take it back."""
        cdef Game* game = &self.batch[index]
        cdef CState* state = &game.state
        cdef int other = 1 + random_below(&self.rng, state.table.deck_size - 1)
        cards[0], cards[1] = cell_of(deck_of(state)[0]), cell_of(deck_of(state)[other])
        swap_deck(state, 0, other)
        cdef Undo undo = push_action(state, deck_action(&state.table))
        self.encode(game, &self._swapped[0, index, 0])
        pop_action(state, undo)
        swap_deck(state, 0, other)

    cdef void count(self, const Game* game) noexcept nogil:
        cdef const Table* table = &game.state.table
        cdef int seat, color
        self.games += 1
        self.turns += table.turn_count
        self.traverser_margin += seat_margin(table, game.traverser)
        for seat in range(2):
            for color in range(self.numbers.n_colors):
                self.expeditions += table.expeditions[seat][color].length > 0
                self.handshakes += count_of(table.expeditions[seat][color].cards, 0)


cdef void narrow_to_a_beginner(const Table* table, int16_t* cells) noexcept nogil:
    cdef int slot, color
    cdef bint can_play = False
    for slot in range(table.rules.hand_size):
        can_play |= cells[2 * slot] != NO_CELL
    for slot in range(table.rules.hand_size * can_play):
        cells[2 * slot + 1] = NO_CELL
    for color in range(table.rules.n_colors):
        cells[deck_action(table) + 1 + color] = NO_CELL


cdef inline int cell_of(int card) noexcept nogil:
    return color_of(card) << CELL_BITS | rank_of(card)
