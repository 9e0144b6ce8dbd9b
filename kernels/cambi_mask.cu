// The first scale: 10-bit levels, marked where the mask leaves them out.
//
// A warp walks down a strip with four columns in each lane, and counts flat pixels in the four
// bytes of a word. The first lane and the last two only lend their columns.
#include "cambi.cuh"

struct Arguments {
    Planes luma;
    Pixels marked;
    u64 columns, rows;  // The picture's column and row for each pixel, or 0 if it keeps its size.
    int width, height;
    int up, down;  // The shifts that bring a sample to 11 bits.
    int smoothed, halved, flatness;
    int strip_width, strip_height, padding;
};
LAYOUT(Arguments, 224, AT(luma, 0) AT(marked, 144) AT(columns, 168) AT(rows, 176) AT(width, 184)
       AT(height, 188) AT(up, 192) AT(down, 196) AT(smoothed, 200) AT(halved, 204) AT(flatness, 208)
       AT(strip_width, 212) AT(strip_height, 216) AT(padding, 220));

constexpr int WARPS = 4;
// A row's mask needs the flatness of three rows below it, and that needs one more.
constexpr int LAG = 4;
constexpr u32 EACH_BYTE = 0x01010101;

INLINE int pick(u64 table, int index, int len) {
    index = min(max(index, 0), len - 1);
    return table ? __ldg(global<u32>(table) + index) : index;
}

// The levels of LAG rows. Edges repeat.
template <class T>
INLINE void load(const Arguments &a, int x, int y, u32 (&levels)[LAG][4]) {
    if (!a.columns && x >= 0 && x + 4 <= a.width) {
        for (int row = 0; row < LAG; row++)
            a.luma.four<T>(x, pick(0, y + row, a.height), levels[row]);
    } else {
        for (int i = 0; i < 4; i++) {
            int column = pick(a.columns, x + i, a.width);
            for (int row = 0; row < LAG; row++)
                levels[row][i] = a.luma.at<T>(column, pick(a.rows, y + row, a.height));
        }
    }
    for (auto &row : levels)
        for (u32 &level : row) level = level * (1 << a.up) + (1 << a.down) >> a.down + 1;
}

// The right neighbour of each pixel.
INLINE void right_of(const u32 (&levels)[4], u32 (&right)[4]) {
    for (int i = 0; i < 3; i++) right[i] = levels[i + 1];
    right[3] = __shfl_down_sync(ALL_LANES, levels[0], 1);
}

// Turns a row into the 2x2 means of the row above it.
INLINE void smooth(u32 (&levels)[4], u32 (&pair_sums)[4]) {
    u32 right[4];
    right_of(levels, right);
    for (int i = 0; i < 4; i++) {
        u32 pair_sum = levels[i] + right[i];
        levels[i] = (pair_sums[i] + pair_sum) / 4;
        pair_sums[i] = pair_sum;
    }
}

// 1 in the byte of each pixel that equals its right and lower neighbours.
INLINE u32 flat_pixels(const u32 (&levels)[4], const u32 (&below)[4]) {
    u32 right[4], flat = 0;
    right_of(levels, right);
    for (int i = 0; i < 4; i++)
        if (((levels[i] ^ right[i]) | (levels[i] ^ below[i])) == 0) flat |= 1 << 8 * i;
    return flat;
}

// The top bit of each byte, where seven columns have too few flat pixels.
INLINE u32 unmasked_pixels(u32 counts, int flatness) {
    u32 left = __shfl_up_sync(ALL_LANES, counts, 1), right = __shfl_down_sync(ALL_LANES, counts, 1);
    u32 sums = counts + (127 - flatness) * EACH_BYTE;
    for (int shift = 8; shift < 32; shift += 8)
        sums += __funnelshift_r(left, counts, shift) + __funnelshift_r(counts, right, shift);
    return ~sums & 0x80 * EACH_BYTE;
}

INLINE void store(Image image, bool halved, int x, int y, const u32 (&levels)[4], u32 unmasked) {
    if (halved) {
        u32 pair = levels[0] | levels[2] << 16 | __byte_perm(unmasked, 0, 0x2404);
        *reinterpret_cast<u32 *>(image.at(x >> 1, y >> 1)) = pair;
    } else {
        *reinterpret_cast<uint2 *>(image.at(x, y)) = {
            levels[0] | levels[1] << 16 | __byte_perm(unmasked, 0, 0x1404),
            levels[2] | levels[3] << 16 | __byte_perm(unmasked, 0, 0x3424)};
    }
}

template <class T>
INLINE void mask(const Arguments &a) {
    int x = blockIdx.x * a.strip_width + 4 * (threadIdx.x - 1);
    int top = (blockIdx.y * WARPS + threadIdx.y) * a.strip_height;
    int bottom = min(top + a.strip_height, a.height);
    if (top >= bottom) return;
    bool stores = threadIdx.x > 0 && 4 * threadIdx.x <= a.strip_width && x < a.width;
    u32 inside = 0;
    for (int i = 0; i < 4; i++) inside |= (u32(x + i) < a.width) << 8 * i;

    Image marked = a.marked.image();
    u32 earlier[LAG][4] = {}, pair_sums[4] = {};
    // For each column, a bit for each of the last seven rows, and how many of those are set.
    u32 history = 0, counts = 0;
    for (int first = top - LAG; first < bottom + LAG; first += LAG) {
        u32 levels[LAG][4];
        load<T>(a, x, first + a.smoothed, levels);
        if (a.smoothed)
            for (auto &row : levels) smooth(row, pair_sums);
#pragma unroll
        for (int row = 0; row < LAG; row++) {
            u32 flat = flat_pixels(row == 0 ? earlier[LAG - 1] : levels[row - 1], levels[row]);
            flat &= u32(first + row - 1) < a.height ? inside : 0;
            counts += flat - (history >> 6 & EACH_BYTE);
            history = (history & 0x3f * EACH_BYTE) * 2 + flat;

            int y = first + row - LAG;
            if (y < top || y >= bottom || (row & a.halved)) continue;
            u32 unmasked = unmasked_pixels(counts, a.flatness);
            if (stores) store(marked, a.halved, x, y, earlier[row], unmasked);
        }
        for (int row = 0; row < LAG; row++)
            for (int i = 0; i < 4; i++) earlier[row][i] = levels[row][i];
    }
}

KERNEL(cambi_mask_u8, WARPS * WARP, Arguments, mask<u8>)
KERNEL(cambi_mask_u16, WARPS * WARP, Arguments, mask<u16>)
