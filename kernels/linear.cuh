// From samples to linear light, with the constants of src/convert/linear.rs.
#pragma once
#include "math.cuh"

struct Linearisation {
    float chroma_taps[2][2][4];
    float to_base[3][4];
    float greatest, toe_end, toe_slope, toe_intercept;
    float power[5], octaves[8];
    float mix[3][4];

    // Chroma along `axis` at an even or an odd position, from the five samples around the pair.
    INLINE float interpolate(int axis, int parity, const float (&near)[5]) const {
        const float(&taps)[4] = chroma_taps[axis][parity];
        float sum = near[parity] * taps[0];
#pragma unroll
        for (int tap = 1; tap < 4; tap++) sum = fmaf(near[parity + tap], taps[tap], sum);
        return sum;
    }

    static INLINE float affine(const float (&row)[4], float3 v) {
        return fmaf(v.z, row[2], fmaf(v.y, row[1], fmaf(v.x, row[0], row[3])));
    }

    static INLINE float3 affine(const float (&rows)[3][4], float3 v) {
        return {affine(rows[0], v), affine(rows[1], v), affine(rows[2], v)};
    }

    INLINE float to_linear(float base, ByExponent octave) const {
        base = fminf(base, greatest);
        float toe = fmaxf(fmaf(base, toe_slope, toe_intercept), 0.0f);
        return select(base > toe_end, polynomial(significand(base), power) * octave(base), toe);
    }

    INLINE float3 light(float3 samples, ByExponent octave) const {
        float3 base = affine(to_base, samples);
        return affine(mix, {to_linear(base.x, octave), to_linear(base.y, octave), to_linear(base.z, octave)});
    }
};
LAYOUT(Linearisation, 228, AT(chroma_taps, 0) AT(to_base, 64) AT(greatest, 112) AT(toe_end, 116)
       AT(toe_slope, 120) AT(toe_intercept, 124) AT(power, 128) AT(octaves, 148) AT(mix, 180));
