// The covariance, from sums of products that slide down each column and then across.
#pragma once
#include "speed.cuh"

constexpr int STEPS = 2 * SIDE - 1;
// After the lags between two positions of a block comes one that sums the values alone.
constexpr int TOTALS = (STEPS * STEPS + 1) / 2;
constexpr int LAGS = TOTALS + 1;
static_assert(LAGS * SIDE <= THREADS);

// Joins column `upper` of a block to column `lower`, `down` rows below. One column is 0.
struct Lag {
    int down, upper, lower;

    INLINE explicit Lag(int index) {
        int offset = (index == TOTALS ? 0 : index) + SIDE - 1, step = offset % STEPS - (SIDE - 1);
        down = offset / STEPS, upper = max(-step, 0), lower = max(step, 0);
    }

    INLINE int tops() const { return SIDE - down; }
    INLINE int lefts() const { return SIDE - upper - lower; }
};

// A thread for each column and lag. The products are exact, so fusing them changes nothing.
INLINE void sum_columns(const Analysis &a) {
    int item = blockIdx.x * THREADS + threadIdx.x, x = item / LAGS, index = item % LAGS;
    int width = a.detail.width, rows = a.detail.height - SIDE + 1;
    Lag lag(index);
    if (x + lag.upper + lag.lower >= width) return;
    const double *upper = a.detail.of(blockIdx.y) + x + lag.upper;
    const double *lower = a.detail.of(blockIdx.y) + x + lag.lower + lag.down * width;
    auto factor = [&](int y) { return index == TOTALS ? 1.0 : __ldg(lower + y * width); };

    double sum = 0, *sums = a.columns.of(blockIdx.y) + x * a.columns.width + index;
#pragma unroll 8
    for (int y = 0; y < rows; y++) sum = fma(__ldg(upper + y * width), factor(y), sum);
    sums[0] = sum;
    for (int y = 0; y + 1 < lag.tops(); y++) {
        sum = fma(-__ldg(upper + y * width), factor(y), sum);
        sums[(y + 1) * LAGS] = sum = fma(__ldg(upper + (y + rows) * width), factor(y + rows), sum);
    }
}

// The whole block takes part, and may read the matrix afterwards.
INLINE void covariance(const Analysis &a, Matrix &matrix) {
    __shared__ double totals[SIDE][SIDE];
    int index = threadIdx.x % LAGS, top = threadIdx.x / LAGS;
    int width = a.detail.width - SIDE + 1, stride = a.columns.width;
    Lag lag(index);
    int lefts = top < lag.tops() ? lag.lefts() : 0;

    const double *columns = a.columns.of(blockIdx.y) + threadIdx.x;
    double sums[SIDE] = {};
#pragma unroll 8
    for (int x = 0; x < (lefts > 0 ? width : 0); x++) sums[0] += columns[x * stride];
#pragma unroll
    for (int left = 0; left < SIDE; left++) {
        if (left >= lefts) break;
        if (left > 0)
            sums[left] = sums[left - 1] - columns[(left - 1) * stride] +
                         columns[(left - 1 + width) * stride];
        if (index == TOTALS) totals[top][left] = sums[left];
    }
    __syncthreads();

    double count = width * (a.detail.height - SIDE + 1);
#pragma unroll
    for (int left = 0; left < SIDE; left++) {
        if (left >= lefts || index == TOTALS) break;
        double means = totals[top][left + lag.upper] * totals[top + lag.down][left + lag.lower];
        int i = top * SIDE + left + lag.upper, j = (top + lag.down) * SIDE + left + lag.lower;
        matrix[i][j] = matrix[j][i] = (sums[left] - means / count) / count;
    }
    __syncthreads();
}
