// SSIMULACRA2. One kernel takes a tile of a picture through all scales and stores its layers, and
// another sums the errors of a layer in the order of src/feature/ssimulacra2/sums.rs.
#include "linear.cuh"
#include "ssimulacra2.cuh"

constexpr int MAX_SCALES = 5;
constexpr int SIDE = 16;

struct Making {
    Planes pictures[2][3];
    Slots layers;
    u32 owners[MAX_BATCH];
    int starts[MAX_SCALES][3];
    u32 chroma_shift[2];
    Linearisation light;
    Roots roots;
    Constants constants;
};
LAYOUT(Making, 1328, AT(pictures, 0) AT(layers, 864) AT(owners, 880) AT(starts, 944)
       AT(chroma_shift, 1004) AT(light, 1012) AT(roots, 1240) AT(constants, 1284));

INLINE int side_at(int len, int scale) { return (len + (1 << scale) - 1) >> scale; }

// One plane at the two rows of two pixels from (2x, 2y) on. Edges repeat.
template <class T>
INLINE void quad(const Making &a, const Planes &plane, bool is_chroma, int x, int y, float (&out)[2][2]) {
    auto at = [&](int x, int y) {
        return float(plane.at<T>(max(min(x, plane.width - 1), 0), max(min(y, plane.height - 1), 0)));
    };
    if (!is_chroma || a.chroma_shift[0] == 0) {
#pragma unroll
        for (int i = 0; i < 4; i++) out[i / 2][i % 2] = plane.width ? at(2 * x + i % 2, 2 * y + i / 2) : 0.0f;
        return;
    }
    float rows[2][5];
#pragma unroll
    for (int i = 0; i < 5; i++) {
        if (a.chroma_shift[1] == 0) {
            rows[0][i] = at(x + i - 2, 2 * y), rows[1][i] = at(x + i - 2, 2 * y + 1);
        } else {
            float column[5];
#pragma unroll
            for (int j = 0; j < 5; j++) column[j] = at(x + i - 2, y + j - 2);
            rows[0][i] = a.light.interpolate(1, 0, column), rows[1][i] = a.light.interpolate(1, 1, column);
        }
    }
#pragma unroll
    for (int i = 0; i < 4; i++) out[i / 2][i % 2] = a.light.interpolate(0, i % 2, rows[i / 2]);
}

// Stores a pixel in those of its scale's channels that are layers.
INLINE void store(const Making &a, int side, int scale, int x, int y, float3 cones) {
    int width = side_at(a.pictures[0][0].width, scale), height = side_at(a.pictures[0][0].height, scale);
    if (x >= width || y >= height) return;
    const Constants &c = a.constants;
    const int(&starts)[3] = a.starts[scale];
    float *out = a.layers.get<float>() + (side * height + y) * width + x;
    float first = c.response(cones.x, a.roots), second = c.response(cones.y, a.roots);
    if (starts[0] >= 0) out[starts[0]] = fmaf(first - second, c.x_gain, c.offsets[0]);
    if (starts[1] >= 0) out[starts[1]] = fmaf(first + second, 0.5f, c.offsets[1]);
    if (starts[2] >= 0) out[starts[2]] = fmaf(first + second, -0.5f, c.response(cones.z, a.roots)) + c.offsets[2];
}

// The mean of two rows of two. A second column or row beyond the picture repeats the first.
INLINE float3 halve(float3 (&four)[2][2], bool has_right, bool has_lower) {
    if (!has_right) four[0][1] = four[0][0], four[1][1] = four[1][0];
    if (!has_lower) four[1][0] = four[0][0], four[1][1] = four[0][1];
    return {average(four[0][0].x, four[0][1].x, four[1][0].x, four[1][1].x),
            average(four[0][0].y, four[0][1].y, four[1][0].y, four[1][1].y),
            average(four[0][0].z, four[0][1].z, four[1][0].z, four[1][1].z)};
}

// Even rows of the grid take the reference, and odd ones the distorted picture.
template <class T>
INLINE void make_layers(const Making &a) {
    int side = blockIdx.y % 2, tile_x = blockIdx.x, tile_y = blockIdx.y / 2;
    if (side == 0 && a.owners[blockIdx.z] != blockIdx.z) return;
    int width = a.pictures[0][0].width, height = a.pictures[0][0].height;
    int x = tile_x * SIDE + threadIdx.x, y = tile_y * SIDE + threadIdx.y;

    float samples[3][2][2];
#pragma unroll
    for (int plane = 0; plane < 3; plane++) quad<T>(a, a.pictures[side][plane], plane > 0, x, y, samples[plane]);
    ByExponent octave(a.light.octaves);
    float3 four[2][2];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int row = i / 2, column = i % 2;
        four[row][column] =
            a.light.light({samples[0][row][column], samples[1][row][column], samples[2][row][column]}, octave);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) store(a, side, 0, 2 * x + i % 2, 2 * y + i / 2, four[i / 2][i % 2]);

    // The tile at each scale from the second on, one after another.
    __shared__ float3 tiles[SIDE * SIDE * 4 / 3];
    int thread = threadIdx.y * SIDE + threadIdx.x;
    float3 *finer = tiles, cones = halve(four, 2 * x + 1 < width, 2 * y + 1 < height);
    store(a, side, 1, x, y, finer[thread] = cones);
