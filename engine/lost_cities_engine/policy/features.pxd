# What the networks read, and how their outputs become actions.
#
# A position is one row of floats per colour, seen from the mover's seat. A critic's row is a
# policy's row followed by columns about the hidden cards. `stride` is the distance, in floats,
# from one colour's row to the next.

from libc.stdint cimport int16_t, int32_t, uint8_t

from lost_cities_engine.game.position cimport CState, Hand
from lost_cities_engine.game.table cimport MAX_COLORS, CRules, Table

cdef enum:
    # A cell names the output that scores an action: `color << CELL_BITS | column`.
    CELL_BITS = 6
    NO_CELL = -1

# The public history, boiled down to what hints at a hand. Turns count from 1; 0 is never.
cdef struct Past:
    int32_t played_at[2][MAX_COLORS]
    int32_t discarded_at[2][MAX_COLORS]
    int32_t last_discard_at[2]
    uint8_t discards[2][MAX_COLORS]
    uint8_t highest_discard[2][MAX_COLORS]

cpdef int policy_inputs(int n_ranks) noexcept nogil
cpdef int critic_inputs(int n_ranks) noexcept nogil
cpdef int policy_outputs(int n_ranks) noexcept nogil
cpdef int critic_outputs(int n_ranks) noexcept nogil

cdef float stake_of(const CRules* rules) noexcept nogil
cdef void note_lay(Past* past, int turn, int move) noexcept nogil
cdef void encode_view(
    const Table* table, const Hand* hand, const Past* past, float* out, Py_ssize_t stride
) noexcept nogil
cdef void encode_state(
    const CState* state, const Past* past, float* out, Py_ssize_t stride
) noexcept nogil
cdef void list_cells(const Table* table, const Hand* hand, int16_t* cells) noexcept nogil
cdef void action_odds(
    const CRules* rules, const int16_t* cells, const float* outputs, Py_ssize_t stride, float* odds
) noexcept nogil
