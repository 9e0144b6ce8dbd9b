// From 4:2:0 to 4:4:4, through linear light and back to 4:2:0 in 16 bits, with the bits that the two
// passes of convert.cu give under zimg's recipe.
//
// The bilinear filters of left-sited chroma are then constant: up, 1 and (1 1) / 2 across and (3 1) / 4
// down; back, (1 2 1) / 4 across and (1 3 3 1) / 8 down. A thread walks down two luma columns, and takes
// the third from the lane before it. So the first lane of a warp stores nothing.
#include "convert_colour.cuh"

constexpr int WARPS = 4;
// The chroma rows of one thread.
constexpr int ROWS = 8;

struct Arguments {
    Colours colours;
    // A target is zero if it is not made.
    u64 sources[3], targets[3];
    // Of luma and of chroma.
    u32 source_pitches[2], target_pitches[2];
    // Of chroma.
    int width, height;
    int depth, unused;
};
LAYOUT(Arguments, 480, AT(colours, 0) AT(sources, 400) AT(targets, 424) AT(source_pitches, 448)
       AT(target_pitches, 456) AT(width, 464) AT(height, 468) AT(depth, 472) AT(unused, 476));

template <class T>
INLINE int load(const Arguments &a, int plane, int x, int y) {
    auto row = reinterpret_cast<const T *>(a.sources[plane] + u64(u32(y)) * a.source_pitches[plane > 0]);
    return (min(int(__ldg(row + x)), (1 << a.depth) - 1) << (16 - a.depth)) - 0x8000;
}

template <class T>
INLINE T *target_row(const Arguments &a, int plane, int y) {
    return reinterpret_cast<T *>(a.targets[plane] + u64(u32(y)) * a.target_pitches[plane > 0]);
}

// A row of Cb and Cr at a thread's two luma columns.
struct Chroma {
    int values[2][2];
};

template <class T>
INLINE Chroma load_chroma(const Arguments &a, int x, int y) {
    Chroma row;
    y = max(min(y, a.height - 1), 0);
    for (int plane = 0; plane < 2; plane++) {
        int here = load<T>(a, plane + 1, x, y), next = load<T>(a, plane + 1, min(x + 1, a.width - 1), y);
        row.values[plane][0] = here, row.values[plane][1] = (here + next + 1) >> 1;
    }
    return row;
}

// Converts luma row `y`, which lies a quarter of the way from `near` to `far`. Gives its chroma,
// filtered across.
template <class T, Colouring COLOURING>
INLINE int2 convert_row(const Arguments &a, int x, int y, const Chroma &near, const Chroma &far, bool stores) {
    int pixels[2][3], filtered[2];
    y = max(min(y, 2 * a.height - 1), 0);
#pragma unroll
    for (int i = 0; i < 2; i++) {
        pixels[i][0] = load<T>(a, 0, 2 * x + i, y);
        for (int plane = 0; plane < 2; plane++) {
            pixels[i][plane + 1] = (3 * near.values[plane][i] + far.values[plane][i] + 2) >> 2;
        }
        recolour<COLOURING>(a.colours, pixels[i]);
    }
    if (stores && a.targets[0] != 0) {
        target_row<u32>(a, 0, y)[x] = __byte_perm(pixels[0][0], pixels[1][0], 0x5410) ^ 0x80008000;
    }
    for (int plane = 1; plane < 3; plane++) {
        int left = __shfl_up_sync(ALL_LANES, pixels[1][plane], 1), here = pixels[0][plane];
        filtered[plane - 1] = ((x == 0 ? here : left) + 2 * here + pixels[1][plane] + 2) >> 2;
    }
    return {filtered[0], filtered[1]};
}

template <class T, Colouring COLOURING>
INLINE void convert(const Arguments &a) {
    const int column = int(blockIdx.x * (WARP - 1) + threadIdx.x) - 1, x = max(min(column, a.width - 1), 0);
    const int top = (blockIdx.y * WARPS + threadIdx.y) * ROWS, end = min(top + ROWS, a.height);
    const bool owns = threadIdx.x > 0 && column < a.width;
    if (top >= end) return;

    // Each step takes the two luma rows between chroma rows y - 1 and y, which end the one and start the other.
    Chroma above = load_chroma<T>(a, x, top - 1);
    int2 started = {};
#pragma unroll 1
    for (int y = top; y <= end; y++) {
        Chroma below = load_chroma<T>(a, x, y);
        int2 upper = convert_row<T, COLOURING>(a, x, 2 * y - 1, above, below, owns && y > top);
        int2 lower = convert_row<T, COLOURING>(a, x, 2 * y, below, above, owns && y < end);
        if (owns && y > top && a.targets[1] != 0) {
            target_row<u16>(a, 1, y - 1)[x] = ((started.x + 3 * upper.x + lower.x + 4) >> 3) + 0x8000;
            target_row<u16>(a, 2, y - 1)[x] = ((started.y + 3 * upper.y + lower.y + 4) >> 3) + 0x8000;
        }
        started = {upper.x + 3 * lower.x, upper.y + 3 * lower.y};
        above = below;
    }
}

KERNEL(same_size_light_u8, WARPS * WARP, Arguments, convert<u8, LIGHT>)
KERNEL(same_size_light_u16, WARPS * WARP, Arguments, convert<u16, LIGHT>)
KERNEL(same_size_ictcp_u8, WARPS * WARP, Arguments, convert<u8, ICTCP>)
KERNEL(same_size_ictcp_u16, WARPS * WARP, Arguments, convert<u16, ICTCP>)
