// The losses of one scale's windows.
//
// A block takes a few tiles in turn. First each thread filters a run of one row into shared memory;
// then each filters a run of one column, and measures its windows.
#include "ssim.cuh"

constexpr int RADIUS = 5, BORDER = 2 * RADIUS;
constexpr int TILE_WIDTH = 32, TILE_HEIGHT = 54, ROW_RUN = 8, COLUMN_RUN = 7;
constexpr int MOMENTS = 5, TERMS = 5;

template <bool EXACT>
constexpr int SUMMED = EXACT ? TERMS : 2;
// The exact filters of all moments would overflow the instruction cache.
template <bool EXACT>
constexpr int UNROLLED = EXACT ? 1 : MOMENTS;

// The last run of a column overhangs the tile. The pitch keeps two rows in different banks.
using Tile = float[MOMENTS][THREADS / WARP * COLUMN_RUN + BORDER][TILE_WIDTH + 4];

struct Arguments {
    Source source;
    Slots losses;
    float taps[RADIUS + 1];  // From the outside in.
    float anchor, c1, c2, unit;
    int tiles_a_block, padding;
};
LAYOUT(Arguments, 360, AT(source, 0) AT(losses, 296) AT(taps, 312) AT(anchor, 336) AT(c1, 340)
       AT(c2, 344) AT(unit, 348) AT(tiles_a_block, 352) AT(padding, 356));

template <bool EXACT>
INLINE float filter(const Arguments &a, const float *values) {
    Sum<EXACT> sum;
    sum.start(a.anchor);
    sum.add_symmetric(a.taps, values);
    return sum.total(a.anchor);
}

// The first window at `x` lies within the plane. Values past the end of the row are unspecified.
template <class T, int LENGTH>
INLINE void load_run(const Source &source, int x, int y, float (&sides)[2][LENGTH]) {
#pragma unroll
    for (int i = 0; i < LENGTH; i += 4) {
        int from = i <= BORDER ? x + i : min(x + i, source.width() - 1 & ~3);
        for (int side = 0; side < 2; side++) unpack(source.four<T>(side, from, y), sides[side] + i);
    }
}

template <bool EXACT>
INLINE void filter_row(const Arguments &a, int left, int top, Tile &tile) {
    constexpr int LENGTH = ROW_RUN + BORDER + 2, RUNS = TILE_WIDTH / ROW_RUN;
    int thread = threadIdx.y * WARP + threadIdx.x;
    int row = thread / RUNS, column = thread % RUNS * ROW_RUN, x = left + column, y = top + row;
    if (x >= a.source.width() - BORDER || y >= a.source.height()) return;
    float sides[2][LENGTH];
    if (a.source.value_bytes == 1) load_run<u8>(a.source, x, y, sides);
    else if (a.source.value_bytes == 2) load_run<u16>(a.source, x, y, sides);
    else load_run<float>(a.source, x, y, sides);
#pragma unroll UNROLLED<EXACT>
    for (int moment = 0; moment < MOMENTS; moment++) {
        float values[LENGTH];
#pragma unroll
        for (int i = 0; i < LENGTH; i++) {
            float first = moment % 2 ? sides[1][i] : sides[0][i];
            values[i] = moment < 2 ? first : first * (moment == 2 ? sides[0][i] : sides[1][i]);
        }
#pragma unroll
        for (int i = 0; i < ROW_RUN; i += 4)
            *reinterpret_cast<float4 *>(&tile[moment][row][column + i]) = {
                filter<EXACT>(a, values + i), filter<EXACT>(a, values + i + 1),
                filter<EXACT>(a, values + i + 2), filter<EXACT>(a, values + i + 3)};
    }
}

// The compiler's own correctly rounded division and root, less their branches for extreme
// exponents. No operand here has one, and a branch would keep the windows from overlapping.
INLINE float divide(float dividend, float divisor) {
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(divisor));
    inverse = fmaf(inverse, fmaf(-divisor, inverse, 1), inverse);
    float quotient = dividend * inverse;
    return fmaf(fmaf(-divisor, quotient, dividend), inverse, quotient);
}

INLINE float root(float square) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(square));
    float estimate = square * inverse;
    return fmaf(fmaf(-estimate, estimate, square), inverse / 2, estimate);
}

// src/feature/ssim/window.rs explains the steps.
INLINE void window_losses(const Arguments &a, const float (&m)[MOMENTS], float (&losses)[TERMS]) {
    float squares[2] = {m[0] * m[0], m[1] * m[1]};
    float variances[2] = {fmaxf(m[2] - squares[0], 0), fmaxf(m[3] - squares[1], 0)};
    float covariance = m[4] - m[0] * m[1], product = variances[0] * variances[1];
    if (product <= 0) covariance = fmaxf(covariance, 0);
    // The root of this floor vanishes in the sums below, as that of zero does.
    float spread = root(fmaxf(product, 1e-28f));

    float l = squares[0] + squares[1] + a.c1, c = variances[0] + variances[1] + a.c2;
    float c3 = a.c2 / 2, twice = m[0] + m[0];
    losses[0] = divide(fmaf(spread, -2.0f, c) - a.c2, c);
    losses[1] = 1 - divide(covariance + c3, spread + c3);
    losses[2] = divide(fmaf(-twice, m[1], l) - a.c1, l);
    losses[3] = fmaf(1 - losses[0], losses[1], losses[0]);
    losses[3] = fmaf(1 - losses[3], losses[2], losses[3]);
    losses[4] = divide(fmaf(twice, m[1], a.c1), l);
}

template <bool EXACT>
INLINE void measure_column(const Arguments &a, int left, int top, Tile &tile, i64 (&sums)[TERMS]) {
    int column = threadIdx.x, row = threadIdx.y * COLUMN_RUN;
    int windows = min(a.source.height() - BORDER - top, TILE_HEIGHT) - row;
    if (windows <= 0 || left + column >= a.source.width() - BORDER) return;
    float means[COLUMN_RUN][MOMENTS] = {};
#pragma unroll UNROLLED<EXACT>
    for (int moment = 0; moment < MOMENTS; moment++) {
        float values[COLUMN_RUN + BORDER];
#pragma unroll
        for (int i = 0; i < COLUMN_RUN + BORDER; i++) values[i] = tile[moment][row + i][column];
#pragma unroll
        for (int i = 0; i < COLUMN_RUN; i++) {
            // Registers cannot be indexed, so each mean enters at the end and moves up.
            for (int k = 1; k < MOMENTS; k++) means[i][k - 1] = means[i][k];
            means[i][MOMENTS - 1] = filter<EXACT>(a, values + i);
        }
    }
#pragma unroll
    for (int i = 0; i < COLUMN_RUN; i++) {
        // Rubbish times zero is zero or not a number, and both convert to zero.
        float losses[TERMS], unit = i < windows ? a.unit : 0;
        window_losses(a, means[i], losses);
        for (int k = 0; k < SUMMED<EXACT>; k++) sums[k] += __float2int_rn(losses[k] * unit);
    }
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
    for (int k = 0; k < SUMMED<EXACT>; k++) warp_add(a.losses.get<u64>() + k, sums[k]);
}

// Shared memory has room for four blocks, so their registers should fit as well.
#define FOUR_BLOCKS THREADS, 4

KERNEL(ssim_fused, FOUR_BLOCKS, Arguments, measure<false>)
KERNEL(ssim_exact, THREADS, Arguments, measure<true>)
