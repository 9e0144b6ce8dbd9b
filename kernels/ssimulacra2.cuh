// The arithmetic of src/feature/ssimulacra2/formulas.rs, with the same bits.
#pragma once
#include "math.cuh"

constexpr int REACH = 4;
constexpr int MOMENTS = 4;

struct Constants {
    float taps[REACH + 1];
    float darkest, x_gain, offsets[3], stabiliser;

    INLINE float response(float light, const Roots &roots) const {
        return roots.cube_root(fmaxf(light, darkest));
    }

    INLINE float blur(const float *values) const {
        float sum = values[REACH] * taps[0];
#pragma unroll
        for (int step = 1; step <= REACH; step++) {
            sum = fmaf(values[REACH - step] + values[REACH + step], taps[step], sum);
        }
        return sum;
    }

    // Adds a pixel's three errors to the first three sums, and their fourth powers to the others.
    INLINE void accumulate(float (&sums)[6], float a, float b, const float (&blurred)[MOMENTS]) const {
        float mean_a = blurred[0], mean_b = blurred[1], shift = (mean_a - mean_b) * (mean_a - mean_b);
        float spread = fmaf(mean_a, -mean_a, fmaf(mean_b, -mean_b, blurred[2])) + stabiliser;
        float dissimilarity = fmaf(1.0f - shift, (blurred[3] - shift) / spread, shift);
        float edge_a = fabsf(a - mean_a), edge_b = fabsf(b - mean_b);
        float change = (edge_b - edge_a) / (edge_a + 1.0f), gained = fmaxf(change, 0.0f);
        float errors[3] = {fmaxf(dissimilarity, 0.0f), gained, gained - change};
#pragma unroll
        for (int kind = 0; kind < 3; kind++) {
            float square = errors[kind] * errors[kind];
            sums[kind] += errors[kind];
            sums[kind + 3] = fmaf(square, square, sums[kind + 3]);
        }
    }
};
LAYOUT(Constants, 44, AT(taps, 0) AT(darkest, 20) AT(x_gain, 24) AT(offsets, 28) AT(stabiliser, 40));

INLINE float moment(int which, float a, float b) {
    return which == 0 ? a : which == 1 ? b : which == 2 ? fmaf(a, a, b * b) : (a - b) * (a - b);
}

INLINE float average(float top_left, float top_right, float bottom_left, float bottom_right) {
    return ((top_left + top_right) + (bottom_left + bottom_right)) * 0.25f;
}
