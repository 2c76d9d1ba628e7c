"""The messages that are sent for every move, written straight to bytes.

The generated classes take a hundred times longer over an observation. Field numbers here
follow proto/, and a test holds the bytes equal to what those classes give.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memmove, memset

from lost_cities_engine.game.position cimport deck_action, list_actions, move_of
from lost_cities_engine.game.state cimport View
from lost_cities_engine.game.table cimport (
    CARD_BITS, MAX_ACTIONS, MAX_CARDS, MAX_COLORS, NO_COLOR, CardSet, Table, cards_held, color_of,
    expedition_score, list_cards, seat_score,
)

from lost_cities.wire.fragments import fragments

cdef enum:
    # Upper bounds under the largest rules, apart from the caller's strings.
    OBSERVATION_BYTES = 16384
    PUBLIC_MOVE_BYTES = 32
    SMALL_BYTES = 128


@cython.final
cdef class Encoder:
    """Gathers fields until `take`."""

    cdef uint8_t* buffer
    cdef Py_ssize_t size, capacity
    cdef object rules
    cdef bytes config
    cdef list cards, descriptions

    def __dealloc__(self):
        PyMem_Free(self.buffer)

    def __len__(self):
        return self.size

    def take(self):
        data = PyBytes_FromStringAndSize(<char*>self.buffer, self.size)
        self.size = 0
        return data

    def observation(self, View view not None, tuple labels not None, bytes result, int field=0):
        self.reserve(OBSERVATION_BYTES + 4 * sum_lengths(labels) + len(result or b""))
        self.use_rules(view.rules)
        cdef Py_ssize_t start = self.open(field) if field else 0
        self.put_observation(view, labels, result)
        if field:
            self.close(start)

    def turn(
        self, View view not None, tuple labels not None, int64_t time_left_ms, int strikes,
        bint packed,
    ):
        cdef int index, move
        cdef Py_ssize_t inner
        self.reserve(
            OBSERVATION_BYTES + 8 * sum_lengths(labels) + PUBLIC_MOVE_BYTES * view.version
        )
        cdef Py_ssize_t start = self.open(1)
        self.text(1, labels[0])
        self.number(2, view.version)
        if packed:
            self.nested(5, view.to_bytes())
        else:
            self.use_rules(view.rules)
            inner = self.open(3)
            self.put_observation(view, labels, None)
            self.close(inner)
            for index in range(view.version):
                move = view.log[index].move
                inner = self.open(4)
                self.number(1, (index >> 1) & 1)
                self.number(2, kind_of(move, index & 1))
                if move or not index & 1:
                    self.nested(3, <bytes>self.cards[move & CARD_BITS])
                self.close(inner)
        self.number(6, time_left_ms)
        self.number(7, strikes)
        self.text(8, labels[2])
        self.close(start)

    def receipt(self, str game_id not None, uint64_t version, int refusal=0, str message=""):
        self.reserve(SMALL_BYTES + 4 * (len(game_id) + len(message)))
        cdef Py_ssize_t start = self.open(2)
        self.text(1, game_id)
        self.number(2, <int64_t>version)
        self.number(3, refusal)
        self.text(4, message)
        self.close(start)

    cdef int put_observation(self, View view, tuple labels, bytes result) except -1:
        cdef const Table* table = view.table
        cdef uint8_t known[MAX_CARDS]
        cdef int color, seat = view.c.seat, other = 1 - view.c.seat
        cdef int mine = seat_score(table, seat), theirs = seat_score(table, other)
        cdef bint over = table.terminal or result is not None
        cdef Py_ssize_t start
        self.text(1, labels[0])
        self.nested(2, self.config)
        self.number(3, view.version)
        self.number(4, seat)
        self.number(5, table.mover)
        self.number(6, 1 + table.drawing)
        self.put_cards(7, view.c.hand.cards, cards_held(table, seat))
        self.number(8, cards_held(table, other))
        self.put_expeditions(9, table, seat)
        self.put_expeditions(10, table, other)
        for color in range(table.rules.n_colors):
            start = self.open(11)
            self.number(1, color)
            self.put_cards(2, table.piles[color], table.pile_size[color])
            self.number(3, table.pile_size[color])
            self.close(start)
        self.number(12, table.deck_size)
        if table.pending_color != NO_COLOR:
            self.varint(13 << 3)
            self.varint(table.pending_color)
        self.put_legal_actions(view, seat == table.mover and not over)
        self.number(15, table.turn_count)
        self.number(16, over)
        self.number(17, mine)
        self.number(18, theirs)
        self.number(19, mine - theirs)
        self.put_cards(20, known, list_cards(table.known[other], table.rules.n_colors, known))
        self.text(21, labels[1])
        self.text(22, labels[2])
        self.text(23, labels[3])
        if result is not None:
            self.nested(24, result)
        return 0

    cdef void put_expeditions(self, int field, const Table* table, int seat) noexcept:
        cdef CardSet sets[MAX_COLORS]
        cdef uint8_t cards[MAX_CARDS]
        cdef int color, count, first = 0
        cdef Py_ssize_t start
        for color in range(MAX_COLORS):
            sets[color] = table.expeditions[seat][color].cards
        list_cards(sets, table.rules.n_colors, cards)
        for color in range(table.rules.n_colors):
            count = table.expeditions[seat][color].length
            start = self.open(field)
            self.number(1, color)
            self.put_cards(2, cards + first, count)
            self.number(3, expedition_score(table, seat, color))
            self.close(start)
            first += count

    cdef void put_legal_actions(self, View view, bint offered) noexcept:
        cdef const Table* table = view.table
        cdef uint8_t actions[MAX_ACTIONS]
        cdef int count = list_actions(table, &view.c.hand, actions) if offered else 0
        cdef int index, move, kind, space = deck_action(table) + 1 + table.rules.n_colors
        cdef Py_ssize_t inner, start = self.open(14)
        self.number(1, view.version)
        for index in range(count):
            move = move_of(table, &view.c.hand, actions[index])
            kind = kind_of(move, table.drawing)
            inner = self.open(2)
            self.number(1, actions[index])
            self.number(2, kind)
            if table.drawing:
                self.number(5, color_of(move & CARD_BITS))
            else:
                self.number(3, actions[index] >> 1)
                self.nested(4, <bytes>self.cards[move & CARD_BITS])
            self.raw(<bytes>(<list>self.descriptions[kind])[move & CARD_BITS])
            self.close(inner)
        inner = self.open(3)
        memset(self.buffer + self.size, 0, space)
        for index in range(count):
            self.buffer[self.size + actions[index]] = 1
        self.size += space
        self.close(inner)
        self.number(4, space)
        self.number(5, 1 + table.drawing)
        self.close(start)

    cdef void put_cards(self, int field, const uint8_t* cards, int count) noexcept:
        cdef int index
        for index in range(count):
            self.nested(field, <bytes>self.cards[cards[index]])

    cdef int use_rules(self, rules) except -1:
        if rules is not self.rules:
            self.config, self.cards, self.descriptions = fragments(rules)
            self.rules = rules
        return 0

    # The rest is the protobuf encoding. Only `reserve` looks at the room left.

    cdef int reserve(self, Py_ssize_t more) except -1:
        cdef void* grown
        if self.size + more > self.capacity:
            grown = PyMem_Realloc(self.buffer, 2 * (self.size + more))
            if grown == NULL:
                raise MemoryError
            self.buffer, self.capacity = <uint8_t*>grown, 2 * (self.size + more)
        return 0

    cdef inline void varint(self, uint64_t value) noexcept:
        self.size = write_varint(self.buffer + self.size, value) - self.buffer

    cdef inline void number(self, int field, int64_t value) noexcept:
        if value:
            self.varint(field << 3)
            self.varint(<uint64_t>value)

    cdef inline void raw(self, bytes data) noexcept:
        memcpy(self.buffer + self.size, PyBytes_AS_STRING(data), PyBytes_GET_SIZE(data))
        self.size += PyBytes_GET_SIZE(data)

    cdef inline void nested(self, int field, bytes data) noexcept:
        self.varint(field << 3 | 2)
        self.varint(PyBytes_GET_SIZE(data))
        self.raw(data)

    cdef inline int text(self, int field, value) except -1:
        cdef Py_ssize_t length
        cdef const char* data = PyUnicode_AsUTF8AndSize(value, &length)
        if length:
            self.varint(field << 3 | 2)
            self.varint(length)
            memcpy(self.buffer + self.size, data, length)
            self.size += length
        return 0

    cdef inline Py_ssize_t open(self, int field) noexcept:
        """Start a nested message, leaving one byte for its length."""
        self.varint(field << 3 | 2)
        self.size += 1
        return self.size

    cdef inline void close(self, Py_ssize_t start) noexcept:
        cdef Py_ssize_t length = self.size - start, extra = 0
        while length >> (7 * (extra + 1)):
            extra += 1
        if extra:
            memmove(self.buffer + start + extra, self.buffer + start, length)
            self.size += extra
        write_varint(self.buffer + start - 1, length)


cdef inline uint8_t* write_varint(uint8_t* out, uint64_t value) noexcept:
    while value > 0x7F:
        out[0] = value | 0x80
        value >>= 7
        out += 1
    out[0] = value
    return out + 1


cdef inline int kind_of(int move, bint drawing) noexcept:
    return 1 + 2 * drawing + (move >> 7)


cdef Py_ssize_t sum_lengths(tuple labels) except -1:
    session_id, opponent, deal_hash, game_id = labels
    return len(session_id) + len(opponent) + len(deal_hash) + len(game_id)
