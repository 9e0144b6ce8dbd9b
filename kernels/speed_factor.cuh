// The QR factors of the covariance. A lane has a column, and the warps take turns with the rows.
#pragma once
#include "speed.cuh"

constexpr int WARPS = THREADS / WARP;

INLINE void factorise(const Analysis &a, const Matrix &covariance, Source &source) {
    // Each step reads one copy and writes the other.
    __shared__ Matrix rest[2], orthogonal[2];
    int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, column = min(lane, ORDER - 1);
    for (int i = threadIdx.x; i < ORDER * ORDER; i += THREADS) {
        int y = i / ORDER, x = i % ORDER;
        rest[0][y][x] = rest[1][y][x] = covariance[y][x];
        orthogonal[0][y][x] = y == x;
    }
    __syncthreads();
#pragma unroll 1
    for (int pivot = 0; pivot < ORDER - 1; pivot++) {
        int from = pivot % 2, to = 1 - from;
        float normal = lane >= pivot ? rest[from][column][pivot] : 0, size = length(normal);
        normal += lane == pivot ? size : 0;
        normal /= length(normal);
        // The row before the pivot goes through unchanged, so that both copies have it.
#pragma unroll 1
        for (int i = max(pivot - 1, 0) + warp; i < ORDER; i += WARPS) {
            float reflection = normal * (-2 * __shfl_sync(ALL_LANES, normal, i)) + (lane == i);
            float first = times(reflection, rest[from], column),
                  second = times(reflection, orthogonal[from], column);
            if (lane < ORDER) rest[to][i][lane] = first, orthogonal[to][i][lane] = second;
        }
        __syncthreads();
    }
    bool regular = true;
#pragma unroll 1
    for (int i = warp; i < ORDER; i += WARPS) {
        float element = orthogonal[(ORDER - 1) % 2][i][column],
              product = times(element, covariance, column);
        if (lane < ORDER)
            source.orthogonal[i][lane] = element, source.triangular[i][lane] = product;
        regular &= lane != i || fabsf(product) >= a.negligible;
    }
    regular = __syncthreads_and(regular);
    if (threadIdx.x == 0) source.has_factors = regular;
}
