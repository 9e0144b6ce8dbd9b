// One scale of VIF: its sums, and the samples of the next scale.
//
// A warp walks along a stripe of 16 rows, 16 columns at a step, with everything in registers.
// Samples are scaled to 16 bits, and DEPTH tells how many bytes that leaves zero.
//
// Tiles are passed by reference: NVRTC 11.8 never finishes if they are returned by value.
#include "vif_filter.cuh"
#include "vif_information.cuh"

constexpr int WARPS = 4;
constexpr int SIDE = 16;
// How far a tile starts above and to the left of its output.
constexpr int REACH = 8;
// The outputs of a lane at each step.
constexpr int PLACES = SIDE * SIDE / WARP;

struct Matrices {
    Matrix<2> window;
    Matrix<1> halving;
};
LAYOUT(Matrices, 48, AT(window, 0) AT(halving, 32));

struct Sums {
    u64 flat, flat_variance, reference, kept[MAX_LIMITS];
};
LAYOUT(Sums, 56, AT(flat, 0) AT(flat_variance, 8) AT(reference, 16) AT(kept, 24));

struct Arguments {
    Planes pictures[2];
    // Empty at the last scale.
    Planes halved[2];
    Slots sums;
    // The address of each lane's `Matrices`.
    u64 matrices;
    Constants constants;
    int shift, stripe_width, is_scored, unused;
};
LAYOUT(Arguments, 776, AT(pictures, 0) AT(halved, 288) AT(sums, 576) AT(matrices, 592)
       AT(constants, 600) AT(shift, 760) AT(stripe_width, 764) AT(is_scored, 768) AT(unused, 772));

// A tile of both pictures as it is stored: for each row, a lane's two samples in one word.
struct Fetched {
    u32 pairs[2][8];
};

// These two are one instruction each, where C++ would give several.
INLINE u64 wide_multiply_add(u32 a, u32 b, u64 sum) {
    asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
    return sum;
}

template <int BYTES>
INLINE u32 load(u64 address) {
    u32 value;
    asm("ld.global.nc.u%2 %0, [%1];" : "=r"(value) : "l"(address), "n"(8 * BYTES));
    return value;
}

// `rows` are those of the warp's tiles, mirrored into the picture.
template <class T>
INLINE void fetch(const Arguments &a, const u32 *rows, int left, Fetched &tile) {
    int x = left + threadIdx.x / 4 * 2, width = a.pictures[0].width;
    const u32 *own = rows + threadIdx.x % 4 * 4;
    auto at = [&](int p, int i, u32 x) {
        u64 column = a.pictures[p].addresses[blockIdx.z] + x * u32(sizeof(T));
        return wide_multiply_add(own[i / 4 * 16 + i % 4], a.pictures[p].pitch, column);
    };
    if (left >= 0 && left + SIDE <= width) {
        for (int p = 0; p < 2; p++)
            for (int i = 0; i < 8; i++) tile.pairs[p][i] = load<2 * sizeof(T)>(at(p, i, x));
        return;
    }
    int even = mirror(x, width), odd = mirror(x + 1, width);
    for (int p = 0; p < 2; p++)
        for (int i = 0; i < 8; i++) {
            u32 first = load<sizeof(T)>(at(p, i, even)), second = load<sizeof(T)>(at(p, i, odd));
            tile.pairs[p][i] = first | second << 8 * sizeof(T);
        }
}

// Limits the samples to the peak, and scales them to 16 bits.
template <class T>
INLINE void unpack(const Arguments &a, Fetched &tile, Tile (&samples)[2]) {
    if constexpr (sizeof(T) == 2) {
        u32 peaks = a.pictures[0].peak * 0x10001, bits = 0;
        for (auto &picture : tile.pairs)
            for (u32 pair : picture) bits |= pair;
        if (__any_sync(ALL_LANES, bits & ~peaks))
            for (auto &picture : tile.pairs)
                for (u32 &pair : picture) pair = __vminu2(pair, peaks);
    }
    for (int p = 0; p < 2; p++)
        for (int row = 0; row < 8; row++) {
            u32 pair = sizeof(T) == 1 ? tile.pairs[p][row] : tile.pairs[p][row] << a.shift;
            samples[p].at[0][row] = __byte_perm(pair, 0, sizeof(T) == 1 ? 0x4404 : 0x4410);
            samples[p].at[1][row] = __byte_perm(pair, 0, sizeof(T) == 1 ? 0x4414 : 0x4432);
        }
}

INLINE void multiply(const Tile &a, const Tile &b, Tile &tile) {
    for (int parity = 0; parity < 2; parity++)
        for (int i = 0; i < 8; i++) tile.at[parity][i] = a.at[parity][i] * b.at[parity][i];
}

// Filters a tile both ways. `left` holds the columns of the tile before, and takes this one's.
template <int BYTES, int ZEROS, int N>
INLINE void filter(const Matrix<N> &matrix, const Tile &tile, Columns<N> &left, u32 start,
                   u32 (&sums)[N][2 * N]) {
    Columns<N> right;
    down<BYTES, ZEROS>(matrix, tile, right);
    across<BYTES>(matrix, left, right, start, sums);
    left = right;
}

