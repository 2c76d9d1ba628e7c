# The groups of columns that make up a colour's row. Each writer returns the next free column.
# Any change here changes what saved weights mean: raise FEATURE_VERSION with it.

cdef enum:
    NUMBERS = 0xFFFE  # the bits of a CardSet that are not handshakes
    EVERY_HANDSHAKE = 0xFF0000

cdef extern from *:
    """
    /* Left alone, GCC clips with branches, which a position's numbers keep mispredicting. */
    #ifdef __SSE__
    #include <xmmintrin.h>
    #define clip(x, least, most) _mm_cvtss_f32( \\
        _mm_min_ss(_mm_max_ss(_mm_set_ss(x), _mm_set_ss(least)), _mm_set_ss(most)))
    #else
    #define clip(x, least, most) fminf(fmaxf(x, least), most)
    #endif
    """
    float clip(float value, float least, float most) noexcept nogil

cdef float[256][8] BITS
cdef float[1 << MAX_RANKS][2] SUMS  # of a set of numbers: how many, and the sum of their ranks
cdef int bits, place
for bits in range(256):
    for place in range(8):
        BITS[bits][place] = bits >> place & 1
for place in range(MAX_RANKS):
    for bits in range(1 << place):
        SUMS[bits | 1 << place][0] = SUMS[bits][0] + 1
        SUMS[bits | 1 << place][1] = SUMS[bits][1] + place + 1

# What every writer needs to know of the position. Points are in stakes, so that any rules scale.
cdef struct Scene:
    const Table* table
    float per_point
    float per_rank
    float face_over_rank
    float penalty
    float bonus
    float below_bonus  # the longest expedition that earns none
    CardSet every_card
    int ranks

cdef struct Tally:
    float numbers
    float handshakes
    float faces  # in stakes


cdef inline Tally tally(const Scene* scene, CardSet cards) noexcept nogil:
    cdef const float* sums = SUMS[(cards & NUMBERS) >> 1]
    cdef Tally total
    total.numbers = sums[0]
    total.handshakes = count_of(cards, 0)
    total.faces = (sums[1] + sums[0] * scene.face_over_rank) * scene.per_point
    return total


cdef inline CardSet fitting(const Table* table, int seat, int color) noexcept nogil:
    """A mask of the cards that the seat can still play."""
    cdef int lowest = table.expeditions[seat][color].lowest_rank
    return NUMBERS & -(1 << lowest) | (lowest == 0) * EVERY_HANDSHAKE


cdef inline CardSet lowest_of(CardSet cards) noexcept nogil:
    cards &= NUMBERS
    return cards & -cards


cdef inline CardSet below(CardSet number) noexcept nogil:
    return (number - (number != 0)) & NUMBERS


cdef inline float multiplier(const Table* table, int seat, int color) noexcept nogil:
    return 1 + count_of(table.expeditions[seat][color].cards, 0)


cdef inline float* write_plane(const Scene* scene, CardSet cards, float* out) noexcept nogil:
    """The number of cards of each rank. It spills past its end, so scalars must follow it."""
    memcpy(out, BITS[cards & 255], sizeof(BITS[0]))
    memcpy(out + 8, BITS[cards >> 8 & 255], sizeof(BITS[0]))
    out[0] = count_of(cards, 0)
    return out + scene.ranks


cdef inline float outlook(
    const Scene* scene, int seat, int color, CardSet held, CardSet pool, float share
) noexcept nogil:
    """The score after playing every held card that fits, and a share of those in the pool."""
    cdef CardSet fits = fitting(scene.table, seat, color)
    cdef Tally sure = tally(scene, scene.table.expeditions[seat][color].cards + (held & fits))
    cdef Tally hoped = tally(scene, pool & fits)
    cdef float length = sure.numbers + sure.handshakes + share * hoped.numbers
    cdef float points = sure.faces + share * hoped.faces
    return (points + scene.penalty) * (<float>1 + sure.handshakes) + (
        clip(length - scene.below_bonus, 0, 1) * scene.bonus
    )


