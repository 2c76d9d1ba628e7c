# The C API of the game: full states, views, and the actions of the wire contract.
#
# Every function is `noexcept nogil`, allocates nothing and checks nothing; the structs are
# fixed in size and can be copied by assignment. With H the hand size, action 2*slot plays,
# 2*slot + 1 discards, 2*H draws from the deck and 2*H + 1 + color takes from a pile.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from lost_cities_engine.game.rng cimport shuffle
from lost_cities_engine.game.table cimport (
    CARD_BITS, MAX_CARDS, MAX_COLORS, MAX_HAND, PILE, CardSet, CRules, Table, Undo, can_play,
    can_take, cards_held, color_of, last_was_draw, list_cards, make_move, one_of, pile_top,
    rank_of, set_table, unmake_move,
)

cdef enum:
    NO_CARD = 0xFF

cdef struct Hand:
    uint8_t cards[MAX_HAND]  # sorted, then NO_CARD

# All that one seat may know. Policies and bots get this and never a CState.
cdef struct CView:
    Table table
    Hand hand
    uint8_t seat

cdef struct CState:
    Table table
    Hand hands[2]
    uint8_t order[MAX_CARDS]  # the shuffle: both hands alternately, then the deck as drawn


# The hand is edited as sixteen lanes with no branch, which compilers turn into vector code.
cdef inline void add_card(Hand* hand, uint8_t card) noexcept nogil:
    cdef uint8_t below[MAX_HAND + 1]
    cdef uint8_t higher
    cdef int slot
    below[0] = 0
    memcpy(&below[1], hand.cards, MAX_HAND)
    for slot in range(MAX_HAND):
        higher = below[slot] if below[slot] > card else card
        hand.cards[slot] = higher if higher < hand.cards[slot] else hand.cards[slot]


cdef inline void remove_card(Hand* hand, uint8_t card) noexcept nogil:
    cdef uint8_t above[MAX_HAND + 1]
    cdef uint8_t own, following
    cdef int slot
    memcpy(above, hand.cards, MAX_HAND)
    above[MAX_HAND] = NO_CARD
    for slot in range(MAX_HAND):
        own, following = hand.cards[slot], above[slot + 1]
        hand.cards[slot] = own if own < card else following


cdef inline void fill_hand(Hand* hand, const uint8_t* cards, int count) noexcept nogil:
    cdef int index
    memset(hand.cards, NO_CARD, MAX_HAND)
    for index in range(count):
        add_card(hand, cards[index])


cdef inline int slot_of(const Hand* hand, int card) noexcept nogil:
    """The first slot that holds the card, or -1."""
    cdef int slot
    for slot in range(MAX_HAND):
        if hand.cards[slot] == card:
            return slot
    return -1


cdef inline int deck_action(const Table* table) noexcept nogil:
    return 2 * table.rules.hand_size


cdef inline int list_actions(const Table* table, const Hand* hand, uint8_t* out) noexcept nogil:
    """Write the mover's legal actions, ascending, to MAX_ACTIONS bytes; return their number."""
    cdef int index, count = 0, deck = deck_action(table), seat = table.mover
    cdef int hand_size = table.rules.hand_size, n_colors = table.rules.n_colors
    if table.terminal:
        return 0
    if table.drawing:
        out[0] = deck
        count = 1
        for index in range(n_colors):
            out[count] = deck + 1 + index
            count += can_take(table, index)
        return count
    for index in range(hand_size):
        out[count] = 2 * index
        count += can_play(table, seat, hand.cards[index])
        out[count] = 2 * index + 1
        count += 1
    return count


cdef inline bint is_legal(const Table* table, const Hand* hand, long action) noexcept nogil:
    """Whether the mover, holding that hand, may take the action. Any number is safe here."""
    cdef int deck = deck_action(table)
    if table.terminal or action < 0 or action > deck + table.rules.n_colors:
        return False
    if table.drawing:
        return action == deck or (action > deck and can_take(table, action - deck - 1))
    return action < deck and (action & 1 or can_play(table, table.mover, hand.cards[action >> 1]))


cdef inline int move_of(const Table* table, const Hand* hand, int action) noexcept nogil:
    """The public move that a legal action makes."""
    cdef int pile = action - deck_action(table) - 1
    if not table.drawing:
        return hand.cards[action >> 1] | (action & 1) * PILE
    return 0 if pile < 0 else pile_top(table, pile) | PILE


