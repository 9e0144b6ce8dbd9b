// The wavelet. T is the input: u8 or u16 at the first scale, i16 at the second, and then i32.
#pragma once
#include "adm_plan.cuh"

template <class T>
constexpr bool IS_FIRST = T(-1) > 0;

// The values under a thread's run of outputs: its own eight, and one from each neighbour.
using Window = int[2 * RUN + 2];

template <class T>
struct alignas(sizeof(T) == 1 ? 8 : 16) Eight {
    T values[2 * RUN];
};

// Filters four values in a Sum that holds them exactly, and rounds.
template <class Sum>
INLINE int filter(const int (&taps)[4], const int *values, int start, u32 shift) {
    Sum sum = start;
    for (int tap = 0; tap < 4; tap++) sum += Sum(taps[tap]) * values[tap];
    return sizeof(Sum) == 4 ? int(sum) >> shift : bits_from(sum, shift);
}

// Puts the reflection of the input's edges in a window that starts at column `first`.
INLINE void reflect_edges(Window &window, int first, int width) {
    if (first == -1) window[0] = window[2];
    if (first + 2 * RUN + 1 < width) return;
    for (int i = 2; i < 2 * RUN + 2; i++) {
        if (first + i == width) window[i] = window[i - 1];
        if (i > 2 && first + i == width + 1) window[i] = window[i - 3];
    }
}

// The vertical low-pass and high-pass filters under the outputs from column x of row y.
template <class T>
INLINE void filter_down(const Arguments &a, const Planes &input, int x, int y, Window (&passes)[2]) {
    int column = max(min(2 * x, input.width - 1 & -2 * RUN), 0);
    Eight<T> rows[4];
    for (int tap = 0; tap < 4; tap++)
        rows[tap] = *reinterpret_cast<Eight<T> *>(input.row<T>(reflect(2 * y - 1 + tap, input.height)) + column);

    u32 shift = sizeof(T) == 1 ? 8 : IS_FIRST<T> || sizeof(T) == 4 ? a.shifts[0] : 0;
    for (int pass = 0; pass < 2; pass++) {
        const int(&taps)[4] = a.taps[pass];
        // Samples count from the middle of their range. A sum may wrap until that is taken off.
        u32 gain = IS_FIRST<T> ? taps[0] + taps[1] + taps[2] + taps[3] : 0;
        int start = half(shift) * (1 - gain);
        Window &window = passes[pass];
        for (int i = 0; i < 2 * RUN; i++) {
            int values[4];
            for (int tap = 0; tap < 4; tap++) {
                values[tap] = rows[tap].values[i];
                if (IS_FIRST<T> && sizeof(T) == 2) values[tap] = min(values[tap], int(input.peak));
            }
            window[i + 1] = sizeof(T) == 4 ? filter<i64>(taps, values, start, shift)
                                           : filter<u32>(taps, values, start, shift);
        }
        window[0] = __shfl_up_sync(ALL_LANES, window[2 * RUN], 1);
        window[2 * RUN + 1] = __shfl_down_sync(ALL_LANES, window[1], 1);
        reflect_edges(window, 2 * x - 1, input.width);
    }
}

// One picture's run from column x of row y. The outermost column of a block lacks a neighbour, so
// its values are arbitrary, like those beyond the band.
template <class T>
INLINE void wavelet(const Arguments &a, int side, int x, int y, int (&approximation)[RUN], Details (&details)[RUN]) {
    Window passes[2];
    filter_down<T>(a, a.inputs[side], x, y, passes);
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
