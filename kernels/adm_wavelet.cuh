// The wavelet. T is the input: u8 or u16 at the first scale, i16 at the second, and then i32.
#pragma once
#include "adm_plan.cuh"

template <class T>
constexpr bool IS_FIRST = T(-1) > 0;

// A thread's eight columns of one row of the input.
template <class T>
struct alignas(sizeof(T) == 1 ? 8 : 16) Eight {
    u32 words[2 * sizeof(T)];

    INLINE int at(int i, u32 peak) const {
        if constexpr (sizeof(T) == 4) return words[i];
        u32 word = words[i / 2];
        if (IS_FIRST<T>) return min(i % 2 ? word >> 16 : word & 0xffff, peak);
        return i % 2 ? int(word) >> 16 : i16(word);
    }
};

// The four rows of each picture under the outputs from column x of row y.
template <class T>
INLINE void load_rows(const Arguments &a, int x, int y, Eight<T> (&rows)[2][4]) {
    const Planes &shape = a.inputs[0];
    u32 left = sizeof(T) * max(min(2 * x, shape.width - 1 & -2 * RUN), 0);
    for (int tap = 0; tap < 4; tap++) {
        u64 offset = u64(u32(reflect(2 * y - 1 + tap, shape.height))) * shape.pitch + left;
        for (int side = 0; side < 2; side++)
            rows[side][tap] = *global<Eight<T>>(a.inputs[side].addresses[blockIdx.z] + offset);
    }
}

// Filters four values in a Sum that holds them exactly, and rounds.
template <class Sum>
INLINE int filter(const int (&taps)[4], const int *values, int start, u32 shift) {
    Sum sum = start;
    for (int tap = 0; tap < 4; tap++) sum += Sum(taps[tap]) * values[tap];
    return sizeof(Sum) == 4 ? int(sum) >> shift : bits_from(sum, shift);
}

// The vertical filter in column i.
template <class T>
INLINE int filter_down(const Arguments &a, const int (&taps)[4], const Eight<T> (&rows)[4], int i) {
    u32 shift = sizeof(T) == 1 ? 8 : IS_FIRST<T> || sizeof(T) == 4 ? a.shifts[0] : 0;
    // Samples count from the middle of their range. A sum may wrap until that is taken off.
    int sum = half(shift) * (1 - (IS_FIRST<T> ? taps[0] + taps[1] + taps[2] + taps[3] : 0));
    if constexpr (sizeof(T) == 1) {
        for (int tap = 0; tap < 4; tap += 2) {
            u32 factors = __byte_perm(taps[tap], taps[tap + 1], 0x5410);
            u32 pairs = __byte_perm(rows[tap].words[i / 4], rows[tap + 1].words[i / 4],
                                    i & 2 ? 0x7362 : 0x5140);
            if (i & 1)
                asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(factors), "r"(pairs));
            else
                asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(factors), "r"(pairs));
        }
        return sum >> shift;
    } else {
        int values[4];
        for (int tap = 0; tap < 4; tap++) values[tap] = rows[tap].at(i, a.inputs[0].peak);
        return sizeof(T) == 4 ? filter<i64>(taps, values, sum, shift)
                              : filter<u32>(taps, values, sum, shift);
    }
}

// The values under a thread's run of outputs: its own eight, and one from each neighbour.
using Window = int[2 * RUN + 2];

// Puts the reflection of the input's edges in windows that start at column `first`.
INLINE void reflect_edges(Window (&windows)[2], int first, int width) {
    if (first != -1 && first + 2 * RUN + 1 < width) return;
    for (Window &window : windows) {
        if (first == -1) window[0] = window[2];
        for (int i = 2 * RUN + 1; i >= 2; i--) {
            if (first + i == width) window[i] = window[i - 1];
            if (i > 2 && first + i == width + 1) window[i] = window[i - 3];
        }
    }
}

// One picture's run from column x. The outermost column of a block lacks a neighbour, so its
// values are arbitrary, like those beyond the band.
template <class T>
INLINE void wavelet(const Arguments &a, const Eight<T> (&rows)[4], int x, int (&approximation)[RUN],
                    Details (&details)[RUN]) {
    Window passes[2];
#pragma unroll
    for (int pass = 0; pass < 2; pass++) {
        Window &window = passes[pass];
#pragma unroll
        for (int i = 0; i < 2 * RUN; i++) window[i + 1] = filter_down(a, a.taps[pass], rows, i);
        window[0] = __shfl_up_sync(ALL_LANES, window[2 * RUN], 1);
        window[2 * RUN + 1] = __shfl_down_sync(ALL_LANES, window[1], 1);
    }
    reflect_edges(passes, 2 * x - 1, a.inputs[0].width);
    for (int i = 0; i < RUN; i++) {
        auto across = [&](int down, int pass) {
            const int *values = &passes[down][2 * i];
            return IS_FIRST<T> ? filter<u32>(a.taps[pass], values, half(16), 16)
                               : filter<i64>(a.taps[pass], values, half(a.shifts[1]), a.shifts[1]);
        };
        approximation[i] = across(0, 0);
        details[i][0] = across(1, 0), details[i][1] = across(0, 1), details[i][2] = across(1, 1);
    }
}