cdef inline float* write_expedition(
    const Scene* scene, int seat, int color, float* out
) noexcept nogil:
    """One plane and 5 scalars."""
    cdef const Table* table = scene.table
    cdef const Expedition* expedition = &table.expeditions[seat][color]
    cdef CardSet fits = fitting(table, seat, color)
    out = write_plane(scene, fits & (NUMBERS | one_of(0)), out)
    out[0] = expedition.length > 0
    out[1] = count_of(expedition.cards, 0)
    out[2] = expedition.length * <float>0.3
    out[3] = expedition_score(table, seat, color) * scene.per_point * <float>0.7
    out[4] = clip(expedition.length + 3 - table.rules.bonus_threshold, 0, 3) * <float>0.5
    return out + 5


cdef inline float* write_hand(
    const Scene* scene, int seat, int color, CardSet held, CardSet pool, float share, float* out
) noexcept nogil:
    """Two planes and 18 scalars. The seat can expect to draw that share of the pool."""
    cdef const Table* table = scene.table
    cdef CardSet fits = fitting(table, seat, color), wanted = fitting(table, 1 - seat, color)
    cdef CardSet first = lowest_of(held & fits), second = lowest_of((held & fits) - first)
    cdef CardSet spare = lowest_of(held & ~fits)
    cdef Tally usable = tally(scene, held & fits), coming = tally(scene, pool & fits)
    cdef Tally skipped = tally(scene, pool & fits & below(first))
    cdef float own = multiplier(table, seat, color), other = multiplier(table, 1 - seat, color)
    cdef float first_face = tally(scene, first).faces
    out = write_plane(scene, held & fits, out)
    out = write_plane(scene, held & ~fits, out)
    out[0] = (usable.numbers + usable.handshakes) * <float>0.5
    out[1] = usable.faces * own
    out[2] = outlook(scene, seat, color, held, 0, 0) * <float>0.7
    out[3] = outlook(scene, seat, color, held, pool, share) * <float>0.7
    out[4] = coming.numbers * share * <float>0.5
    out[5] = coming.faces * share * own
    out[6] = first != 0
    out[7] = first_face * <float>3
    out[8] = (first != 0) & (skipped.numbers == 0)
    out[9] = skipped.numbers * <float>0.4
    out[10] = skipped.faces * share * own * <float>2
    out[11] = tally(scene, pool & fits & below(second)).numbers * <float>0.3
    out[12] = (first & wanted != 0) * first_face * other * <float>2
    out[13] = spare != 0
    out[14] = spare & ~wanted != 0
    out[15] = tally(scene, spare & wanted).faces * other * <float>2
    out[16] = tally(scene, held & wanted).faces * other * <float>0.7
    out[17] = <float>0.5 * clip(
        table.expeditions[seat][color].length + 2 + usable.numbers + usable.handshakes
        - scene.below_bonus, 0, 4
    )
    return out + 18


cdef inline CardSet from_top(const Table* table, int color, int depth) noexcept nogil:
    """A pile's card, or none if it is too short. This has no branch to mispredict."""
    cdef int place = table.pile_size[color] - depth, there = place >= 0
    cdef int rank = rank_of(table.piles[color][place * there])
    return <CardSet>there << rank + (rank == 0) * HANDSHAKE_SHIFT


