// The covariance, from sums of products down each column and then across.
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

// The sum of `term` over the part of a run of `len` that is the same wherever in a block it starts.
template <class Term>
INLINE double sum_core(int len, Term term) {
    double sum = 0;
#pragma unroll 8
    for (int i = SIDE - 1; i < len; i++) sum += term(i);
    return sum;
}

// Adds the rest of the run that starts at `start`.
template <class Term>
INLINE double add_rims(double sum, int start, int len, Term term) {
#pragma unroll
    for (int step = 0; step < SIDE - 1; step++) {
        int i = start + step;
        if (step < len) sum += term(i < SIDE - 1 ? i : i + max(len - (SIDE - 1), 0));
    }
    return sum;
}

// One block for each signal. Each mean is one long chain of additions.
INLINE void centre(const Analysis &a) {
    __shared__ float means[ORDER];
    const float *detail = a.detail.of(blockIdx.y);
    int stride = a.detail.width, width = stride - SIDE + 1, height = a.detail.height - SIDE + 1;
    if (threadIdx.x < ORDER) {
        const float *row = detail + threadIdx.x / SIDE * stride + threadIdx.x % SIDE;
        float sum = 0;
        for (int y = 0; y < height; y++, row += stride) {
#pragma unroll 16
            for (int x = 0; x < width; x++) sum += row[x];
        }
        means[threadIdx.x] = sum / (width * height);
    } else if (threadIdx.x >= WARP) {
        // The other warps copy meanwhile, which also brings the detail into the cache.
        for (int i = threadIdx.x - WARP; i < a.detail.area(); i += THREADS - WARP)
            a.centred.of(blockIdx.y)[i] = detail[i];
    }
    __syncthreads();
    double offset = means[ORDER / 2];
    if (threadIdx.x < ORDER) a.means.of(blockIdx.y)[threadIdx.x] = means[threadIdx.x] - offset;
#pragma unroll 4
    for (int i = threadIdx.x; i < a.detail.area(); i += THREADS)
        a.centred.of(blockIdx.y)[i] -= offset;
}

// A thread for each column and lag.
INLINE void sum_columns(const Analysis &a) {
    int item = blockIdx.x * THREADS + threadIdx.x, x = item / LAGS, index = item % LAGS;
    int width = a.detail.width, rows = a.detail.height - SIDE + 1;
    Lag lag(index);
    if (x + lag.upper + lag.lower >= width) return;
    const double *upper = a.centred.of(blockIdx.y) + x + lag.upper;
    const double *lower = a.centred.of(blockIdx.y) + x + lag.lower + lag.down * width;
    auto product = [&](int y) {
        return __ldg(upper + y * width) * (index == TOTALS ? 1.0 : __ldg(lower + y * width));
    };
    double core = sum_core(rows, product),
           *sums = a.columns.of(blockIdx.y) + x * a.columns.width + index;
    for (int top = 0; top < lag.tops(); top++)
        sums[top * LAGS] = add_rims(core, top, rows, product);
}

// The whole block takes part, and may read the matrix afterwards.
INLINE void covariance(const Analysis &a, Matrix &matrix) {
    __shared__ double totals[ORDER];
    int index = threadIdx.x % LAGS, top = threadIdx.x / LAGS, width = a.detail.width - SIDE + 1;
    Lag lag(index);
    int lefts = top < lag.tops() ? lag.lefts() : 0;

    const double *columns = a.columns.of(blockIdx.y) + threadIdx.x;
    auto column = [&](int x) { return __ldg(columns + x * a.columns.width); };
    double core = lefts > 0 ? sum_core(width, column) : 0;
    if (index == TOTALS)
        for (int left = 0; left < lefts; left++)
            totals[top * SIDE + left] = add_rims(core, left, width, column);
    __syncthreads();

    const double *means = a.means.of(blockIdx.y), count = width * (a.detail.height - SIDE + 1);
    for (int left = 0; left < lefts && index != TOTALS; left++) {
        int i = top * SIDE + left + lag.upper, j = (top + lag.down) * SIDE + left + lag.lower;
        double excess =
            add_rims(core, left, width, column) - means[i] * totals[j] - means[j] * totals[i];
        matrix[i][j] = matrix[j][i] = excess / count + means[i] * means[j];
    }
    __syncthreads();
}
