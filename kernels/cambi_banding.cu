// Lists the banding of each pixel that could show any, at all scales.
//
// A warp walks down a tile with a column in each lane. For each column in reach it keeps how many
// pixels of each level lie in the window's rows, a byte a level. A pixel sums three words of those
// across its window, so its cost does not depend on the picture. Shared memory holds LEVELS levels,
// and a tile that spans more takes another walk.
#include "cambi.cuh"

constexpr int MAX_STEPS = 32;
constexpr int LEVELS = 128;
// The levels in a word, and the steps that are weighed together.
constexpr int GROUP = 4;

struct Step {
    float weight;
    u16 darkest, brightest;

    INLINE bool shows(u32 pixel) const { return pixel >= darkest & pixel <= brightest; }
};
LAYOUT(Step, 8, AT(weight, 0) AT(darkest, 4) AT(brightest, 6));

struct Scale {
    Pixels pixels;
    Slots list;
    int first_tile, tiles_across;
};
LAYOUT(Scale, 48, AT(pixels, 0) AT(list, 24) AT(first_tile, 40) AT(tiles_across, 44));

struct Arguments {
    Scale scales[SCALES];
    Slots pools;
    u64 reciprocals;
    Step steps[MAX_STEPS], largest;
    int step_count, radius, tile_height, padding;
};
LAYOUT(Arguments, 544, AT(scales, 0) AT(pools, 240) AT(reciprocals, 256) AT(steps, 264)
       AT(largest, 520) AT(step_count, 528) AT(radius, 532) AT(tile_height, 536) AT(padding, 540));

struct Tile {
    Image image;
    int x, top, bottom;

    INLINE u32 at(int column, int y) const {
        bool inside = u32(column) < image.width & u32(y) < image.height;
        return inside ? __ldg(image.at(column, y)) : UNMASKED;
    }
};

// The counts of four consecutive levels, 16 bits each.
struct Counts {
    u32 low, high;

    INLINE u32 operator[](u32 i) const { return (i < 2 ? low : high) >> i % 2 * 16 & 0xffff; }

    // The four from `offset`, which is 0 to 4, of these and the next.
    INLINE Counts slide(Counts next, int offset) const {
        bool far = offset > 2;
        u32 first = far ? high : low, second = far ? next.low : high;
        u32 third = far ? next.high : next.low, shift = 16 * (far ? offset - 2 : offset);
        return {__funnelshift_rc(first, second, shift), __funnelshift_rc(second, third, shift)};
    }
};

// The sums of each byte of many words. Those of the even bytes follow from the other two.
struct ByteSums {
    u32 all, odd;

    // Adds N words, no byte of which exceeds LIMIT.
    template <int N, int LIMIT>
    INLINE void add(const u32 *words) {
        constexpr int BATCH = 255 / LIMIT < N ? 255 / LIMIT : N;
        u32 bytes = 0;
        for (int i = 0; i < BATCH; i++) bytes += words[i];
        all += bytes, odd += __byte_perm(bytes, 0, 0x4341);
        if constexpr (N > BATCH) add<N - BATCH, LIMIT>(words + BATCH);
    }

    INLINE Counts counts() const {
        u32 even = all - (odd << 8);
        return {__byte_perm(even, odd, 0x5410), __byte_perm(even, odd, 0x7632)};
    }
};

// The counts of the levels from `base` up, in each column that the tile's windows reach.
template <int MAX_RADIUS>
struct Columns {
    static constexpr int MAX_WINDOW = 2 * MAX_RADIUS + 1;
    // How many columns a lane keeps.
    static constexpr int SPANS = 1 + (2 * MAX_RADIUS + WARP - 1) / WARP;
    // The last word takes all other levels, and is never read.
    using Words = u32[LEVELS / GROUP + 1][SPANS * WARP];
    struct Row { u32 pixels[SPANS]; };

    Words &words;
    int radius, base;

    INLINE void clear() {
        for (int i = 0; i < LEVELS / GROUP * SPANS / 4; i++)
            reinterpret_cast<uint4 *>(words)[i * WARP + threadIdx.x] = {};
    }

    INLINE Row load(const Tile &tile, int y) const {
        Row row;
        for (int span = 0; span < SPANS; span++)
            row.pixels[span] = tile.at(tile.x - radius + span * WARP, y);
        return row;
    }

    // The lane owns its columns. An atomic add only spares it the wait for a load.
    INLINE void add(const Row &row, u32 change) {
        for (int span = 0; span < SPANS; span++) {
            u32 level = min(row.pixels[span] - base, LEVELS);
            u32 &word = words[level / GROUP][span * WARP + threadIdx.x];
            atomicAdd(&word, change << level % GROUP * 8);
        }
    }

    // Adds N columns at a time, while so many are left.
    template <int N>
    INLINE static void stretches(ByteSums (&sums)[3], const u32 *&column, int apart, int &left) {
#pragma unroll 1
        for (; left >= N; left -= N, column += N)
            for (int i = 0; i < 3; i++) sums[i].add<N, MAX_WINDOW>(column + (i - 1) * apart);
    }

