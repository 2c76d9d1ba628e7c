# What a GameState and a View have in common: the table, its history and the byte header.

cdef enum:
    FORMAT_VERSION = 1
    STATE_TAG = 0x53  # "S"
    VIEW_TAG = 0x56  # "V"
    RULES_OFFSET = 3  # after the tag, the format version and the stall rule
    HEADER_SIZE = 35

cdef tuple CARDS = tuple([Card(color_of(code), rank_of(code)) for code in range(CARD_BITS + 1)])
cdef tuple PHASES = (Phase.CARD, Phase.DRAW)
cdef tuple KINDS = (Kind.PLAY, Kind.DISCARD, Kind.DRAW_DECK, Kind.DRAW_PILE)
# By an action's place in a round of four, and then by its byte.
cdef tuple MOVES = tuple([
    Move(code >> 9, *kind_and_card(code & 255, code >> 8 & 1)) for code in range(4 << 8)
])


@cython.no_gc  # it refers only to its rules, so it is in no cycle
cdef class _Game:
    def __init__(self):
        raise TypeError("start from GameState.deal, from_deal or from_bytes")

    def __dealloc__(self):
        PyMem_Free(self.log)

    def __repr__(self):
        return f"<{type(self).__name__}: {self.rules.name}, after {self.version} actions>"

    cdef int reserve(self, int count) except -1:
        cdef int capacity = count + count // 2 + 16
        cdef void* grown = PyMem_Realloc(self.log, capacity * sizeof(Undo))
        if grown == NULL:
            raise MemoryError
        self.log, self.capacity = <Undo*>grown, capacity
        return 0

    cdef int copy_past(self, _Game source) except -1:
        self.rules, self.version = source.rules, source.version
        self.reserve(source.version)
        if source.version:
            memcpy(self.log, source.log, source.version * sizeof(Undo))
        return 0

    @property
    def current_player(self):
        return self.table.mover

    @property
    def phase(self):
        return PHASES[self.table.drawing]

    @property
    def terminal(self):
        return self.table.terminal != 0

    @property
    def turn_count(self):
        return self.table.turn_count

    @property
    def deck_size(self):
        return self.table.deck_size

    @property
    def stall_rule(self):
        return self.table.stall_turn != NEVER

    @property
    def pending_color(self):
        return None if self.table.pending_color == NO_COLOR else self.table.pending_color

    @property
    def piles(self):
        return tuple([
            card_tuple(self.table.piles[color], self.table.pile_size[color])
            for color in range(self.table.rules.n_colors)
        ])

    @property
    def history(self):
        cdef int index
        return tuple([
            MOVES[(index & 3) << 8 | self.log[index].move] for index in range(self.version)
        ])

    def expeditions(self, int seat):
        cdef CardSet sets[MAX_COLORS]
        cdef int color
        checked_seat(seat)
        rows = []
        for color in range(self.table.rules.n_colors):
            memset(sets, 0, sizeof(sets))
            sets[color] = self.table.expeditions[seat][color].cards
            rows.append(set_tuple(sets, color + 1))
        return tuple(rows)

    def expedition_scores(self, int seat):
        checked_seat(seat)
        return tuple([
            expedition_score(self.table, seat, color) for color in range(self.table.rules.n_colors)
        ])

    def known_cards(self, int seat):
        return set_tuple(self.table.known[checked_seat(seat)], self.table.rules.n_colors)

    def cards_held(self, int seat):
        return cards_held(self.table, checked_seat(seat))

    def score(self, int seat):
        return seat_score(self.table, checked_seat(seat))


cdef CRules c_rules(object rules) except *:
    if type(rules) is not Rules:
        raise TypeError(f"expected Rules, not {type(rules).__name__}")
    cdef bytes packed = rules.packed
    cdef CRules numbers
    memcpy(&numbers, <const char*>packed, sizeof(CRules))
    return numbers


cdef inline int checked_seat(int seat) except -1:
    if seat != 0 and seat != 1:
        raise InputError(f"a seat is 0 or 1, not {seat}")
    return seat


cdef uint64_t checked_seed(seed) except? 0:
    if seed is None:
        return secrets.randbits(64)
    try:
        return seed
    except OverflowError:
        raise InputError(f"a seed is a whole number from 0 to 2**64 - 1, not {seed}") from None


cdef int checked_action(const Table* table, const Hand* hand, action) except -1:
    cdef long number
    try:
        number = action if type(action) is int else action.__index__()
    except (AttributeError, OverflowError, TypeError):
        number = -1
    if is_legal(table, hand, number):
        return number
    if table.terminal:
        raise IllegalActionError("the game is over")
    raise IllegalActionError(
        f"action {action!r:.40} is not legal here; the legal ones are {action_ids(table, hand)}"
    )


cdef list action_ids(const Table* table, const Hand* hand):
    cdef uint8_t actions[MAX_ACTIONS]
    cdef int index
    return [actions[index] for index in range(list_actions(table, hand, actions))]


cdef tuple kind_and_card(int move, bint drawing):
    card = None if drawing and not move else CARDS[move & CARD_BITS]
    return KINDS[2 * drawing + (move >> 7)], card


cdef int card_byte(card) except -1:
    color, rank = card
    if not (0 <= color < MAX_COLORS and 0 <= rank <= MAX_RANKS):
        raise InputError(f"there is no card of colour {color} and rank {rank}")
    return make_card(color, rank)


cdef tuple card_tuple(const uint8_t* cards, int count):
    cdef int index
    return tuple([CARDS[cards[index]] for index in range(count)])


cdef tuple set_tuple(const CardSet* sets, int n_colors):
    cdef uint8_t cards[MAX_CARDS]
    return card_tuple(cards, list_cards(sets, n_colors, cards))


cdef bint take_cards(CardSet* sets, const uint8_t* cards, int count) noexcept:
    """Remove the cards from MAX_COLORS sets; False if one of them is not there."""
    cdef int index, card
    for index in range(count):
        card = cards[index]
        if card > CARD_BITS or not count_of(sets[color_of(card)], rank_of(card)):
            return False
        sets[color_of(card)] -= one_of(rank_of(card))
    return True


cdef bytes write_game(_Game game, int tag, const uint8_t* private, int private_size):
    """The header, then what is private, then one byte for each public move."""
    cdef bytes data = PyBytes_FromStringAndSize(NULL, HEADER_SIZE + private_size + game.version)
    cdef uint8_t* out = data
    cdef int index
    out[0], out[1], out[2] = tag, FORMAT_VERSION, game.table.stall_turn != NEVER
    memcpy(out + RULES_OFFSET, &game.table.rules, sizeof(CRules))
    memcpy(out + HEADER_SIZE, private, private_size)
    for index in range(game.version):
        out[HEADER_SIZE + private_size + index] = game.log[index].move
    return data


cdef tuple read_header(bytes data, int tag):
    what = "game state" if tag == STATE_TAG else "view"
    if len(data) < 2 or data[0] != tag:
        raise InputError(f"these bytes are not a {what}")
    if data[1] != FORMAT_VERSION:
        raise InputError(
            f"this {what} has format version {data[1]}; this release reads {<int>FORMAT_VERSION}"
        )
    if not HEADER_SIZE <= len(data) < 1 << 30 or data[2] > 1:
        raise InputError(f"corrupt {what}: bad header")
    return unpack_rules(data[RULES_OFFSET:HEADER_SIZE]), data[2]
