// The sums of a thumbnail's cells, as src/convert/thumbnail has them. A block adds up one cell.
#include "batch.cuh"

constexpr int ROWS = 4;

struct Arguments {
    // The area's first sample.
    u64 corner, pitch, sums;
    int width, height;
    u32 peak, shift, weight, unused;
};
LAYOUT(Arguments, 48, AT(corner, 0) AT(pitch, 8) AT(sums, 16) AT(width, 24) AT(height, 28)
       AT(peak, 32) AT(shift, 36) AT(weight, 40) AT(unused, 44));

// How much of a sample lies in a cell, where a sample is `cells` long and a cell is `samples`.
INLINE int overlap(int sample, int samples, int cell, int cells) {
    return min((sample + 1) * cells, (cell + 1) * samples) - max(sample * cells, cell * samples);
}

template <class T>
INLINE void add_cell(const Arguments &a) {
    const int column = blockIdx.x, columns = gridDim.x, row = blockIdx.y, rows = gridDim.y;
    u64 sum = 0;
    for (int y = row * a.height / rows + threadIdx.y; y * rows < (row + 1) * a.height; y += ROWS) {
        auto samples = reinterpret_cast<const T *>(a.corner + y * a.pitch);
        int left = column * a.width / columns, down = overlap(y, a.height, row, rows);
        for (int x = left + threadIdx.x; x * columns < (column + 1) * a.width; x += WARP) {
            u32 level = min(u32(__ldg(samples + x)), a.peak) >> a.shift;
            sum += level * overlap(x, a.width, column, columns) * down;
        }
    }
    warp_add(reinterpret_cast<u64 *>(a.sums) + row * columns + column, sum * a.weight);
}

KERNEL(thumbnail_u8, WARP * ROWS, Arguments, add_cell<u8>)
KERNEL(thumbnail_u16, WARP * ROWS, Arguments, add_cell<u16>)