cdef inline int action_of(const Table* table, const Hand* hand, int move) noexcept nogil:
    """The inverse of `move_of`. Negative if the card to lay is not in the hand."""
    if not table.drawing:
        return 2 * slot_of(hand, move & CARD_BITS) + (move >> 7)
    return deck_action(table) + (1 + color_of(move & CARD_BITS) if move & PILE else 0)


cdef inline uint8_t* deck_of(CState* state) noexcept nogil:
    """The `table.deck_size` cards still in the deck, the next to be drawn first."""
    return state.order + state.table.n_cards - state.table.deck_size


cdef inline void swap_deck(CState* state, int first, int second) noexcept nogil:
    """Exchange two cards of the deck, 0 being the top. Swapping again restores it."""
    cdef uint8_t* deck = deck_of(state)
    deck[first], deck[second] = deck[second], deck[first]


cdef inline void deal_hands(CState* state) noexcept nogil:
    """Give out the first cards of `order`, on a table that has just been set."""
    cdef int index
    memset(state.hands, NO_CARD, sizeof(state.hands))
    for index in range(2 * state.table.rules.hand_size):
        add_card(&state.hands[index & 1], state.order[index])


cdef inline void deal_state(
    CState* state, const CRules* rules, bint stall_rule, uint64_t* rng
) noexcept nogil:
    set_table(&state.table, rules, stall_rule)
    list_cards(state.table.hidden, rules.n_colors, state.order)
    shuffle(state.order, state.table.n_cards, rng)
    deal_hands(state)


cdef inline Undo push_action(CState* state, int action) noexcept nogil:
    """Take a legal action. Hand the result to `pop_action` to take it back."""
    cdef Hand* hand = &state.hands[state.table.mover]
    cdef int move = move_of(&state.table, hand, action)
    if state.table.drawing:
        add_card(hand, move & CARD_BITS if move else deck_of(state)[0])
    else:
        remove_card(hand, move & CARD_BITS)
    return make_move(&state.table, move)


cdef inline void pop_action(CState* state, Undo undo) noexcept nogil:
    cdef bint drew = last_was_draw(&state.table)
    unmake_move(&state.table, undo)
    cdef Hand* hand = &state.hands[state.table.mover]
    if drew:
        remove_card(hand, undo.move & CARD_BITS if undo.move else deck_of(state)[0])
    else:
        add_card(hand, undo.move & CARD_BITS)


cdef inline void see(const CState* state, int seat, CView* view) noexcept nogil:
    view.table = state.table
    view.hand = state.hands[seat]
    view.seat = seat


cdef inline void hand_sets(const Hand* hand, CardSet* out) noexcept nogil:
    """The hand as MAX_COLORS sets."""
    cdef int slot
    memset(out, 0, MAX_COLORS * sizeof(CardSet))
    for slot in range(MAX_HAND):
        if hand.cards[slot] == NO_CARD:
            break
        out[color_of(hand.cards[slot])] += one_of(rank_of(hand.cards[slot]))


cdef inline void unseen_sets(const CView* view, CardSet* out) noexcept nogil:
    """As MAX_COLORS sets, the cards that could be either in the deck or in the other hand."""
    cdef int color
    hand_sets(&view.hand, out)
    for color in range(MAX_COLORS):
        out[color] = view.table.hidden[color] + view.table.known[view.seat][color] - out[color]


cdef inline void sample_state(const CView* view, CState* state, uint64_t* rng) noexcept nogil:
    """Deal the unseen cards uniformly. The part of `order` already drawn is left unset."""
    cdef CardSet unseen[MAX_COLORS]
    cdef uint8_t cards[MAX_CARDS]
    cdef int other = 1 - view.seat, n_colors = view.table.rules.n_colors
    cdef int known = list_cards(view.table.known[other], n_colors, cards)
    cdef int held = cards_held(&view.table, other)
    unseen_sets(view, unseen)
    shuffle(cards + known, list_cards(unseen, n_colors, cards + known), rng)
    state.table = view.table
    state.hands[view.seat] = view.hand
    fill_hand(&state.hands[other], cards, held)
    memcpy(deck_of(state), cards + held, view.table.deck_size)