    // The window's counts for the word of `level`, between the words `distance` from it.
    INLINE void sum(int level, int distance, Counts (&counts)[3]) const {
        const u32 *column = words[u32(level - base) / GROUP] + threadIdx.x;
        int apart = distance * SPANS * WARP, left = 2 * radius + 1;
        ByteSums sums[3] = {};
        // The windows of 1080p and 2160p are the widest of their kernels, and take one stretch.
        if constexpr (MAX_RADIUS <= 32) stretches<MAX_WINDOW>(sums, column, apart, left);
        stretches<6>(sums, column, apart, left);
        stretches<1>(sums, column, apart, left);
        for (int i = 0; i < 3; i++) counts[i] = sums[i].counts();
    }
};

template <class C>
INLINE float banding_of(const Arguments &a, const C &columns, u32 level) {
    // With `global` here, NVRTC 11.8 never finishes.
    auto reciprocals = reinterpret_cast<const float *>(a.reciprocals);
    int offset = level % GROUP;
    float worst = 0;
    Counts inner_darker = {}, inner_brighter = {};
#pragma unroll 1
    for (int first = 0; first < a.step_count; first += GROUP) {
        Counts counts[3];
        columns.sum(level, first / GROUP + 1, counts);
        if (first == 0) inner_darker = inner_brighter = counts[1];
        u32 own = counts[1][offset];
        Counts darker = counts[0].slide(inner_darker, offset);
        Counts brighter = inner_brighter.slide(counts[2], offset + 1);
        inner_darker = counts[0], inner_brighter = counts[2];
        for (int i = 0; i < GROUP; i++) {
            const Step &step = a.steps[first + i];
            u32 other = max(brighter[i], darker[GROUP - 1 - i]);
            if (!step.shows(level)) other = 0;
            worst = fmaxf(worst, step.weight * own * other * __ldg(reciprocals + (own + other)));
        }
    }
    return worst;
}

INLINE u32 warp_min(u32 value) {
    for (int step = WARP / 2; step > 0; step /= 2)
        value = min(value, __shfl_xor_sync(ALL_LANES, value, step));
    return value;
}

// Lists the pixels from level `darkest` up to what the columns hold. Returns the next level that
// has any, or UNMASKED.
template <class C>
INLINE u32 walk(const Arguments &a, const Tile &tile, C &columns, u32 darkest, float *&list) {
    columns.base = darkest / GROUP * GROUP - a.step_count;
    u32 end = columns.base + LEVELS - a.step_count, next = UNMASKED;
    columns.clear();
    __syncwarp();
#pragma unroll 4
    for (int y = max(tile.top - a.radius, 0); y <= tile.top + a.radius; y++)
        columns.add(columns.load(tile, y), 1);

    u32 pixel = tile.at(tile.x, tile.top);
    for (int y = tile.top; y < tile.bottom; y++) {
        auto entering = columns.load(tile, y + a.radius + 1);
        auto leaving = columns.load(tile, y - a.radius);
        u32 below = tile.at(tile.x, y + 1);
        bool shows = a.largest.shows(pixel), listed = shows && pixel >= darkest && pixel < end;
        if (shows && pixel >= end) next = min(next, pixel);

        __syncwarp();
        u32 lanes = __ballot_sync(ALL_LANES, listed);
        if (listed) list[__popc(lanes & (1u << threadIdx.x) - 1)] = banding_of(a, columns, pixel);
        list += __popc(lanes);
        __syncwarp();

        columns.add(leaving, -1);
        columns.add(entering, 1);
        pixel = below;
    }
    __syncwarp();
    return warp_min(next);
}

template <int MAX_RADIUS>
INLINE void banding(const Arguments &a) {
    __shared__ __align__(16) typename Columns<MAX_RADIUS>::Words words;
    int index = 0;
    for (int i = 1; i < SCALES; i++) index += blockIdx.x >= a.scales[i].first_tile;
    const Scale &scale = a.scales[index];
    Image image = scale.pixels.image();
    u32 place = blockIdx.x - scale.first_tile;
    int top = place / scale.tiles_across * a.tile_height;
    int x = place % scale.tiles_across * WARP + threadIdx.x;
    Tile tile = {image, x, top, min(top + a.tile_height, image.height)};

    u32 count = 0, darkest = UNMASKED;
#pragma unroll 8
    for (int y = tile.top; y < tile.bottom; y++) {
        u32 pixel = tile.at(x, y);
        if (a.largest.shows(pixel)) count++, darkest = min(darkest, pixel);
    }
    count = warp_sum(count);
    if (count == 0) return;

    u32 start = threadIdx.x == 0 ? atomicAdd(&a.pools.get<Pool>()[index].listed, count) : 0;
    float *list = scale.list.get<float>() + __shfl_sync(ALL_LANES, start, 0);
    Columns<MAX_RADIUS> columns = {words, a.radius};
    for (darkest = warp_min(darkest); darkest != UNMASKED;)
        darkest = walk(a, tile, columns, darkest, list);
}

KERNEL(cambi_banding_8, WARP, Arguments, banding<8>)
KERNEL(cambi_banding_16, WARP, Arguments, banding<16>)
KERNEL(cambi_banding_32, WARP, Arguments, banding<32>)
KERNEL(cambi_banding_63, WARP, Arguments, banding<63>)
KERNEL(cambi_banding_127, WARP, Arguments, banding<127>)
