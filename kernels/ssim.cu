// The losses of one scale's windows.
//
// A block takes a few tiles in turn. First each thread filters a run of one row into shared memory;
// then each filters a run of one column, and measures its windows.
#include "ssim.cuh"

constexpr int RADIUS = 5, BORDER = 2 * RADIUS;
constexpr int TILE_WIDTH = 32, TILE_HEIGHT = 54, ROW_RUN = 8, COLUMN_RUN = 7;
constexpr int MOMENTS = 5, TERMS = 5;

// The last run of a column overhangs the tile. The pitch keeps two rows in different banks.
using Tile = float[MOMENTS][THREADS / WARP * COLUMN_RUN + BORDER][TILE_WIDTH + 4];

struct Arguments {
    Source source;
    Slots losses;
    float taps[RADIUS + 1];  // From the outside in.
    float anchor, c1, c2, unit;
    int tiles_a_block, padding;
};

template <bool EXACT>
INLINE float filter(const Arguments &a, const float *values) {
    Sum<EXACT> sum;
    sum.start(a.anchor);
    sum.add_symmetric(a.taps, values);
    return sum.total(a.anchor);
}

// Values past the end of the row are unspecified.
template <class T, int LENGTH>
INLINE void load_run(const Source &source, int x, int y, float (&sides)[2][LENGTH]) {
#pragma unroll
    for (int i = 0; i < LENGTH; i += 4)
        for (int side = 0; side < 2; side++)
            unpack(source.four<T>(side, min(x + i, source.width() - 1 & ~3), y), sides[side] + i);
}

template <bool EXACT>
INLINE void filter_row(const Arguments &a, int left, int top, Tile &tile) {
    constexpr int LENGTH = ROW_RUN + BORDER + 2, RUNS = TILE_WIDTH / ROW_RUN;
    int thread = threadIdx.y * WARP + threadIdx.x;
    int row = thread / RUNS, column = thread % RUNS * ROW_RUN;
    if (top + row >= a.source.height()) return;
    float sides[2][LENGTH];
    if (a.source.value_bytes == 1) load_run<u8>(a.source, left + column, top + row, sides);
    else if (a.source.value_bytes == 2) load_run<u16>(a.source, left + column, top + row, sides);
    else load_run<float>(a.source, left + column, top + row, sides);
#pragma unroll
    for (int moment = 0; moment < MOMENTS; moment++) {
        float values[LENGTH];
#pragma unroll
        for (int i = 0; i < LENGTH; i++) {
            float r = sides[0][i], d = sides[1][i], all[MOMENTS] = {r, d, r * r, d * d, r * d};
            values[i] = all[moment];
        }
#pragma unroll
        for (int i = 0; i < ROW_RUN; i += 4)
            *reinterpret_cast<float4 *>(&tile[moment][row][column + i]) = {
                filter<EXACT>(a, values + i), filter<EXACT>(a, values + i + 1),
                filter<EXACT>(a, values + i + 2), filter<EXACT>(a, values + i + 3)};
    }
}

// src/feature/ssim/window.rs explains the steps.
INLINE void add_losses(const Arguments &a, const float (&m)[MOMENTS], i64 (&sums)[TERMS]) {
    float squares[2] = {m[0] * m[0], m[1] * m[1]};
    float variances[2] = {fmaxf(m[2] - squares[0], 0), fmaxf(m[3] - squares[1], 0)};
    float covariance = m[4] - m[0] * m[1], product = variances[0] * variances[1];
    if (product <= 0) covariance = fmaxf(covariance, 0);
    // The root of zero takes a slow path. That of this floor vanishes in the sums below.
    float spread = __fsqrt_rn(fmaxf(product, 1e-28f));

    float l = squares[0] + squares[1] + a.c1, c = variances[0] + variances[1] + a.c2;
    float inverse = __frcp_rn(l * c), c3 = a.c2 / 2, losses[TERMS];
    losses[0] = losses[1] = (fmaf(-(m[0] + m[0]), m[1], l) - a.c1) * (inverse * c);
    losses[2] = (fmaf(spread, -2.0f, c) - a.c2) * (inverse * l);
    losses[3] = 1.0f - __fdiv_rn(covariance + c3, spread + c3);
    losses[4] = fmaf(m[0] + m[0], m[1], a.c1) * (inverse * c);
    for (int term = 2; term <= 3; term++)
        losses[0] = fmaf(1.0f - losses[0], losses[term], losses[0]);
    for (int term = 0; term < TERMS; term++) sums[term] += __float2int_rn(losses[term] * a.unit);
}

template <bool EXACT>
INLINE void measure_column(const Arguments &a, int left, int top, Tile &tile, i64 (&sums)[TERMS]) {
    int column = threadIdx.x, row = threadIdx.y * COLUMN_RUN;
    int windows = min(a.source.height() - BORDER - top, TILE_HEIGHT) - row;
    if (windows <= 0 || left + column >= a.source.width() - BORDER) return;
    float means[COLUMN_RUN][MOMENTS];
#pragma unroll
    for (int moment = 0; moment < MOMENTS; moment++) {
        float values[COLUMN_RUN + BORDER];
#pragma unroll
        for (int i = 0; i < COLUMN_RUN + BORDER; i++) values[i] = tile[moment][row + i][column];
#pragma unroll
        for (int i = 0; i < COLUMN_RUN; i++) means[i][moment] = filter<EXACT>(a, values + i);
    }
#pragma unroll
    for (int i = 0; i < COLUMN_RUN; i++)
        if (i < windows) add_losses(a, means[i], sums);
}

template <bool EXACT>
INLINE void measure(const Arguments &a) {
    __shared__ __align__(16) Tile tile;
    int span = a.tiles_a_block * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;
    int left = blockIdx.x * span, right = min(left + span, a.source.width() - BORDER);
    i64 sums[TERMS] = {};
    for (; left < right; left += TILE_WIDTH) {
        filter_row<EXACT>(a, left, top, tile);
        __syncthreads();
        measure_column<EXACT>(a, left, top, tile, sums);
        __syncthreads();
    }
    for (int term = 0; term < TERMS; term++) warp_add(a.losses.get<u64>() + term, sums[term]);
}

KERNEL(ssim_fused, THREADS, Arguments, measure<false>)
KERNEL(ssim_exact, THREADS, Arguments, measure<true>)