// Writes the 8 by 8 samples that the step at (x, y) gives the next scale.
template <int DEPTH>
INLINE void halve(const Arguments &a, const Matrix<1> &matrix, const Tile (&samples)[2],
                  Columns<1> (&left)[2], int x, int y, bool has_output) {
    int column = x / 2 + threadIdx.x % 4 * 2, row = y / 2 + threadIdx.x / 4;
#pragma unroll
    for (int p = 0; p < 2; p++) {
        u32 sums[1][2];
        filter<2, DEPTH == 8>(matrix, samples[p], left[p], ROUNDED, sums);
        if (has_output && column < a.halved[0].width && row < a.halved[0].height)
            a.halved[p].row<u32>(row)[column / 2] = __byte_perm(sums[0][0], sums[0][1], 0x7632);
    }
}

// The variances of both pictures and their covariance, at a lane's places.
template <int DEPTH>
INLINE void vary(const Matrix<2> &matrix, const Tile (&samples)[2], Columns<2> (&left)[5],
                 int (&central)[3][PLACES]) {
    u32 means[2][2][4];
#pragma unroll
    for (int p = 0; p < 2; p++) filter<2, DEPTH == 8>(matrix, samples[p], left[p], 0, means[p]);
#pragma unroll
    for (int moment = 0; moment < 3; moment++) {
        int p = moment == 1, q = moment > 0;
        u32 sums[2][4];
        Tile product;
        multiply(samples[p], samples[q], product);
        filter<4, (16 - DEPTH) / 4>(matrix, product, left[2 + moment], ROUNDED, sums);
        for (int i = 0; i < PLACES; i++) {
            u64 of_means = u64(means[p][i / 4][i % 4]) * means[q][i / 4][i % 4] + (1u << 31);
            central[moment][i] = sums[i / 4][i % 4] - u32(of_means >> 32);
        }
    }
}

// A lane's sums. It counts the places that are not flat, as those beyond the picture look flat.
struct Tally {
    u32 busy = 0, reference = 0;
    u64 flat_variance = 0;
    // One for each limit, a warp apart in shared memory, where a loop can index them.
    u32 *kept;

    // Adds a step of which `width` by `height` places are in the picture.
    INLINE void add(const Constants &c, int (&central)[3][PLACES], int width, int height) {
        int (&x)[PLACES] = central[0], (&y)[PLACES] = central[1], (&xy)[PLACES] = central[2];
        if (width < SIDE || height < SIDE)
            for (int i = 0; i < PLACES; i++) {
                int column = i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
                int row = i / 2 % 2 * 8 + threadIdx.x / 4;
                if (column >= width || row >= height) x[i] = y[i] = 0;
            }
        u32 count = PLACES;
        for (int i = 0; i < PLACES; i++) {
            int flat = (x[i] - c.noise) >> 31;
            count += flat;
            y[i] = max(y[i], 0);
            flat_variance += u32(y[i] & flat);
            x[i] &= ~flat;
            xy[i] = min(min(x[i], y[i]), xy[i]) > 0 ? xy[i] : 0;
        }
        busy += count;
        auto keep = [&](int limit, u32 more) { kept[limit * WARP] += more; };
        if (__any_sync(ALL_LANES, count)) reference += information(c, x, y, xy, keep);
    }
};

template <class T, int DEPTH>
INLINE void walk(const Arguments &a) {
    int start = blockIdx.x * a.stripe_width, end = min(start + a.stripe_width, a.pictures[0].width);
    int y = (blockIdx.y * WARPS + threadIdx.y) * SIDE, height = a.pictures[0].height - y;
    if (height <= 0) return;
    const Matrices matrices = global<Matrices>(a.matrices)[threadIdx.x];
    __shared__ __align__(16) u32 all_rows[WARPS][2 * SIDE];
    u32 *rows = all_rows[threadIdx.y];
    rows[threadIdx.x] = mirror(y - REACH + int(threadIdx.x), a.pictures[0].height);
    __syncwarp();
    __shared__ u32 kept[WARPS][MAX_LIMITS * WARP];
    Tally tally;
    tally.kept = &kept[threadIdx.y][threadIdx.x];
    for (int limit = 0; limit < MAX_LIMITS; limit++) tally.kept[limit * WARP] = 0;

    Columns<2> moments[5] = {};
    Columns<1> blurred[2] = {};
    Fetched next;
    fetch<T>(a, rows, start - REACH, next);
    // The first step only provides the columns to the left of the second.
#pragma unroll 1
    for (int x = start - SIDE; x < end; x += SIDE) {
        Tile samples[2];
        int central[3][PLACES];
        unpack<T>(a, next, samples);
        halve<DEPTH>(a, matrices.halving, samples, blurred, x, y, x >= start);
        if (a.is_scored) vary<DEPTH>(matrices.window, samples, moments, central);
        if (x + SIDE < end) fetch<T>(a, rows, x + 2 * SIDE - REACH, next);
        if (a.is_scored && x >= start) tally.add(a.constants, central, end - x, height);
    }
    if (!a.is_scored) return;

    Sums *sums = a.sums.get<Sums>();
    u32 places = threadIdx.x == 0 ? (end - start) * min(height, SIDE) : 0;
    warp_add(&sums->flat, i64(places) - tally.busy);
    warp_add(&sums->flat_variance, tally.flat_variance);
    warp_add(&sums->reference, tally.reference);
    for (int limit = 0; limit < a.constants.limit_count; limit++)
        warp_add(&sums->kept[limit], tally.kept[limit * WARP]);
}

KERNEL(vif_8, WARPS * WARP, Arguments, walk<u8, 8>)
KERNEL(vif_12, WARPS * WARP, Arguments, walk<u16, 12>)
KERNEL(vif_16, WARPS * WARP, Arguments, walk<u16, 16>)
