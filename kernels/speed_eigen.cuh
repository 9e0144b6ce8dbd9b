// The eigenvalues of the covariance, by Householder's reduction and bisection, in one warp.
#pragma once
#include "speed.cuh"

constexpr float MIN_POSITIVE = 0x1p-126f;

// A coupling is the square of the element between a row and the next.
struct Tridiagonal {
    float diagonal[ORDER], couplings[ORDER - 1];
};

// A lane has a column. The vectors are zero outside the part of the matrix that is left.
INLINE void reduce(Matrix &matrix, int lane, Tridiagonal &reduced) {
    int column = min(lane, ORDER - 1);
#pragma unroll 1
    for (int row = 0; row < ORDER - 1; row++) {
        int rest = row + 1;
        bool is_left = lane >= rest && lane < ORDER;
        float v = is_left ? matrix[row][column] : 0, square = ordered_sum(v * v);
        if (lane == 0) reduced.couplings[row] = fmaxf(square, MIN_POSITIVE);
        if (square < MIN_POSITIVE) continue;
        float first = __shfl_sync(ALL_LANES, v, rest), length = copysignf(sqrtf(square), first);
        float h = square + length * first;
        if (lane == rest) v += length;
        float product = times(v, matrix, column), p = is_left ? product / h : 0;
        float w = p - v * (ordered_sum(v * p) / (h + h));
#pragma unroll
        for (int i = 0; i < ORDER; i++) {
            float change = w * __shfl_sync(ALL_LANES, v, i) + v * __shfl_sync(ALL_LANES, w, i);
            if (is_left) matrix[i][column] -= change;
        }
    }
    if (lane < ORDER) reduced.diagonal[lane] = matrix[lane][lane];
    __syncwarp();
}

INLINE int count_below(const Tridiagonal &matrix, float shift) {
    float pivot = matrix.diagonal[0] - shift;
    int count = __float_as_uint(pivot) >> 31;
#pragma unroll
    for (int i = 1; i < ORDER; i++) {
        pivot = matrix.diagonal[i] - shift - matrix.couplings[i - 1] / pivot;
        count += __float_as_uint(pivot) >> 31;
    }
    return count;
}

// Lane n finds the nth smallest. The covariance is overwritten.
INLINE void find_eigenvalues(const Analysis &a, Matrix &covariance, Source &source) {
    __shared__ Tridiagonal matrix;
    int lane = threadIdx.x, smaller = min(lane, ORDER - 1);
    reduce(covariance, lane, matrix);
    u32 found = 0;
#pragma unroll 1
    for (u32 bit = 1 << 30; bit != 0; bit >>= 1)
        if (count_below(matrix, __uint_as_float(found | bit)) <= smaller) found |= bit;
    if (lane < ORDER) source.eigenvalues[lane] = __uint_as_float(found);
    if (lane == 0) source.has_eigenvalues = __uint_as_float(found) >= a.negligible;
}
