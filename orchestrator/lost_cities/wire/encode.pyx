"""The messages that are sent for every move, written straight to bytes.

The generated classes take a hundred times longer over an observation. Field numbers here
follow proto/, and a test holds the bytes equal to what those classes give.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from lost_cities.wire.protobuf cimport (
    Out, close_message, open_message, put_bytes, put_number, put_present, put_text,
)
from lost_cities_engine.game.position cimport deck_action, list_actions, move_of
from lost_cities_engine.game.state cimport View
from lost_cities_engine.game.table cimport (
    CARD_BITS, MAX_ACTIONS, MAX_CARDS, MAX_COLORS, NO_COLOR, CardSet, Table, cards_held, color_of,
    expedition_score, list_cards, seat_score,
)

from lost_cities.wire.fragments import fragments

cdef enum:
    SLOT_BYTES = 48  # as in fragments.py
    # Upper bounds under the largest rules, apart from the caller's strings.
    OBSERVATION_BYTES = 16384
    RECEIPT_BYTES = 128


@cython.final
cdef class Encoder:
    cdef Out buffer
    cdef Py_ssize_t size, capacity
    cdef object rules
    cdef bytes config, cards, descriptions, moves

    def __dealloc__(self):
        PyMem_Free(self.buffer)

    def __len__(self):
        return self.size

    def take(self, bytes more not None=b""):
        memcpy(self.room(1 + len(more)), <const char*>more, len(more))
        data = PyBytes_FromStringAndSize(<char*>self.buffer, self.size + len(more))
        self.size = 0
        return data

    def observation(self, View view not None, tuple labels not None, bytes result, int field=0):
        cdef Out start = self.room(OBSERVATION_BYTES + 4 * characters(labels) + len(result or b""))
        if field:
            start = open_message(start, field)
        cdef Out out = self.put_observation(start, view, labels, result)
        self.size = (close_message(start, out) if field else out) - self.buffer

    def turn(
        self, View view not None, tuple labels not None, int64_t time_left_ms, int strikes,
        bint packed,
    ):
        cdef Py_ssize_t most = OBSERVATION_BYTES + 8 * characters(labels)
        cdef Out inner, start = open_message(self.room(most + SLOT_BYTES * view.version), 1)
        cdef Out out = put_number(put_text(start, 1, labels[0]), 2, view.version)
        if packed:
            out = put_bytes(out, 5, view.to_bytes())
        else:
            inner = open_message(out, 3)
            out = close_message(inner, self.put_observation(inner, view, labels, None))
            out = self.put_history(out, view)
        out = put_number(out, 6, time_left_ms)
        out = put_number(out, 7, strikes)
        out = put_text(out, 8, labels[2])
        self.size = close_message(start, out) - self.buffer

    def receipt(self, str game_id not None, uint64_t version, int refusal=0, str message=""):
        cdef Out start = open_message(self.room(RECEIPT_BYTES + 4 * len(game_id + message)), 2)
        cdef Out out = put_number(put_text(start, 1, game_id), 2, <int64_t>version)
        out = put_text(put_number(out, 3, refusal), 4, message)
        self.size = close_message(start, out) - self.buffer

    cdef Out room(self, Py_ssize_t more) except NULL:
        cdef void* grown
        if self.size + more > self.capacity:
            grown = PyMem_Realloc(self.buffer, 2 * (self.size + more))
            if grown == NULL:
                raise MemoryError
            self.buffer, self.capacity = <Out>grown, 2 * (self.size + more)
        return self.buffer + self.size

    cdef Out put_observation(self, Out out, View view, tuple labels, bytes result) except NULL:
        if view.rules is not self.rules:
            self.config, self.cards, self.descriptions, self.moves = fragments(view.rules)
            self.rules = view.rules
        cdef const Table* table = view.table
        cdef const uint8_t* cards = self.cards
        cdef uint8_t known[MAX_CARDS]
        cdef int seat = view.c.seat, other = 1 - view.c.seat
        cdef int mine = seat_score(table, seat), theirs = seat_score(table, other)
        cdef bint over = table.terminal or result is not None
        out = put_text(out, 1, labels[0])
        out = put_bytes(out, 2, self.config)
        out = put_number(out, 3, view.version)
        out = put_number(out, 4, seat)
        out = put_number(out, 5, table.mover)
        out = put_number(out, 6, 1 + table.drawing)
        out = put_cards(out, 7, cards, view.c.hand.cards, cards_held(table, seat))
        out = put_number(out, 8, cards_held(table, other))
        out = put_expeditions(out, 9, cards, table, seat)
        out = put_expeditions(out, 10, cards, table, other)
        out = put_piles(out, 11, cards, table)
        out = put_number(out, 12, table.deck_size)
        if table.pending_color != NO_COLOR:
            out = put_present(out, 13, table.pending_color)
        out = self.put_legal_actions(out, 14, view, seat == table.mover and not over)
        out = put_number(out, 15, table.turn_count)
        out = put_number(out, 16, over)
        out = put_number(out, 17, mine)
        out = put_number(out, 18, theirs)
        out = put_number(out, 19, mine - theirs)
        cdef int count = list_cards(table.known[other], table.rules.n_colors, known)
        out = put_cards(out, 20, cards, known, count)
        out = put_text(out, 21, labels[1])
        out = put_text(out, 22, labels[2])
        out = put_text(out, 23, labels[3])
        return out if result is None else put_bytes(out, 24, result)

    cdef Out put_legal_actions(self, Out out, int field, View view, bint offered) except NULL:
        cdef const Table* table = view.table
        cdef const uint8_t* cards = self.cards
        cdef const uint8_t* descriptions = self.descriptions
        cdef uint8_t actions[MAX_ACTIONS]
        cdef int count = list_actions(table, &view.c.hand, actions) if offered else 0
        cdef int index, move, space = deck_action(table) + 1 + table.rules.n_colors
        cdef uint8_t card
        cdef Out inner, start = open_message(out, field)
        out = put_number(start, 1, view.version)
        for index in range(count):
            move = move_of(table, &view.c.hand, actions[index])
            card = move & CARD_BITS
            inner = open_message(out, 2)
            out = put_number(inner, 1, actions[index])
            out = put_number(out, 2, 1 + 2 * table.drawing + (move >> 7))
            if table.drawing:
                out = put_number(out, 5, color_of(card))
            else:
                out = put_cards(put_number(out, 3, actions[index] >> 1), 4, cards, &card, 1)
            out = close_message(inner, put_fragment(out, descriptions, table.drawing << 8 | move))
        inner = open_message(out, 3)
        memset(inner, 0, space)
        for index in range(count):
            inner[actions[index]] = 1
        out = put_number(close_message(inner, inner + space), 4, space)
        return close_message(start, put_number(out, 5, 1 + table.drawing))

    cdef Out put_history(self, Out out, View view) except NULL:
        cdef const uint8_t* moves = self.moves
        cdef int index
        cdef Out start
        for index in range(view.version):
            start = open_message(out, 4)
            out = put_number(start, 1, (index >> 1) & 1)
            out = put_fragment(out, moves, (index & 1) << 8 | view.log[index].move)
            out = close_message(start, out)
        return out


cdef inline Out put_fragment(Out out, const uint8_t* slots, int slot) noexcept:
    """A copy of fixed size is a few instructions; what runs over is written over next."""
    cdef const uint8_t* fragment = slots + SLOT_BYTES * slot
    memcpy(out, fragment + 1, SLOT_BYTES)
    return out + fragment[0]


cdef inline Out put_cards(
    Out out, int field, const uint8_t* slots, const uint8_t* cards, int count
) noexcept:
    cdef int index
    cdef Out start
    for index in range(count):
        start = open_message(out, field)
        out = close_message(start, put_fragment(start, slots, cards[index]))
    return out


cdef Out put_expeditions(
    Out out, int field, const uint8_t* slots, const Table* table, int seat
) noexcept:
    cdef CardSet sets[MAX_COLORS]
    cdef uint8_t cards[MAX_CARDS]
    cdef int color, count, first = 0
    cdef Out start
    for color in range(MAX_COLORS):
        sets[color] = table.expeditions[seat][color].cards
    list_cards(sets, table.rules.n_colors, cards)
    for color in range(table.rules.n_colors):
        count = table.expeditions[seat][color].length
        start = open_message(out, field)
        out = put_cards(put_number(start, 1, color), 2, slots, cards + first, count)
        out = close_message(start, put_number(out, 3, expedition_score(table, seat, color)))
        first += count
    return out


cdef Out put_piles(Out out, int field, const uint8_t* slots, const Table* table) noexcept:
    cdef int color, count
    cdef Out start
    for color in range(table.rules.n_colors):
        count = table.pile_size[color]
        start = open_message(out, field)
        out = put_cards(put_number(start, 1, color), 2, slots, table.piles[color], count)
        out = close_message(start, put_number(out, 3, count))
    return out


cdef Py_ssize_t characters(tuple labels) except -1:
    session_id, opponent, deal_hash, game_id = labels
    return len(session_id) + len(opponent) + len(deal_hash) + len(game_id)
