// VIF's windows as integer matrix products on the tensor cores.
//
// Filtering 32 values into 16 is a product with a band matrix. The tensor cores multiply bytes, so
// values and weights are split into bytes, and the partial sums are shifted and added. It is exact.
//
// Lane 4 g + t holds, of an operand, bytes 4 t to 4 t + 3 of line g in each block of 8 lines by 16
// bytes. Of a result it holds row g, columns 2 t and 2 t + 1. With the even and the odd columns as
// two products, the results down the columns are already the operands along the rows.
#pragma once
#include "batch.cuh"

// A lane's share of 8 lines of 32 bytes.
struct Lines {
    u32 word[2];
};

// A lane's share of a band matrix with 8 N outputs: the lower bytes of the weights, and the upper.
template <int N>
struct Matrix {
    Lines byte[2][N];
};

// The rounded sums down 16 columns, for 8 N rows. Each word has one byte of four columns.
template <int N>
struct Columns {
    u32 byte[N][4];
};

// Adds the products of each line of `rows` with each line of `columns`.
template <int N>
INLINE void multiply_add(u32 (&sums)[2 * N], const Lines (&rows)[N], const Lines &columns) {
#if __CUDA_ARCH__ >= 800
    if constexpr (N == 2) {
        asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
            : "r"(rows[0].word[0]), "r"(rows[1].word[0]), "r"(rows[0].word[1]),
              "r"(rows[1].word[1]), "r"(columns.word[0]), "r"(columns.word[1]));
        return;
    }
#endif
    for (int k = 0; k < 2; k++)
        for (int n = 0; n < N; n++)
            asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                : "+r"(sums[2 * n]), "+r"(sums[2 * n + 1])
                : "r"(rows[n].word[k]), "r"(columns.word[k]));
}

// Turns four words into their four bytes, each from all the words.
INLINE void transpose(u32 a, u32 b, u32 c, u32 d, u32 (&bytes)[4]) {
    for (int half = 0; half < 2; half++) {
        u32 pick = half ? 0x7362 : 0x5140;
        u32 first = __byte_perm(a, b, pick), second = __byte_perm(c, d, pick);
        bytes[2 * half] = __byte_perm(first, second, 0x5410);
        bytes[2 * half + 1] = __byte_perm(first, second, 0x7632);
    }
}

constexpr u32 ROUNDED = 1 << 15;

// Weighted sums from `start`, of values with BYTES bytes of which the lowest ZEROS are zero. Those
// of 16-bit values are whole, and those of 32-bit values lose their lower 16 bits.
// `add(sums, value_byte, weight_byte)` multiplies.
template <int BYTES, int ZEROS, int COUNT, class Add>
INLINE void weigh(u32 start, u32 (&sums)[COUNT], Add add) {
    u32 partial[5][COUNT] = {};
    for (int i = 0; i < COUNT; i++) partial[ZEROS][i] = start >> 8 * ZEROS;
#pragma unroll
    for (int weight = 0; weight < 2; weight++)
#pragma unroll
        for (int byte = ZEROS; byte < BYTES; byte++) add(partial[byte + weight], byte, weight);
    for (int i = 0; i < COUNT; i++) {
        u32 lower = partial[0][i] + (partial[1][i] << 8);
        u32 upper = partial[2][i] + (partial[3][i] << 8) + (partial[4][i] << 16);
        sums[i] = BYTES == 2 ? lower + (upper << 16) : (lower >> 16) + upper;
    }
}

// A lane's share of 32 rows by 16 columns: rows 4 t to 4 t + 3 and those 16 below, of columns 2 g
// and 2 g + 1.
struct Tile {
    u32 at[2][8];
};

// The rounded means down a tile. Those of 16-bit values are in the upper two bytes.
template <int BYTES, int ZEROS, int N>
INLINE void down(const Matrix<N> &matrix, const Tile &tile, Columns<N> &columns) {
    u32 sums[2][2 * N];
#pragma unroll
    for (int parity = 0; parity < 2; parity++) {
        const u32 *v = tile.at[parity];
        u32 upper[4], lower[4];
        transpose(v[0], v[1], v[2], v[3], upper);
        transpose(v[4], v[5], v[6], v[7], lower);
        auto add = [&](u32 (&partial)[2 * N], int byte, int weight) {
            multiply_add(partial, matrix.byte[weight], Lines{upper[byte], lower[byte]});
        };
        weigh<BYTES, ZEROS>(ROUNDED, sums[parity], add);
    }
    const u32 *even = sums[0], *odd = sums[1];
    for (int n = 0; n < N; n++)
        transpose(even[2 * n], odd[2 * n], even[2 * n + 1], odd[2 * n + 1], columns.byte[n]);
}

// The sums along the rows of two neighbouring results of `down`. Entry [m][2 n + i] is for row
// 8 n + g and column 8 m + 2 t + i.
template <int BYTES, int N>
INLINE void across(const Matrix<N> &matrix, const Columns<N> &left, const Columns<N> &right, u32 start,
                   u32 (&sums)[N][2 * N]) {
#pragma unroll
    for (int m = 0; m < N; m++)
        weigh<BYTES, 0>(start, sums[m], [&](u32 (&partial)[2 * N], int byte, int weight) {
            Lines rows[N];
            for (int n = 0; n < N; n++)
                rows[n] = {left.byte[n][byte + 4 - BYTES], right.byte[n][byte + 4 - BYTES]};
            multiply_add(partial, rows, matrix.byte[weight][m]);
        });
}
