// The distance between two signals' entropies. Neighbouring threads take the two sides of a block.
#pragma once
#include "speed.cuh"

struct Distance {
    float mean;
    u32 regular;
};
LAYOUT(Distance, 8, AT(mean, 0) AT(regular, 4));

INLINE double log2(const Analysis &a, double value) {
    constexpr double SQRT_HALF = 0.70710678118654752;
    i64 bits = __double_as_longlong(value), exponent = bits - __double_as_longlong(SQRT_HALF) >> 52;
    double near_one = __longlong_as_double(bits - (exponent << 52));
    double t = (near_one - 1) / (near_one + 1), series = a.log2_series[0];
#pragma unroll
    for (int i = 1; i < sizeof a.log2_series / sizeof(double); i++)
        series = series * (t * t) + a.log2_series[i];
    return value > 0 && isfinite(value) ? int(exponent) + t * series : __longlong_as_double(-1);
}

// The mean of the block times the covariance's inverse times the block.
INLINE float variance_of(const Source &source, const float *corner, int stride) {
    float block[ORDER], solution[ORDER];
#pragma unroll
    for (int i = 0; i < ORDER; i++) block[i] = corner[i / SIDE * stride + i % SIDE];
#pragma unroll 1
    for (int i = ORDER - 1; i >= 0; i--) {
        float rest = 0;
#pragma unroll
        for (int j = 0; j < ORDER; j++) rest += block[j] * source.orthogonal[i][j];
#pragma unroll 4
        for (int known = i + 1; known < ORDER; known++)
            rest -= solution[known] * source.triangular[i][known];
        solution[i] = rest / source.triangular[i][i];
    }
    float sum = 0;
#pragma unroll
    for (int i = 0; i < ORDER; i++) sum += solution[i] * block[i] / ORDER;
    return sum;
}

INLINE float entropy_of(const Analysis &a, const Source &source, float variance) {
    float sum = 0;
#pragma unroll 5
    for (int i = 0; i < ORDER; i++)
        sum += log2(a, variance * source.eigenvalues[i] + a.noise) + a.unit_entropy;
    return sum;
}

INLINE double weight_of(int weighting, int side, float reference, float distorted) {
    switch (side == 0 && weighting != 2 && weighting != 3 ? 1 : weighting) {
    case 1: return 1 + reference;
    case 0:
    case 2: return 1 + distorted;
    case 3:
    case 4: return 1 + (reference + distorted) * 0.5;
    case 5: return 1 + (0.75 * reference + 0.25 * distorted);
    default: return 1 + (0.25 * reference + 0.75 * distorted);
    }
}

// The distance of one block, in both of its threads.
INLINE float gap(const Analysis &a, const Source &source, int side, int block) {
    int across = a.detail.width / SIDE,
        corner = block / across * SIDE * a.detail.width + block % across * SIDE;
    float variance =
        variance_of(source, a.detail.of(2 * blockIdx.y + side) + corner, a.detail.width);
    float entropy = entropy_of(a, source, variance),
          other = __shfl_xor_sync(ALL_LANES, variance, 1);
    double weight =
        weight_of(a.weighting, side, side == 0 ? variance : other, side == 0 ? other : variance);
    float weighted = entropy * log2(a, weight),
          distance = fabsf(weighted - __shfl_xor_sync(ALL_LANES, weighted, 1));
    float other_entropy = __shfl_xor_sync(ALL_LANES, entropy, 1);
    return entropy < a.threshold && other_entropy < a.threshold ? 0 : distance;
}

INLINE void compare(const Analysis &a) {
    __shared__ Source sources[2];
    __shared__ float gaps[THREADS / 2];
    const u32 *words = reinterpret_cast<u32 *>(a.sources.get<Source>() + 2 * blockIdx.y);
    for (int i = threadIdx.x; i < sizeof sources / sizeof(u32); i += THREADS)
        reinterpret_cast<u32 *>(sources)[i] = words[i];
    __syncthreads();
    for (const Source &source : sources)
        if (!source.has_eigenvalues || !source.has_factors) return;

    int count = a.detail.area() / ORDER, side = threadIdx.x % 2;
    float sum = 0;
#pragma unroll 1
    for (int first = 0; first < count; first += THREADS / 2) {
        // Spare lanes repeat the last block, and spare warps rest.
        if (first + threadIdx.x / WARP * WARP / 2 < count) {
            float distance =
                gap(a, sources[side], side, min(first + int(threadIdx.x) / 2, count - 1));
            if (side == 0) gaps[threadIdx.x / 2] = distance;
        }
        __syncthreads();
        if (threadIdx.x == 0)
            for (int i = 0; i < min(THREADS / 2, count - first); i++) sum += gaps[i];
        __syncthreads();
    }
    if (threadIdx.x == 0) a.distances.get<Distance>()[blockIdx.y] = {sum / count, true};
}
