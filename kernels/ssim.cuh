// What the SSIM kernels share. src/feature/ssim/scalar.rs defines what they compute.
#pragma once
#include "batch.cuh"

constexpr int THREADS = 256;

// The reference and the distorted planes of one scale.
struct Source {
    Planes sides[2];
    // 1 and 2 for samples, 4 for floats. Only the loads differ, so one entry serves them all.
    int value_bytes;
    float step;

    INLINE int width() const { return sides[0].width; }
    INLINE int height() const { return sides[0].height; }

    template <class T>
    INLINE float scaled(u32 sample) const {
        return sizeof(T) == 1 ? float(sample) : sample * step;
    }

    template <class T>
    INLINE float at(int side, int x, int y) const {
        if constexpr (sizeof(T) == 4) return __ldg(sides[side].row<T>(y) + x);
        else return scaled<T>(sides[side].at<T>(x, y));
    }

    // Values x to x + 3, where x is a multiple of four.
    template <class T>
    INLINE float4 four(int side, int x, int y) const {
        if constexpr (sizeof(T) == 4) {
            return __ldg(reinterpret_cast<const float4 *>(sides[side].row<T>(y) + x));
        } else {
            u32 s[4];
            sides[side].four<T>(x, y, s);
            return {scaled<T>(s[0]), scaled<T>(s[1]), scaled<T>(s[2]), scaled<T>(s[3])};
        }
    }
};
LAYOUT(Source, 296, AT(sides, 0) AT(value_bytes, 288) AT(step, 292));

INLINE void unpack(float4 four, float *to) {
    to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
}

// Reflects an index with the edge samples repeated: 1 0 | 0 1 2. Further out it is clamped.
INLINE int symmetric(int index, int len) {
    index = max(index, ~index);
    return max(min(index, 2 * len - 1 - index), 0);
}

// src/feature/ssim/sum.rs explains this sum.
template <bool EXACT>
struct Sum {
    float high, low;

    INLINE void start(float anchor) { high = EXACT ? anchor : -0.0f, low = -0.0f; }

    INLINE void add(float value, float tap) {
        float next = fmaf(value, tap, high);
        if (EXACT) low += value * tap - (next - high);
        high = next;
    }

    template <int N>
    INLINE void add_symmetric(const float (&taps)[N], const float *values) {
#pragma unroll
        for (int k = 0; k < N - 1; k++) {
            float near = values[k], far = values[2 * (N - 1) - k];
            if (EXACT) add(near, taps[k]), add(far, taps[k]);
            else add(near + far, taps[k]);
        }
        add(values[N - 1], taps[N - 1]);
    }

    INLINE float total(float anchor) const { return EXACT ? high - anchor + low : high; }
};
