// The planes that SSIM measures: means of boxes, and each scale from the one before.
#include "ssim.cuh"

struct ShrinkArguments {
    Source source;
    Planes shrunk[2];
    int factor;
    float weight, anchor;
    int padding;
};

// Each thread makes the mean of one box in both pictures.
template <class T>
INLINE void shrink(const ShrinkArguments &a) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= a.shrunk[0].width || y >= a.shrunk[0].height) return;
    int left = x * a.factor - a.factor / 2, top = y * a.factor - a.factor / 2;
    float highs[2] = {}, lows[2] = {};
#pragma unroll 1
    for (int across = 0; across < a.factor; across++) {
        int column = symmetric(left + across, a.source.width());
        Sum<true> sums[2];
        for (auto &sum : sums) sum.start(a.anchor);
#pragma unroll 4
        for (int down = 0; down < a.factor; down++) {
            int row = symmetric(top + down, a.source.height());
            for (int side = 0; side < 2; side++)
                sums[side].add(a.source.at<T>(side, column, row), a.weight);
        }
        for (int side = 0; side < 2; side++)
            highs[side] += sums[side].high - a.anchor, lows[side] += sums[side].low;
    }
    for (int side = 0; side < 2; side++) a.shrunk[side].row<float>(y)[x] = highs[side] + lows[side];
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

template <class T>
INLINE void load_tile(const Source &source, int side, int2 corner, float (*tile)[COLUMNS]) {
    int thread = threadIdx.y * WARP + threadIdx.x, column = thread % COLUMNS;
    int x = symmetric(corner.x + column, source.width());
#pragma unroll 12
    for (int i = 0; i < ROWS * COLUMNS / THREADS; i++) {
        int row = i * (THREADS / COLUMNS) + thread / COLUMNS;
        tile[row][column] = source.at<T>(side, x, symmetric(corner.y + row, source.height()));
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
