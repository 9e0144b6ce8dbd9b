// What ADM's stages share. src/feature/adm/cuda.rs is the host's side of this file.
#pragma once
#include "batch.cuh"

constexpr int SCALES = 4;
constexpr int MAX_VARIANTS = 4;

// A block has ROWS rows of LANES threads, and a thread has RUN columns of each band.
constexpr int LANES = 16, ROWS = 16, RUN = 4;

struct Span {
    int start, end;

    INLINE bool holds(int index) const { return index >= start && index < end; }
};

struct Cubes {
    u32 square_bias, square_shift, cube_bias, cube_shift, row_shift;
};
LAYOUT(Cubes, 20, AT(square_bias, 0) AT(square_shift, 4) AT(cube_bias, 8) AT(cube_shift, 12)
       AT(row_shift, 16));

struct Variant {
    double gain_limit;
    int whole_gain;  // Zero if the limit is not a whole number.
    u32 weights[2];  // Straight and diagonal.
    int signals;
};
LAYOUT(Variant, 24, AT(gain_limit, 0) AT(whole_gain, 8) AT(weights, 12) AT(signals, 20));

struct Sums {
    u64 reference[3];
    u64 masked[MAX_VARIANTS][2][3];
};
LAYOUT(Sums, 216, AT(reference, 0) AT(masked, 24));

// One scale. Pairs are for columns and rows, or for the reference and the distorted picture.
struct Arguments {
    Planes inputs[2];
    Slots approximations[2];
    Slots row_sums;  // The Sums of each scored row.
    Variant variants[MAX_VARIANTS];
    Cubes reference_cubes, masked_cubes[3];
    Span scored[2], approximation[2];
    int origin[2], size[2];
    int taps[2][4];  // Low-pass and high-pass.
    u32 shifts[2], shares[2];
    float tangents[2], cos_squared;
    int small, variant_count;
    u32 approximation_pitch;
};
LAYOUT(Arguments, 632, AT(inputs, 0) AT(approximations, 288) AT(row_sums, 320) AT(variants, 336)
       AT(reference_cubes, 432) AT(masked_cubes, 452) AT(scored, 512) AT(approximation, 528)
       AT(origin, 544) AT(size, 552) AT(taps, 560) AT(shifts, 592) AT(shares, 600) AT(tangents, 608)
       AT(cos_squared, 616) AT(small, 620) AT(variant_count, 624) AT(approximation_pitch, 628));

// The horizontal, vertical and diagonal coefficient at one place.
using Details = int[3];

// 1 | 0 1 .. n-2 n-1 | n-1 n-2. Further out it is clamped into range.
INLINE int reflect(int index, int len) {
    index = abs(index);
    return max(min(index, 2 * len - 1 - index), 0);
}

INLINE u32 half(u32 shift) { return 1u << shift >> 1; }

// The low 32 bits of `value >> shift`, for a shift below 32.
INLINE u32 bits_from(u64 value, u32 shift) { return __funnelshift_r(value, value >> 32, shift); }
