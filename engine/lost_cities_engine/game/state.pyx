"""GameState and View: the checked Python face of position.pxd.

Each makes the other, so they compile as one module from three files.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from lost_cities_engine.game.position cimport (
    Hand, action_of, deal_hands, deal_state, deck_action, deck_of, fill_hand, hand_sets,
    is_legal, list_actions, move_of, pop_action, push_action, remove_card, sample_state, see,
    slot_of, swap_deck, unseen_sets,
)
from lost_cities_engine.game.rng cimport random_below
from lost_cities_engine.game.table cimport (
    CARD_BITS, MAX_ACTIONS, MAX_CARDS, MAX_COLORS, MAX_HAND, MAX_RANKS, NEVER, NO_COLOR, PILE,
    CardSet, can_play, can_take, cards_held, color_of, count_of, expedition_score, list_cards,
    make_card, make_move, one_of, pile_top, rank_of, seat_score, set_table,
)

import secrets

from lost_cities_engine.game.cards import Action, Card, Kind, Move, Phase
from lost_cities_engine.game.errors import IllegalActionError, InputError
from lost_cities_engine.game.rules import Rules, unpack_rules

include "public.pxi"
include "view.pxi"


@cython.final
@cython.no_gc
cdef class GameState(_Game):
    """A whole game, hidden cards included. Bots get a View instead."""

    def __cinit__(self):
        self.table = &self.c.table

    def __eq__(self, other):
        return type(other) is GameState and other.to_bytes() == self.to_bytes()

    @staticmethod
    def deal(rules, seed=None, *, bint stall_rule=False):
        cdef GameState state = GameState.__new__(GameState)
        cdef CRules numbers = c_rules(rules)
        cdef uint64_t rng = checked_seed(seed)
        state.rules = rules
        deal_state(&state.c, &numbers, stall_rule, &rng)
        return state

    @staticmethod
    def from_deal(rules, hands, deck, *, bint stall_rule=False):
        hands = [list(hand) for hand in hands]
        if [len(hand) for hand in hands] != [c_rules(rules).hand_size] * 2:
            raise InputError(f"a deal needs two hands of {rules.hand_size} cards")
        dealt = [card for pair in zip(*hands) for card in pair]
        return GameState.from_order(rules, [*dealt, *deck], stall_rule=stall_rule)

    @staticmethod
    def from_order(rules, cards, *, bint stall_rule=False):
        return dealt_state(rules, bytes([card_byte(card) for card in cards]), stall_rule)

    @staticmethod
    def from_bytes(bytes data not None):
        rules, stall_rule = read_header(data, STATE_TAG)
        cdef int index, action, moves_start = HEADER_SIZE + rules.n_cards
        cdef GameState state = dealt_state(rules, data[HEADER_SIZE:moves_start], stall_rule)
        cdef const uint8_t* moves = <const uint8_t*>data + moves_start
        cdef Hand* hand
        state.reserve(len(data) - moves_start)
        for index in range(len(data) - moves_start):
            hand = &state.c.hands[state.table.mover]
            action = action_of(state.table, hand, moves[index])
            if not (
                is_legal(state.table, hand, action)
                and move_of(state.table, hand, action) == moves[index]
            ):
                raise InputError(f"corrupt game state: action {index} is not legal")
            state.log[index] = push_action(&state.c, action)
            state.version += 1
        return state

    def to_bytes(self):
        return write_game(self, STATE_TAG, self.c.order, self.table.n_cards)

    def copy(self):
        cdef GameState twin = GameState.__new__(GameState)
        twin.c = self.c
        twin.copy_past(self)
        return twin

    def __copy__(self):
        return self.copy()

    def __deepcopy__(self, _memo):
        return self.copy()

    def at(self, long version):
        if not 0 <= version <= self.version:
            raise InputError(f"the game has positions 0 to {self.version}, not {version}")
        cdef GameState past = self.copy()
        while past.version > version:
            past.version -= 1
            pop_action(&past.c, past.log[past.version])
        return past

    def legal_actions(self):
        return action_ids(self.table, &self.c.hands[self.table.mover])

    cpdef push(self, action):
        cdef int checked = checked_action(self.table, &self.c.hands[self.table.mover], action)
        if self.version == self.capacity:
            self.reserve(self.version + 1)
        self.log[self.version] = push_action(&self.c, checked)
        self.version += 1

    def pop(self):
        if self.version == 0:
            raise InputError("there is no action to take back")
        self.version -= 1
        cdef Undo undo = self.log[self.version]
        pop_action(&self.c, undo)
        return action_of(self.table, &self.c.hands[self.table.mover], undo.move)

    def past_actions(self):
        past = self.copy()
        return [past.pop() for _ in range(self.version)][::-1]

    def swap_deck(self, long first, long second):
        if not (0 <= first < self.table.deck_size and 0 <= second < self.table.deck_size):
            raise InputError(f"the deck holds {self.table.deck_size} cards")
        swap_deck(&self.c, first, second)

    def hand(self, int seat):
        return card_tuple(self.c.hands[checked_seat(seat)].cards, cards_held(self.table, seat))

    @property
    def deck(self):
        return card_tuple(deck_of(&self.c), self.table.deck_size)

    @property
    def order(self):
        return card_tuple(self.c.order, self.table.n_cards)

    cpdef View view(self, int seat):
        cdef View view = View.__new__(View)
        see(&self.c, checked_seat(seat), &view.c)
        view.copy_past(self)
        return view


cdef GameState dealt_state(rules, bytes order, bint stall_rule):
    cdef GameState state = GameState.__new__(GameState)
    cdef CRules numbers = c_rules(rules)
    cdef CardSet left[MAX_COLORS]
    state.rules = rules
    set_table(state.table, &numbers, stall_rule)
    memcpy(left, state.table.hidden, sizeof(left))
    if len(order) != state.table.n_cards or not take_cards(left, order, len(order)):
        raise InputError(f"a deal must hold exactly the {rules.n_cards} cards of its rules")
    memcpy(state.c.order, <const char*>order, len(order))
    deal_hands(&state.c)
    return state
