# The public half of a game: everything that both seats and any spectator can know.
#
# Nothing here checks its arguments. A card is one byte, `color << 4 | rank`, so bytes sort as
# cards do. A move is one byte too: the card laid or taken (0 for the deck), plus PILE if a pile
# gave or received it. The phase tells a lay from a draw.

from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t
from libc.string cimport memset

cdef extern from *:
    int leading_zeros "__builtin_clz"(unsigned int) noexcept nogil

cdef enum:
    MAX_COLORS = 8
    MAX_RANKS = 15
    MAX_COLOR_CARDS = 20
    MAX_CARDS = 160
    MAX_HAND = 16
    MAX_ACTIONS = 41
    PILE = 0x80
    CARD_BITS = 0x7F
    HANDSHAKE_SHIFT = 16
    NO_COLOR = -1
    NEVER = 0x7FFFFFFF

# Cards of one colour: bit r for rank r, and the number of handshakes from bit 16 up.
# Sets that do not overlap add and subtract as plain integers.
ctypedef uint32_t CardSet

cdef struct CRules:
    int32_t n_colors
    int32_t n_ranks
    int32_t min_rank
    int32_t n_handshakes
    int32_t hand_size
    int32_t expedition_penalty
    int32_t bonus_threshold
    int32_t bonus_amount

cdef struct Expedition:
    CardSet cards
    uint8_t length
    uint8_t rank_sum
    uint8_t lowest_rank  # of a card that can still be played here

cdef struct Table:
    CRules rules
    int32_t stall_turn  # from this turn on only the deck may be drawn from; NEVER if plain
    int32_t turn_count
    uint8_t n_cards
    uint8_t deck_size
    uint8_t mover
    uint8_t drawing
    uint8_t terminal
    int8_t pending_color  # the pile discarded to in this turn, or NO_COLOR
    uint8_t pile_size[MAX_COLORS]
    uint8_t piles[MAX_COLORS][MAX_COLOR_CARDS]  # bottom to top
    Expedition expeditions[2][MAX_COLORS]
    CardSet known[2][MAX_COLORS]  # in that seat's hand for all to know: taken from a pile
    CardSet hidden[MAX_COLORS]  # in the deck, or in a hand and not known

# What it takes to reverse one action. All of it is public.
cdef struct Undo:
    uint8_t move
    uint8_t was_known
    int8_t pending_color


cdef inline int color_of(int card) noexcept nogil:
    return card >> 4


cdef inline int rank_of(int card) noexcept nogil:
    return card & 15


cdef inline int make_card(int color, int rank) noexcept nogil:
    return color << 4 | rank


cdef inline int face_of(const CRules* rules, int rank) noexcept nogil:
    return rules.min_rank + rank - 1 if rank else 0


cdef inline CardSet one_of(int rank) noexcept nogil:
    return (<CardSet>1) << (rank if rank else HANDSHAKE_SHIFT)


cdef inline int count_of(CardSet cards, int rank) noexcept nogil:
    return (cards >> rank) & 1 if rank else cards >> HANDSHAKE_SHIFT


cdef inline int list_cards(const CardSet* sets, int n_colors, uint8_t* out) noexcept nogil:
    """Write the cards of one set per colour in sorted order, and return their number."""
    cdef int color, rank, count = 0
    for color in range(n_colors):
        for _ in range(count_of(sets[color], 0)):
            out[count] = make_card(color, 0)
            count += 1
        for rank in range(1, MAX_RANKS + 1):
            if count_of(sets[color], rank):
                out[count] = make_card(color, rank)
                count += 1
    return count


cdef inline void set_table(Table* table, const CRules* rules, bint stall_rule) noexcept nogil:
    """The table just after the deal."""
    cdef int color
    memset(table, 0, sizeof(Table))
    table.rules = rules[0]
    table.n_cards = rules.n_colors * (rules.n_ranks + rules.n_handshakes)
    table.deck_size = table.n_cards - 2 * rules.hand_size
    table.stall_turn = 2 * table.n_cards if stall_rule else NEVER
    table.pending_color = NO_COLOR
    for color in range(rules.n_colors):
        table.hidden[color] = rules.n_handshakes * one_of(0) + (2 << rules.n_ranks) - 2


