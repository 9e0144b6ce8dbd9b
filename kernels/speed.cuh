// What SpEED's stages share. src/feature/speed/cuda.rs is the host's side of this file.
#pragma once
#include "batch.cuh"

constexpr int THREADS = 256;
constexpr int SIDE = 5;
constexpr int ORDER = SIDE * SIDE;
constexpr int MAX_TAPS = 35;

using Matrix = float[ORDER][ORDER];

struct Filter {
    float taps[MAX_TAPS];
    int len;

    INLINE int source(int centre, int tap, int size) const {
        return mirror(centre + tap - len / 2, size);
    }
};
LAYOUT(Filter, 144, AT(taps, 0) AT(len, 140));

// A plane of values for each signal of each frame.
template <class T>
struct Grids {
    Slots memory;
    int width, height;

    INLINE int area() const { return width * height; }
    INLINE T *of(int signal) const { return memory.get<T>() + u64(signal) * area(); }
};
LAYOUT(Grids<float>, 24, AT(memory, 0) AT(width, 16) AT(height, 20));

// The Gaussian that a signal's blocks are taken to come from.
struct Source {
    Matrix orthogonal, triangular;
    float eigenvalues[ORDER];
    u32 has_eigenvalues, has_factors;
};

struct Analysis {
    Grids<float> coarse, detail;
    // The detail less the mean at the middle of a block.
    Grids<double> centred;
    // A row for each column of the detail, with its sum for each top row and lag.
    Grids<double> columns;
    // The mean of `centred` at each position of a block, as libvmaf rounds it.
    Grids<double> means;
    Slots sources, distances;
    double negligible, unit_entropy, log2_series[8];
    Filter local_mean;
    float noise, threshold;
    int weighting, unused;
};
LAYOUT(Analysis, 392, AT(coarse, 0) AT(detail, 24) AT(centred, 48) AT(columns, 72) AT(means, 96)
       AT(sources, 120) AT(distances, 136) AT(negligible, 152) AT(unit_entropy, 160)
       AT(log2_series, 168) AT(local_mean, 232) AT(noise, 376) AT(threshold, 380) AT(weighting, 384)
       AT(unused, 388));

// The sum of the first ORDER lanes, from the first on, in every lane.
INLINE float ordered_sum(float value) {
    float sum = 0;
#pragma unroll
    for (int lane = 0; lane < ORDER; lane++) sum += __shfl_sync(ALL_LANES, value, lane);
    return sum;
}

// The row that the lanes hold, times one column of `matrix`.
INLINE float times(float element, const Matrix &matrix, int column) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < ORDER; i++) sum += matrix[i][column] * __shfl_sync(ALL_LANES, element, i);
    return sum;
}

INLINE float length(float element) { return sqrtf(ordered_sum(element * element)); }
