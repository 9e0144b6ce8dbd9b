// The sum of the absolute blurred difference between two frames.
//
// A warp walks down a strip with four columns in each lane. The rows under the filter stay in
// registers, and neighbouring columns come by shuffle, so the outer two lanes only lend theirs.
#include "batch.cuh"

struct Arguments {
    Planes earlier, current;
    Slots sum;
    int taps[3];  // From the outside in.
    int depth, strip_width, strip_height;
};
LAYOUT(Arguments, 328, AT(earlier, 0) AT(current, 144) AT(sum, 288) AT(taps, 304) AT(depth, 316)
       AT(strip_width, 320) AT(strip_height, 324));

constexpr int WARPS = 4;

// The exact sum needs 33 bits. Only the outer tap is odd, so half the sum loses nothing that
// survives the rounding.
INLINE int blur(const Arguments &a, int shift, int v0, int v1, int v2, int v3, int v4) {
    int half = ((v0 + v4) * a.taps[0] >> 1) + (v1 + v3) * (a.taps[1] >> 1) + v2 * (a.taps[2] >> 1);
    return half + (1 << shift - 2) >> shift - 1;
}

template <class T>
INLINE void load_difference(const Arguments &a, int x, int y, int (&difference)[4]) {
    y = mirror(y, a.current.height);
    if (x >= 0 && x + 4 <= a.current.width) {
        u32 earlier[4], current[4];
        a.earlier.four<T>(x, y, earlier);
        a.current.four<T>(x, y, current);
        for (int i = 0; i < 4; i++) difference[i] = earlier[i] - current[i];
    } else if (x < a.current.width + 2) {
        for (int i = 0; i < 4; i++) {
            int column = mirror(x + i, a.current.width);
            difference[i] = a.earlier.at<T>(column, y) - a.current.at<T>(column, y);
        }
    }
}

template <class T>
INLINE void sad(const Arguments &a) {
    int x = blockIdx.x * a.strip_width + 4 * (threadIdx.x - 1);
    int top = (blockIdx.y * WARPS + threadIdx.y) * a.strip_height;
    int bottom = min(top + a.strip_height, a.current.height);
    if (!a.earlier.present() || top >= bottom) return;
    int columns = threadIdx.x > 0 && 4 * threadIdx.x <= a.strip_width ? a.current.width - x : 0;

    int rows[5][4] = {};
    u32 sum = 0;
#pragma unroll 5
    for (int y = top - 2; y < bottom + 2; y++) {
        for (int row = 0; row < 4; row++)
            for (int i = 0; i < 4; i++) rows[row][i] = rows[row + 1][i];
        load_difference<T>(a, x, y, rows[4]);
        if (y < top + 2) continue;

        int v[8];
        for (int i = 0; i < 4; i++)
            v[i + 2] = blur(a, a.depth, rows[0][i], rows[1][i], rows[2][i], rows[3][i], rows[4][i]);
        for (int i = 0; i < 2; i++) {
            v[i] = __shfl_up_sync(ALL_LANES, v[i + 4], 1);
            v[i + 6] = __shfl_down_sync(ALL_LANES, v[i + 2], 1);
        }
        for (int i = 0; i < 4; i++)
            if (i < columns) sum += abs(blur(a, 16, v[i], v[i + 1], v[i + 2], v[i + 3], v[i + 4]));
    }
    warp_add(a.sum.get<u64>(), sum);
}

KERNEL(motion_u8, WARPS * WARP, Arguments, sad<u8>)
KERNEL(motion_u16, WARPS * WARP, Arguments, sad<u16>)