#pragma unroll
    for (int scale = 2; scale < MAX_SCALES; scale++) {
        __syncthreads();
        int len = 2 * SIDE >> scale, column = thread % len, row = thread / len;
        float3 *coarser = finer + 4 * len * len;
        if (row < len) {
#pragma unroll
            for (int i = 0; i < 4; i++) four[i / 2][i % 2] = finer[(2 * row + i / 2) * 2 * len + 2 * column + i % 2];
            x = tile_x * len + column, y = tile_y * len + row;
            cones = halve(four, 2 * x + 1 < side_at(width, scale - 1), 2 * y + 1 < side_at(height, scale - 1));
            store(a, side, scale, x, y, coarser[thread] = cones);
        }
        finer = coarser;
    }
}

KERNEL(ssimulacra2_u8, SIDE * SIDE, Making, make_layers<u8>)
KERNEL(ssimulacra2_u16, SIDE * SIDE, Making, make_layers<u16>)

constexpr int CELL_ROWS = 8, CELL_PAIRS = 64;
constexpr int SPAN = 2 * (CELL_PAIRS + REACH);

struct Total {
    u64 coarse, fine;
};
LAYOUT(Total, 16, AT(coarse, 0) AT(fine, 8));

struct Measuring {
    Slots layer, totals;
    u32 owners[MAX_BATCH];
    int size[2];
    float steps[2];
    Constants constants;
};
LAYOUT(Measuring, 160, AT(layer, 0) AT(totals, 16) AT(owners, 32) AT(size, 96) AT(steps, 104)
       AT(constants, 112));

// A block takes a cell. A thread blurs columns down, and then sums a pair of columns.
INLINE void add_errors(const Measuring &a) {
    int width = a.size[0], height = a.size[1], left = blockIdx.x * 2 * CELL_PAIRS, top = blockIdx.y * CELL_ROWS;
    const float *reference = global<float>(a.layer.base + a.owners[blockIdx.z] * a.layer.stride);
    const float *distorted = a.layer.get<float>() + width * height;

    __shared__ __align__(8) float blurred[CELL_ROWS][MOMENTS][SPAN];
#pragma unroll 1
    for (int column = threadIdx.x; column < SPAN; column += CELL_PAIRS) {
        float values[MOMENTS][CELL_ROWS + 2 * REACH];
#pragma unroll
        for (int row = 0; row < CELL_ROWS + 2 * REACH; row++) {
            int x = left + column - REACH, y = top + row - REACH;
            bool is_inside = u32(x) < width && u32(y) < height;
            float first = is_inside ? __ldg(reference + (y * width + x)) : 0.0f;
            float second = is_inside ? __ldg(distorted + (y * width + x)) : 0.0f;
#pragma unroll
            for (int m = 0; m < MOMENTS; m++) values[m][row] = moment(m, first, second);
        }
#pragma unroll
        for (int i = 0; i < CELL_ROWS * MOMENTS; i++) {
            blurred[i / MOMENTS][i % MOMENTS][column] = a.constants.blur(values[i % MOMENTS] + i / MOMENTS);
        }
    }
    __syncthreads();

    float sums[6] = {};
#pragma unroll 2
    for (int row = 0; row < min(CELL_ROWS, height - top); row++) {
        float means[2][MOMENTS];
#pragma unroll
        for (int m = 0; m < MOMENTS; m++) {
            float near[2 * REACH + 2];
#pragma unroll
            for (int i = 0; i <= REACH; i++) {
                float2 pair = reinterpret_cast<float2 *>(blurred[row][m])[threadIdx.x + i];
                near[2 * i] = pair.x, near[2 * i + 1] = pair.y;
            }
            means[0][m] = a.constants.blur(near), means[1][m] = a.constants.blur(near + 1);
        }
#pragma unroll
        for (int parity = 0; parity < 2; parity++) {
            int x = left + 2 * threadIdx.x + parity, at = (top + row) * width + x;
            if (x < width) a.constants.accumulate(sums, __ldg(reference + at), __ldg(distorted + at), means[parity]);
        }
    }

    __shared__ float upper_half[6][WARP];
#pragma unroll
    for (int i = 0; i < 6; i++) {
        if (threadIdx.x >= WARP) upper_half[i][threadIdx.x - WARP] = sums[i];
    }
    __syncthreads();
    if (threadIdx.x >= WARP) return;
    float own = 0.0f;
#pragma unroll
    for (int i = 0; i < 6; i++) own = select(threadIdx.x == i, warp_sum(sums[i] + upper_half[i][threadIdx.x]), own);
    if (own > 0.0f) {
        Total *total = a.totals.get<Total>() + threadIdx.x;
        float scaled = own * a.steps[0], coarse = truncf(scaled);
        atomicAdd(&total->coarse, u64(coarse));
        atomicAdd(&total->fine, u64((scaled - coarse) * a.steps[1]));
    }
}

KERNEL(ssimulacra2_errors, CELL_PAIRS, Measuring, add_errors)
