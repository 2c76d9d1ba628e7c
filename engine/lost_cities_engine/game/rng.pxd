# SplitMix64. Seeded deals depend on these exact steps, so they never change.

from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef inline uint64_t next_random(uint64_t* rng) noexcept nogil:
    rng[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = rng[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline int random_below(uint64_t* rng, uint32_t bound) noexcept nogil:
    return <int>(((next_random(rng) >> 32) * bound) >> 32)


cdef inline float random_unit(uint64_t* rng) noexcept nogil:
    """Uniform in [0, 1)."""
    return <float>(next_random(rng) >> 40) / <float>16777216


cdef inline void shuffle(uint8_t* cards, int count, uint64_t* rng) noexcept nogil:
    cdef int last, pick
    for last in range(count - 1, 0, -1):
        pick = random_below(rng, last + 1)
        cards[last], cards[pick] = cards[pick], cards[last]
