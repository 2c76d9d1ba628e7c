"""Positions as network inputs, and network outputs as odds of actions. See features.pxd."""

from libc.math cimport INFINITY, expf
from libc.stdlib cimport abs
from libc.string cimport memcpy

from lost_cities_engine.game.position cimport deck_action, hand_sets
from lost_cities_engine.game.state cimport c_rules
from lost_cities_engine.game.table cimport (
    CARD_BITS, HANDSHAKE_SHIFT, MAX_ACTIONS, MAX_RANKS, PILE, CardSet, Expedition, can_play,
    can_take, color_of, count_of, expedition_score, one_of, rank_of, seat_score,
)

include "columns.pxi"

FEATURE_VERSION = 1

cdef enum:
    SHARED_COLUMNS = 18


cpdef int policy_inputs(int n_ranks) noexcept nogil:
    return 7 * (n_ranks + 1) + 54 + SHARED_COLUMNS


cpdef int critic_inputs(int n_ranks) noexcept nogil:
    """The hidden columns start with the deck's count of each rank, and end with a flag that
    only training sets, when the seats play differently."""
    return policy_inputs(n_ranks) + 3 * (n_ranks + 1) + 24


cpdef int policy_outputs(int n_ranks) noexcept nogil:
    return 3 * n_ranks + 3


cpdef int critic_outputs(int n_ranks) noexcept nogil:
    """A policy's columns as advantages, the luck of drawing each rank, a share of the value."""
    return policy_outputs(n_ranks) + n_ranks + 2


def stake(rules):
    cdef CRules numbers = c_rules(rules)
    return stake_of(&numbers)


cdef float stake_of(const CRules* rules) noexcept nogil:
    cdef int faces = rules.n_ranks * (2 * rules.min_rank + rules.n_ranks - 1) // 2
    cdef bint has_bonus = rules.bonus_threshold <= rules.n_ranks + rules.n_handshakes
    return (faces + abs(rules.expedition_penalty) + has_bonus * abs(rules.bonus_amount)) / <float>4


cdef void note_lay(Past* past, int turn, int move) noexcept nogil:
    cdef int seat = turn & 1, color = color_of(move & CARD_BITS)
    if move & PILE:
        past.discarded_at[seat][color] = past.last_discard_at[seat] = turn + 1
        past.discards[seat][color] += past.discards[seat][color] < 255
        past.highest_discard[seat][color] = max(past.highest_discard[seat][color], rank_of(move))
    else:
        past.played_at[seat][color] = turn + 1


cdef inline bint may_take(const Table* table, int color) noexcept nogil:
    # Policies keep the stall rule even under the plain rules, so that their games always end.
    return can_take(table, color) & (table.turn_count < 2 * table.n_cards)


cdef inline Scene scene_of(const Table* table) noexcept nogil:
    cdef Scene scene
    scene.table = table
    scene.per_point = 1 / stake_of(&table.rules)
    scene.per_rank = 1 / <float>table.rules.n_ranks
    scene.face_over_rank = table.rules.min_rank - 1
    scene.penalty = table.rules.expedition_penalty * scene.per_point
    scene.bonus = table.rules.bonus_amount * scene.per_point
    scene.below_bonus = table.rules.bonus_threshold - 1
    scene.every_card = table.rules.n_handshakes * one_of(0) + (2 << table.rules.n_ranks) - 2
    scene.ranks = table.rules.n_ranks + 1
    return scene


cdef void encode_view(
    const Table* table, const Hand* hand, const Past* past, float* out, Py_ssize_t stride
) noexcept nogil:
    """Takes nothing but what the mover may know."""
    cdef Scene scene = scene_of(table)
    cdef CardSet[MAX_COLORS] held
    cdef CardSet unseen, known
    cdef Tally tallied
    cdef float[SHARED_COLUMNS] shared
    cdef float* row
    cdef int color, seat = table.mover, other = 1 - seat
    cdef float secret = table.rules.hand_size, times
    hand_sets(hand, held)
    write_tempo(&scene, seat, held, write_clock(&scene, shared))
    for color in range(table.rules.n_colors):
        tallied = tally(&scene, table.known[other][color])
        secret -= tallied.numbers + tallied.handshakes
    cdef float per_unseen = 1 / clip(table.deck_size + secret, 1, 255)
    cdef float my_share = draws_left(table, seat) * per_unseen
    cdef float their_share = (secret + draws_left(table, other)) * per_unseen
    for color in range(table.rules.n_colors):
        unseen = table.hidden[color] + table.known[seat][color] - held[color]
        known = table.known[other][color]
        row = write_plane(&scene, unseen, out + color * stride)
        row = write_plane(&scene, known, row)
        row = write_expedition(&scene, seat, color, row)
        row = write_expedition(&scene, other, color, row)
        row = write_hand(&scene, seat, color, held[color], unseen, my_share, row)
        row = write_pile(&scene, color, held[color], row)
        row = write_past(&scene, past, color, row)
        times = multiplier(table, other, color)
        tallied = tally(&scene, unseen & fitting(table, other, color))
        row[0] = outlook(&scene, other, color, known, unseen, their_share) * <float>0.7
        row[1] = tallied.numbers * their_share * <float>0.4
        row[2] = tallied.faces * their_share * times
        row[3] = tally(&scene, known & fitting(table, other, color)).faces * times
        tallied = tally(&scene, unseen)
        row[4] = (tallied.numbers + tallied.handshakes) * per_unseen * <float>4
        row[5] = my_share * 2
        memcpy(row + 6, shared, sizeof(shared))