cdef inline float* write_pile(
    const Scene* scene, int color, CardSet held, float* out
) noexcept nogil:
    """One plane and 13 scalars."""
    cdef const Table* table = scene.table
    cdef int index, seat, size = table.pile_size[color]
    cdef CardSet fits, pile = scene.every_card - table.hidden[color]
    cdef CardSet top = from_top(table, color, 1), second = from_top(table, color, 2)
    cdef float times
    for seat in range(2):
        pile -= table.known[seat][color] + table.expeditions[seat][color].cards
    out = write_plane(scene, top, out)
    for index in range(2):
        seat = table.mover ^ index
        fits, times = fitting(table, seat, color), multiplier(table, seat, color)
        out[0] = top & fits != 0
        out[1] = tally(scene, top & fits).faces * times * <float>2
        out[2] = (second & fits != 0) * <float>0.5 + tally(scene, second & fits).faces * times
        out[3] = tally(scene, pile & fits).faces * times
        out += 4
    fits = fitting(table, table.mover, color)
    out[0] = top & fits & below(lowest_of(held & fits)) != 0
    out[1] = size * <float>0.3
    out[2] = color == table.pending_color
    out[3] = table.drawing & may_take(table, color)
    out[4] = count_of(pile, 0) * <float>0.5
    return out + 5


cdef inline float recency(const Table* table, int turn) noexcept nogil:
    return 3 * (turn != 0) / <float>(table.turn_count + 4 - turn)


cdef inline float* write_past(
    const Scene* scene, const Past* past, int color, float* out
) noexcept nogil:
    """Seven scalars, mostly on what the other seat has done with the colour."""
    cdef const Table* table = scene.table
    cdef int seat = table.mover, other = 1 - seat
    out[0] = recency(table, past.played_at[other][color])
    out[1] = recency(table, past.discarded_at[other][color])
    out[2] = past.last_discard_at[other] > past.played_at[other][color]
    out[3] = clip(past.discards[other][color], 0, 4) * <float>0.5
    out[4] = past.highest_discard[other][color] * scene.per_rank * <float>2
    out[5] = recency(table, past.discarded_at[seat][color])
    out[6] = past.discarded_at[seat][color] > past.discarded_at[other][color]
    return out + 7


cdef inline int turns_left(const Table* table, int seat) noexcept nogil:
    """How many more cards the seat will lay if nobody takes from a pile."""
    if seat != table.mover:
        return table.deck_size >> 1
    return (table.deck_size + 1 >> 1) - table.drawing


cdef inline int draws_left(const Table* table, int seat) noexcept nogil:
    """How many deck cards the seat will draw in time to lay them."""
    return max(table.deck_size - 1 - (seat != table.mover), 0) >> 1


cdef inline float* write_tempo(
    const Scene* scene, int seat, const CardSet* held, float* out
) noexcept nogil:
    """Three scalars: the cards waiting to be played, against the turns left for them."""
    cdef float waiting = 0
    cdef Tally usable
    cdef int color
    for color in range(scene.table.rules.n_colors):
        usable = tally(scene, held[color] & fitting(scene.table, seat, color))
        waiting += (usable.numbers + usable.handshakes) * (
            scene.table.expeditions[seat][color].length != 0
        )
    cdef float slack = turns_left(scene.table, seat) - waiting
    out[0] = waiting * <float>0.25
    out[1] = clip(slack * <float>0.2, -2, 2)
    out[2] = clip(slack * <float>0.5, -1, 1)
    return out + 3


cdef inline float* write_clock(const Scene* scene, float* out) noexcept nogil:
    """Fifteen scalars that hold for every colour."""
    cdef const Table* table = scene.table
    cdef int deck = table.deck_size, full = table.n_cards - 2 * table.rules.hand_size
    out[0] = 1
    out[1] = table.drawing
    out[2] = table.mover * <float>0.25
    out[3] = deck * <float>0.04
    out[4] = deck & 1
    out[5] = clip(20 - deck, 0, 20) * <float>0.1
    out[6] = clip(10 - deck, 0, 10) * <float>0.2
    out[7] = (deck & 1) * out[6]
    out[8] = deck == 1
    out[9] = deck == 2
    out[10] = deck == 3
    out[11] = clip((table.turn_count - full + deck) * <float>0.05, 0, 3)
    out[12] = (table.rules.n_colors - 5) * <float>0.5
    out[13] = seat_score(table, table.mover) * scene.per_point * <float>0.1
    out[14] = seat_score(table, 1 - table.mover) * scene.per_point * <float>0.1
    return out + 15
