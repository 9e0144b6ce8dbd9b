// The functions of src/math, with the same bits.
#pragma once
#include "batch.cuh"

// The constant coefficient comes first.
template <int N>
INLINE float polynomial(float x, const float (&coefficients)[N]) {
    float sum = coefficients[N - 1];
#pragma unroll
    for (int i = N - 2; i >= 0; i--) sum = fmaf(sum, x, coefficients[i]);
    return sum;
}

// The compiler would turn `?:` into a branch around the operands' formulas, and so keep those of
// several pixels from overlapping.
INLINE float select(bool condition, float if_true, float if_false) {
    float chosen;
    asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; selp.f32 %0, %2, %3, p; }"
        : "=f"(chosen)
        : "r"(u32(condition)), "f"(if_true), "f"(if_false));
    return chosen;
}

INLINE float significand(float x) {
    return __uint_as_float(__float_as_uint(x) & 0x007fffff | __float_as_uint(1.0f));
}

// Eight values, of which the lowest three bits of a number's biased exponent choose one. They lie
// in the lanes of a warp, so all of its threads must ask together.
class ByExponent {
    float entry;

  public:
    INLINE explicit ByExponent(const float (&table)[8]) : entry(table[threadIdx.x % 8]) {}

    INLINE float operator()(float x) const {
        return __shfl_sync(ALL_LANES, entry, __float_as_uint(x) >> 23);
    }
};

struct Roots {
    u32 square_guess;
    float square_correction[4];
    u32 cube_guess;
    float cube_correction[5];

    template <int N>
    static INLINE float correct(float guess, float residual, const float (&correction)[N]) {
        return fmaf(guess * residual, polynomial(residual, correction), guess);
    }

    INLINE float inverse_sqrt(float x) const {
        float guess = __uint_as_float(square_guess - (__float_as_uint(x) >> 1));
        return correct(guess, fmaf(x * guess, -guess, 1.0f), square_correction);
    }

    INLINE float cube_root(float x) const {
        float inverse = __uint_as_float(cube_guess - (__float_as_uint(x) >> 16) * ((1 << 16) / 3));
        float guess = x * inverse * inverse;
        return correct(guess, fmaf(guess, -inverse, 1.0f), cube_correction);
    }
};
LAYOUT(Roots, 44, AT(square_guess, 0) AT(square_correction, 4) AT(cube_guess, 20)
       AT(cube_correction, 24));