cdef void encode_state(
    const CState* state, const Past* past, float* out, Py_ssize_t stride
) noexcept nogil:
    """Adds the other hand, and so which cards are in the deck, but not their order."""
    cdef const Table* table = &state.table
    cdef Scene scene = scene_of(table)
    cdef CardSet[MAX_COLORS] mine, theirs
    cdef CardSet deck
    cdef float[3] tempo
    cdef float* row
    cdef int color, seat = table.mover, other = 1 - seat
    cdef float per_card = 1 / clip(table.deck_size, 1, 255)
    cdef float my_share = draws_left(table, seat) * per_card
    cdef float their_share = draws_left(table, other) * per_card
    encode_view(table, &state.hands[seat], past, out, stride)
    hand_sets(&state.hands[seat], mine)
    hand_sets(&state.hands[other], theirs)
    write_tempo(&scene, other, theirs, tempo)
    for color in range(table.rules.n_colors):
        deck = table.hidden[color] + table.known[0][color] + table.known[1][color]
        deck -= mine[color] + theirs[color]
        row = write_plane(&scene, deck, out + color * stride + policy_inputs(scene.ranks - 1))
        row = write_hand(&scene, other, color, theirs[color], deck, their_share, row)
        row[0] = outlook(&scene, seat, color, mine[color], deck, my_share) * <float>0.7
        row[1] = tally(&scene, deck & fitting(table, seat, color)).numbers * my_share * <float>0.5
        memcpy(row + 2, tempo, sizeof(tempo))
        row[5] = 0


cdef void list_cells(const Table* table, const Hand* hand, int16_t* cells) noexcept nogil:
    """Give each action id its cell, or NO_CELL if it is illegal or repeats an earlier one.

    Columns 0 to 2 take the pile, play a handshake and discard one. Then come threes: play the
    k-th lowest number that fits, discard it, discard the k-th lowest that does not fit. Counting
    by order and not by rank lets one output learn "play the lowest". The deck has no output.
    """
    cdef int slot, card, color, row, previous = -1, fit = 0, unfit = 0, deck = deck_action(table)
    cdef bint fits
    for slot in range(deck + 1 + table.rules.n_colors):
        cells[slot] = NO_CELL
    if table.drawing:
        cells[deck] = 0
        for color in range(table.rules.n_colors):
            if may_take(table, color):
                cells[deck + 1 + color] = color << CELL_BITS
        return
    for slot in range(table.rules.hand_size):
        card = hand.cards[slot]
        if card == previous:
            continue
        if color_of(card) != color_of(previous):
            fit = unfit = 0
        previous, row = card, color_of(card) << CELL_BITS
        fits = can_play(table, table.mover, card)
        if rank_of(card) == 0:
            cells[2 * slot], cells[2 * slot + 1] = row + 1 if fits else NO_CELL, row + 2
        elif fits:
            fit += 3
            cells[2 * slot], cells[2 * slot + 1] = row + fit, row + fit + 1
        else:
            unfit += 3
            cells[2 * slot + 1] = row + unfit + 2


cdef void action_odds(
    const CRules* rules, const int16_t* cells, const float* outputs, Py_ssize_t stride, float* odds
) noexcept nogil:
    """The softmax of the actions' outputs, where the deck always scores 0."""
    cdef int action, cell, deck = 2 * rules.hand_size, count = deck + 1 + rules.n_colors
    cdef int index, n_legal = 0
    cdef uint8_t[MAX_ACTIONS] legal
    cdef float[MAX_ACTIONS] scores
    cdef float best = -INFINITY, total = 0
    for action in range(count):
        odds[action], legal[n_legal] = 0, action
        n_legal += cells[action] != NO_CELL
    for index in range(n_legal):
        cell = cells[legal[index]]
        scores[index] = outputs[(cell >> CELL_BITS) * stride + (cell & (1 << CELL_BITS) - 1)]
    if legal[0] == deck:
        scores[0] = 0
    for index in range(n_legal):
        best = clip(scores[index], best, INFINITY)
    for index in range(n_legal):
        # The floor keeps denormals out, which are slow, and makes a NaN harmless.
        scores[index] = expf(clip(scores[index] - best, -40, 0))
        total += scores[index]
    for index in range(n_legal):
        odds[legal[index]] = scores[index] / total
