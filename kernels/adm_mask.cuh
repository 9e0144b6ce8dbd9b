// Weighting, masking and the sums of cubes. src/feature/adm/scalar.rs defines them.
#pragma once
#include "adm_plan.cuh"

// One signal at one place.
struct Weighted {
    u32 magnitudes[3];
    int near;  // Its share in the neighbours' thresholds.
    int own;   // Its share in the threshold here.
};

template <bool FIRST>
INLINE Weighted weigh(const Arguments &a, const Variant &variant, const Details &details) {
    Weighted result = {};
    for (int band = 0; band < 3; band++) {
        int weight = variant.weights[band / 2];
        if (FIRST) {
            int product = details[band] * weight;
            u32 rounded = abs(band < 2 ? product + 16384 >> 15 : product + 65535 >> 17);
            result.magnitudes[band] = abs(product);
            result.near += rounded * a.shares[0] + 2048 >> 12;
            result.own += rounded * a.shares[1] + 2048 >> 12;
        } else {
            u32 rounded = abs(int(bits_from(i64(details[band]) * weight + (1 << 27), 28)));
            result.magnitudes[band] = rounded;
            result.near += u64(rounded) * a.shares[0] - (1u << 31) >> 32;
            result.own += u64(rounded) * a.shares[1] - (1u << 31) >> 32;
        }
    }
    return result;
}

// The other signal's thresholds over a thread's run, from the shares in the rows above and below.
INLINE void find_thresholds(const Arguments &a, int x, const Weighted (&masker)[RUN], int4 above,
                            int4 below, int (&thresholds)[RUN]) {
    int columns[RUN + 2] = {0, above.x + below.x, above.y + below.y, above.z + below.z,
                            above.w + below.w};
    for (int i = 0; i < RUN; i++) columns[i + 1] += masker[i].near;
    columns[0] = __shfl_up_sync(ALL_LANES, columns[RUN], 1);
    columns[RUN + 1] = __shfl_down_sync(ALL_LANES, columns[1], 1);
    if (x == 0) columns[0] = columns[2];
    for (int i = 0; i < RUN; i++) {
        int right = x + i == a.size[0] - 1 ? columns[i + 1] : columns[i + 2];
        thresholds[i] = columns[i] + columns[i + 1] + right - masker[i].near + masker[i].own;
    }
}

// A threshold that nothing exceeds.
template <bool FIRST>
constexpr int IMPASSABLE = FIRST ? (1 << 21) - 1 : 0x7fffffff;

// How far a weighted coefficient stands above the threshold.
template <bool FIRST>
INLINE u32 excess(const Weighted &signal, int band, int threshold) {
    if (FIRST) threshold = band < 2 ? threshold << 10 : min(threshold, (1 << 19) - 1) << 12;
    return max(int(signal.magnitudes[band] - threshold), 0);
}

INLINE u64 cube(const Cubes &cubes, u32 value) {
    u32 square = bits_from(u64(value) * value + cubes.square_bias, cubes.square_shift);
    return u64(square) * value + cubes.cube_bias >> (cubes.cube_shift & 31);
}

// Adds the sums of a row of threads to `totals`. Lanes first trade bands, so that each is left
// with one: that takes five shuffles, not twelve.
INLINE void add_row(u64 (&totals)[3], const u64 (&sums)[3]) {
    auto trade = [](u64 lower, u64 upper, int bit) {
        bool is_upper = threadIdx.x & bit;
        return (is_upper ? upper : lower) +
               __shfl_xor_sync(ALL_LANES, is_upper ? lower : upper, bit);
    };
    u64 sum =
        trade(trade(sums[0], sums[1], 1), sums[2] + __shfl_xor_sync(ALL_LANES, sums[2], 1), 2);
    for (int step = 4; step < LANES; step *= 2) sum += __shfl_xor_sync(ALL_LANES, sum, step);
    if (threadIdx.x < 3 && sum != 0) atomicAdd(&totals[threadIdx.x], sum);
}
