// The restored details. src/feature/adm/scalar.rs defines them, and simd/decouple.rs says why
// these forms are equal.
#pragma once
#include "adm_plan.cuh"

// The nearest to `value` of the numbers from zero to `limit`.
INLINE int towards_zero(int value, int limit) {
    return max(min(value, max(limit, 0)), min(limit, 0));
}

INLINE int restore(int reference, int distorted) {
    u32 size = abs(reference), up = min(__clz(size) - 1, 16);
    u32 same_way = min(u32(max(reference < 0 ? -distorted : distorted, 0)), 2 * size);
    u32 divisor = (size << up) + (1 << 15) >> 16;
    // The nearest integer to a quotient that errs by far less than a half is its floor or ceiling.
    u32 inverse = __float2uint_rn(__fdividef(1 << 30, divisor));
    inverse -= inverse * divisor > 1 << 30;
    int ratio = min(bits_from(u64(inverse) * (same_way << up) + (1 << 30), 31), 1u << 15);
    return bits_from(i64(ratio) * reference + (1 << 14), 15);
}

// The definition. About one place in ten thousand needs it.
INLINE bool aligned_in_doubles(const Arguments &a, const Details &reference,
                               const Details &distorted) {
    auto dot = [](const Details &p, const Details &q) {
        return double(float(i64(p[0]) * q[0] + i64(p[1]) * q[1]));
    };
    double both = dot(reference, distorted);
    return both * both >= a.cos_squared * dot(reference, reference) * dot(distorted, distorted);
}

template <bool FIRST>
INLINE bool aligned(const Arguments &a, const Details &reference, const Details &distorted) {
    float dot, cross;
    if (FIRST) {
        dot = reference[0] * distorted[0] + reference[1] * distorted[1];
        cross = reference[0] * distorted[1] - reference[1] * distorted[0];
    } else {
        float h = reference[0], v = reference[1], other_h = distorted[0], other_v = distorted[1];
        dot = fmaf(h, other_h, v * other_v);
        cross = fmaf(h, other_v, -v * other_h);
    }
    bool surely = fabsf(cross) <= dot * a.tangents[0],
         perhaps = fabsf(cross) <= dot * a.tangents[1];
    return surely == perhaps ? surely : aligned_in_doubles(a, reference, distorted);
}

// The restored details before any gain.
template <bool FIRST>
INLINE void decouple(const Arguments &a, const Details &reference, const Details &distorted,
                     Details &restored) {
    if (FIRST && (abs(reference[0]) | abs(reference[1]) | abs(reference[2])) < a.small)
        for (int band = 0; band < 3; band++)
            restored[band] = towards_zero(distorted[band], reference[band]);
    else
        for (int band = 0; band < 3; band++)
            restored[band] = restore(reference[band], distorted[band]);
}

// Counts raised contrast as restored detail. Only a limit with a fraction takes doubles.
template <bool FIRST>
INLINE void enhance(const Variant &variant, const Details &distorted, Details &restored) {
    if (variant.whole_gain == 0) {
        for (int band = 0; band < 3; band++)
            restored[band] =
                towards_zero(__double2int_rz(restored[band] * variant.gain_limit), distorted[band]);
        return;
    }
    for (int band = 0; band < 3; band++) {
        i64 raised = i64(restored[band]) * variant.whole_gain;
        bool fits = FIRST || raised == int(raised);
        restored[band] = fits ? towards_zero(raised, distorted[band]) : distorted[band];
    }
}