cdef inline int expedition_score(const Table* table, int seat, int color) noexcept nogil:
    cdef const Expedition* expedition = &table.expeditions[seat][color]
    cdef const CRules* rules = &table.rules
    if expedition.length == 0:
        return 0
    cdef int handshakes = count_of(expedition.cards, 0)
    cdef int faces = expedition.rank_sum + (expedition.length - handshakes) * (rules.min_rank - 1)
    cdef int bonus = rules.bonus_amount if expedition.length >= rules.bonus_threshold else 0
    return (faces + rules.expedition_penalty) * (1 + handshakes) + bonus


cdef inline int seat_score(const Table* table, int seat) noexcept nogil:
    cdef int color, total = 0
    for color in range(table.rules.n_colors):
        total += expedition_score(table, seat, color)
    return total


cdef inline int seat_margin(const Table* table, int seat) noexcept nogil:
    return seat_score(table, seat) - seat_score(table, 1 - seat)


cdef inline int cards_held(const Table* table, int seat) noexcept nogil:
    # A game that ended on a draw left full hands; one that had no deck ended on a lay.
    cdef bint drew_last = table.terminal and table.turn_count > 0
    cdef bint one_short = seat == table.mover and table.drawing != 0 and not drew_last
    return table.rules.hand_size - one_short


cdef inline bint can_play(const Table* table, int seat, int card) noexcept nogil:
    return rank_of(card) >= table.expeditions[seat][color_of(card)].lowest_rank


cdef inline bint can_take(const Table* table, int color) noexcept nogil:
    return (
        (table.pile_size[color] != 0)
        & (color != table.pending_color)
        & (table.turn_count < table.stall_turn)
    )


cdef inline int pile_top(const Table* table, int color) noexcept nogil:
    return table.piles[color][table.pile_size[color] - 1]


cdef inline Undo make_move(Table* table, int move) noexcept nogil:
    cdef int card = move & CARD_BITS, seat = table.mover
    cdef int color = color_of(card), rank = rank_of(card)
    cdef CardSet one = one_of(rank)
    cdef Expedition* expedition
    cdef Undo undo
    undo.move = move
    undo.was_known = False
    undo.pending_color = table.pending_color
    if table.drawing:
        if move & PILE:
            table.pile_size[color] -= 1
            table.known[seat][color] += one
        else:
            table.deck_size -= 1
        table.pending_color = NO_COLOR
        table.turn_count += 1
        if table.deck_size:
            table.mover = 1 - seat
            table.drawing = False
    else:
        undo.was_known = count_of(table.known[seat][color], rank) != 0
        table.known[seat][color] -= one * undo.was_known
        table.hidden[color] -= one * (1 - undo.was_known)
        if move & PILE:
            table.piles[color][table.pile_size[color]] = card
            table.pile_size[color] += 1
            table.pending_color = color
        else:
            expedition = &table.expeditions[seat][color]
            expedition.cards += one
            expedition.length += 1
            expedition.rank_sum += rank
            expedition.lowest_rank = rank + (rank != 0)
        table.drawing = True
    table.terminal = table.deck_size == 0
    return undo


cdef inline bint last_was_draw(const Table* table) noexcept nogil:
    return table.turn_count > 0 and (table.terminal or not table.drawing)


cdef inline void unmake_move(Table* table, Undo undo) noexcept nogil:
    cdef int card = undo.move & CARD_BITS
    cdef int color = color_of(card), rank = rank_of(card)
    cdef CardSet one = one_of(rank), numbers
    cdef Expedition* expedition
    if last_was_draw(table):
        table.turn_count -= 1
        table.mover = table.turn_count & 1
        table.drawing = True
        if undo.move & PILE:
            table.piles[color][table.pile_size[color]] = card
            table.pile_size[color] += 1
            table.known[table.mover][color] -= one
        else:
            table.deck_size += 1
    else:
        table.drawing = False
        table.known[table.mover][color] += one * undo.was_known
        table.hidden[color] += one * (1 - undo.was_known)
        if undo.move & PILE:
            table.pile_size[color] -= 1
        else:
            expedition = &table.expeditions[table.mover][color]
            expedition.cards -= one
            expedition.length -= 1
            expedition.rank_sum -= rank
            numbers = expedition.cards & 0xFFFF
            expedition.lowest_rank = 32 - leading_zeros(numbers) if numbers else 0
    table.pending_color = undo.pending_color
    table.terminal = False
