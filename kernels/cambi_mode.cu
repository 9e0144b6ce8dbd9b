// One scale from the one before: every `step`th pixel, through the mode filter.
#include "cambi.cuh"

struct Arguments {
    Pixels input, output;
    int step, padding;
};
LAYOUT(Arguments, 56, AT(input, 0) AT(output, 24) AT(step, 48) AT(padding, 52));

constexpr int THREADS = 128;
constexpr int ROWS = 8;

// The commonest of three, or else the least.
INLINE u32 mode(u32 a, u32 b, u32 c) {
    u32 middle = max(min(a, b), min(max(a, b), c));
    return middle == max(max(a, b), c) ? middle : min(min(a, b), c);
}

// A thread takes ROWS pixels of a column.
INLINE void filter(const Arguments &a) {
    int x = blockIdx.x * THREADS + threadIdx.x, top = blockIdx.y * ROWS;
    Image input = a.input.image(), output = a.output.image();
    int last_column = output.width - 1, last_row = output.height - 1;
    if (x > last_column) return;
    int left = max(x - 1, 0) * a.step, right = min(x + 1, last_column) * a.step;

    u32 pixels[ROWS + 2], across[ROWS + 2];
#pragma unroll
    for (int i = 0; i < ROWS + 2; i++) {
        int y = min(max(top + i - 1, 0), last_row) * a.step;
        pixels[i] = __ldg(input.at(x * a.step, y));
        across[i] = mode(__ldg(input.at(left, y)) & ~UNMASKED, pixels[i] & ~UNMASKED,
                         __ldg(input.at(right, y)) & ~UNMASKED);
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        int y = top + i;
        u32 pixel = pixels[i + 1];
        u32 filtered = mode(across[i], across[i + 1], across[i + 2]) | pixel & UNMASKED;
        if (y <= last_row) *output.at(x, y) = y == 0 || y == last_row ? pixel : filtered;
    }
}

KERNEL(cambi_mode, THREADS, Arguments, filter)
