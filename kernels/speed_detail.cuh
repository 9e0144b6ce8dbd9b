// From the pictures to each signal's coarse detail.
#pragma once
#include "speed.cuh"

struct Signal {
    Planes picture, minus;
};

// For each tap, `stride` entries.
struct Axis {
    u64 indices, weights, stride;

    INLINE int index(int position, int tap) const {
        return __ldg(global<int>(indices) + tap * u32(stride) + position);
    }
    INLINE float weight(int position, int tap) const {
        return __ldg(global<float>(weights) + tap * u32(stride) + position);
    }
};
LAYOUT(Axis, 24, AT(indices, 0) AT(weights, 8) AT(stride, 16));

struct Shrinking {
    Signal signals[4];
    Axis columns, rows;
    Grids<float> coarse;
    Filter antialias;
    int scaled_width, scaled_height, decimation;
    int resampling_taps, normalises;
    float step;
};
LAYOUT(Shrinking, 1392, AT(signals, 0) AT(columns, 1152) AT(rows, 1176) AT(coarse, 1200)
       AT(antialias, 1224) AT(scaled_width, 1368) AT(scaled_height, 1372) AT(decimation, 1376)
       AT(resampling_taps, 1380) AT(normalises, 1384) AT(step, 1388));

struct Unscaled {
    template <class T>
    static INLINE float at(const Shrinking &a, int x, int y) {
        const Signal &signal = a.signals[blockIdx.y];
        int zero = signal.minus.present() ? signal.minus.at<T>(x, y) : signal.picture.peak / 2 + 1;
        return (int(signal.picture.at<T>(x, y)) - zero) * a.step;
    }
};

constexpr int ANY_TAPS = 0;

// With a fixed count of taps, the loads of one value overlap.
template <int TAPS>
struct Resampled {
    template <class T>
    static INLINE float at(const Shrinking &a, int x, int y) {
        constexpr int UNROLL = TAPS == ANY_TAPS ? 1 : TAPS;
        int taps = TAPS == ANY_TAPS ? a.resampling_taps : TAPS;
        float sum = 0, weights = 0;
#pragma unroll UNROLL
        for (int down = 0; down < taps; down++) {
#pragma unroll UNROLL
            for (int across = 0; across < taps; across++) {
                float weight = a.columns.weight(x, across) * a.rows.weight(y, down);
                sum +=
                    Unscaled::at<T>(a, a.columns.index(x, across), a.rows.index(y, down)) * weight;
                weights += weight;
            }
        }
        return TAPS == ANY_TAPS && a.normalises ? sum / weights : sum;
    }
};

// Blurs only where decimation keeps a value. A thread filters one column under that value.
template <class T, class Scaling>
INLINE void shrink(const Shrinking &a) {
    __shared__ float columns[THREADS];
    const Filter &filter = a.antialias;
    u32 per_block = THREADS / filter.len, first = blockIdx.x * per_block;
    u32 count = min(per_block, a.coarse.area() - first), value = threadIdx.x / filter.len;
    if (value < count) {
        int x = (first + value) % a.coarse.width * a.decimation,
            y = (first + value) / a.coarse.width * a.decimation;
        x = filter.source(x, threadIdx.x % filter.len, a.scaled_width);
        float sum = 0;
#pragma unroll 3
        for (int tap = 0; tap < filter.len; tap++)
            sum += filter.taps[tap] *
                   Scaling::template at<T>(a, x, filter.source(y, tap, a.scaled_height));
        columns[threadIdx.x] = sum;
    }
    __syncthreads();
    if (threadIdx.x >= count) return;
    float sum = 0;
    for (int tap = 0; tap < filter.len; tap++)
        sum += filter.taps[tap] * columns[threadIdx.x * filter.len + tap];
    a.coarse.of(blockIdx.y)[first + threadIdx.x] = sum;
}

INLINE void remove_mean(const Analysis &a) {
    int value = blockIdx.x * THREADS + threadIdx.x, x = value % a.detail.width,
        y = value / a.detail.width;
    if (y >= a.detail.height) return;
    const float *coarse = a.coarse.of(blockIdx.y);
    const Filter &filter = a.local_mean;
    float mean = 0;
    for (int across = 0; across < filter.len; across++) {
        const float *column = coarse + filter.source(x, across, a.coarse.width);
        float sum = 0;
#pragma unroll 3
        for (int down = 0; down < filter.len; down++)
            sum += filter.taps[down] *
                   column[filter.source(y, down, a.coarse.height) * a.coarse.width];
        mean += filter.taps[across] * sum;
    }
    a.detail.of(blockIdx.y)[value] = coarse[y * a.coarse.width + x] - mean;
}
