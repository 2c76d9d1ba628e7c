# The one matrix product. It beats numpy's on a single position and matches it on batches, and a
# row's result does not depend on the other rows, so a position plays the same in any batch.

cdef extern from *:
    """
    enum { TILE_ROWS = 6, TILE_COLUMNS = 16 };

    #if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
    #endif
    static void dense(const float *restrict x, int rows, int depth, const float *restrict weights,
                      const float *restrict bias, int width, float *restrict out) {
        for (int column = 0; column < width; column += TILE_COLUMNS)
            for (int row = 0; row < rows; row += TILE_ROWS) {
                const float *strip = weights + column * depth, *from = x + row * depth;
                float sums[TILE_ROWS][TILE_COLUMNS];
                for (int r = 0; r < TILE_ROWS; r++)
                    for (int c = 0; c < TILE_COLUMNS; c++) sums[r][c] = bias[column + c];
                for (long k = 0; k < depth; k++)
                    _Pragma("GCC unroll 6")
                    for (long r = 0; r < TILE_ROWS; r++)
                        _Pragma("GCC unroll 2")
                        for (long c = 0; c < TILE_COLUMNS; c++)
                            sums[r][c] += from[r * depth + k] * strip[k * TILE_COLUMNS + c];
                for (int r = 0; r < TILE_ROWS; r++)
                    for (int c = 0; c < TILE_COLUMNS; c++)
                        out[(row + r) * width + column + c] = sums[r][c];
            }
    }
    """
    enum:
        TILE_ROWS
        TILE_COLUMNS
    void dense(
        const float* x, int rows, int depth, const float* weights, const float* bias, int width,
        float* out,
    ) noexcept nogil


cdef class Layer:
    """`x @ weights + bias`, on rows and columns rounded up to whole tiles."""

    cdef const float[::1] strips, bias
    cdef int depth, width

    def __init__(self, weights, bias=0):
        self.depth, columns = weights.shape
        self.width = columns + -columns % TILE_COLUMNS
        padded = np.zeros((self.depth + 1, self.width), np.float32)
        padded[:self.depth, :columns], padded[self.depth, :columns] = weights, bias
        strips = padded[:self.depth].reshape(self.depth, -1, TILE_COLUMNS).swapaxes(0, 1)
        self.strips, self.bias = aligned(strips.ravel()), padded[self.depth]

    cdef void apply(self, const float* x, int rows, float* out) noexcept nogil:
        dense(x, rows, self.depth, &self.strips[0], &self.bias[0], self.width, out)


cdef aligned(values):
    """A copy that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(len(values) + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    room[start:start + len(values)] = values
    return room[start:start + len(values)]
