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

struct Variant {
    double gain_limit;
    int whole_gain;  // Zero if the limit is not a whole number.
    u32 weights[2];  // Straight and diagonal.
    int signals;
};

struct Sums {
    u64 reference[3];
    u64 masked[MAX_VARIANTS][2][3];
};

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
