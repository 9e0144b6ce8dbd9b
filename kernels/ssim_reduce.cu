// The planes that SSIM measures: means of boxes, and each scale from the one before.
#include "ssim.cuh"

struct ShrinkArguments {
    Source source;
    Planes shrunk[2];
    int factor;
    float weight, anchor;
    int padding;
};
LAYOUT(ShrinkArguments, 600, AT(source, 0) AT(shrunk, 296) AT(factor, 584) AT(weight, 588)
       AT(anchor, 592) AT(padding, 596));

// The columns of a box that share the address of a row.
constexpr int GROUP = 4;

// Adds up to GROUP columns of a box, in both pictures, to the two parts of its sum.
template <class T>
INLINE void add_columns(const ShrinkArguments &a, int left, int top, int count, float2 *parts) {
    int columns[GROUP];
    Sum<true> sums[GROUP][2];
    for (int i = 0; i < GROUP; i++) {
        columns[i] = symmetric(left + i, a.source.width());
        for (auto &sum : sums[i]) sum.start(a.anchor);
    }
#pragma unroll 2
    for (int down = 0; down < a.factor; down++) {
        int row = symmetric(top + down, a.source.height());
        for (int i = 0; i < GROUP; i++)
            for (int side = 0; side < 2; side++)
                sums[i][side].add(a.source.at<T>(side, columns[i], row), a.weight);
    }
    for (int i = 0; i < GROUP; i++)
        for (int side = 0; side < 2 && i < count; side++)
            parts[side].x += sums[i][side].high - a.anchor, parts[side].y += sums[i][side].low;
}

// Each thread makes the mean of one box in both pictures.
template <class T>
INLINE void shrink(const ShrinkArguments &a) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= a.shrunk[0].width || y >= a.shrunk[0].height) return;
    int left = x * a.factor - a.factor / 2, top = y * a.factor - a.factor / 2;
    float2 parts[2] = {};
#pragma unroll 1
    for (int i = 0; i < a.factor; i += GROUP) add_columns<T>(a, left + i, top, a.factor - i, parts);
    for (int side = 0; side < 2; side++)
        a.shrunk[side].row<float>(y)[x] = parts[side].x + parts[side].y;
}

constexpr int RADIUS = 4, TAPS = 2 * RADIUS + 1;
// A block makes a tile of one picture, and each thread a patch of it.
constexpr int TILE_WIDTH = 60, TILE_HEIGHT = 32, PATCH_WIDTH = 2, PATCH_HEIGHT = 4;
constexpr int COLUMNS = 2 * (TILE_WIDTH + RADIUS), ROWS = 2 * (TILE_HEIGHT + RADIUS);

struct HalveArguments {
    Source source;
    Planes halved[2];
    float taps[RADIUS + 1][RADIUS + 1];  // The top left quarter.
    float anchor;
};
LAYOUT(HalveArguments, 688, AT(source, 0) AT(halved, 296) AT(taps, 584) AT(anchor, 684));

// A warp loads a row at a time, with four columns in each lane.
template <class T>
INLINE void load_tile(const Source &source, int side, int2 corner, float (*tile)[COLUMNS]) {
    constexpr int WARPS = THREADS / WARP;
    int column = 4 * threadIdx.x, x = corner.x + column;
    if (x >= 0 && x + 4 <= source.width()) {
#pragma unroll
        for (int i = 0; i < ROWS / WARPS; i++) {
            int row = i * WARPS + threadIdx.y, y = symmetric(corner.y + row, source.height());
            *reinterpret_cast<float4 *>(&tile[row][column]) = source.four<T>(side, x, y);
        }
    } else if (x < source.width() + RADIUS) {
#pragma unroll 3
        for (int i = 0; i < ROWS / WARPS; i++) {
            int row = i * WARPS + threadIdx.y, y = symmetric(corner.y + row, source.height());
            for (int k = 0; k < 4; k++)
                tile[row][column + k] = source.at<T>(side, symmetric(x + k, source.width()), y);
        }
    }
}

template <bool EXACT>
INLINE void halve(const HalveArguments &a) {
    __shared__ __align__(16) float tile[ROWS][COLUMNS];
    int side = blockIdx.x % 2, left = blockIdx.x / 2 * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;
    int2 corner = {2 * left - RADIUS, 2 * top - RADIUS};
    if (a.source.value_bytes == 1) load_tile<u8>(a.source, side, corner, tile);
    else if (a.source.value_bytes == 2) load_tile<u16>(a.source, side, corner, tile);
    else load_tile<float>(a.source, side, corner, tile);
    __syncthreads();

    int x = threadIdx.x * PATCH_WIDTH, y = threadIdx.y * PATCH_HEIGHT;
    int rows = a.halved[0].height - (top + y);
    if (x >= min(TILE_WIDTH, a.halved[0].width - left) || rows <= 0) return;
    Sum<EXACT> sums[PATCH_HEIGHT][PATCH_WIDTH];
    for (auto &row : sums)
        for (auto &sum : row) sum.start(a.anchor);
#pragma unroll
    for (int row = 0; row < TAPS + 2 * (PATCH_HEIGHT - 1); row++) {
        float values[2 * (PATCH_WIDTH + RADIUS)];
        for (int i = 0; i < 2 * (PATCH_WIDTH + RADIUS); i += 4)
            unpack(*reinterpret_cast<float4 *>(&tile[2 * y + row][2 * x + i]), values + i);
#pragma unroll
        for (int j = 0; j < PATCH_HEIGHT; j++) {
            int k = row - 2 * j;
            if (k < 0 || k >= TAPS) continue;
            for (int i = 0; i < PATCH_WIDTH; i++)
                sums[j][i].add_symmetric(a.taps[min(k, TAPS - 1 - k)], values + 2 * i);
        }
    }
#pragma unroll
    for (int j = 0; j < PATCH_HEIGHT; j++) {
        float2 pair = {sums[j][0].total(a.anchor), sums[j][1].total(a.anchor)};
        if (j < rows) a.halved[side].row<float2>(top + y + j)[(left + x) / 2] = pair;
    }
}

KERNEL(ssim_shrink_u8, THREADS, ShrinkArguments, shrink<u8>)
KERNEL(ssim_shrink_u16, THREADS, ShrinkArguments, shrink<u16>)
KERNEL(ssim_halve_fused, THREADS, HalveArguments, halve<false>)
KERNEL(ssim_halve_exact, THREADS, HalveArguments, halve<true>)
