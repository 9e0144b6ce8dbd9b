// The exact sum of the largest values in each scale's list. blockIdx.y counts the scales.
//
// Positive floats sort as their bits do. Each launch of `select` finds ten more bits of the
// smallest value that counts, and `sum` adds up what lies above it.
#include "cambi.cuh"

constexpr int THREADS = 256;
constexpr int BINS = 1024;
// A block takes at least this many values.
constexpr int SHARE = 16 * THREADS;
// The bits of 0.5, below which there is only 0.
constexpr u32 SMALLEST = 0x3f000000;

struct Arguments {
    Slots lists[SCALES];
    Slots pools;
    Slots histograms;  // Zero before and after each launch.
    u32 tops[SCALES];
    int shift, is_first;
    float units_in_one;
};
LAYOUT(Arguments, 144, AT(lists, 0) AT(pools, 80) AT(histograms, 96) AT(tops, 112) AT(shift, 132)
       AT(is_first, 136) AT(units_in_one, 140));

INLINE u32 blocks_for(u32 len) { return min((len + SHARE - 1) / SHARE, gridDim.x); }

// Visits this thread's part of a list, and perhaps some zeros.
template <class Visit>
INLINE void for_each(const Arguments &a, u32 len, Visit visit) {
    const uint4 *list = a.lists[blockIdx.y].get<uint4>();
    u32 stride = blocks_for(len) * THREADS;
#pragma unroll 4
    for (u32 i = blockIdx.x * THREADS + threadIdx.x; 4 * i < len; i += stride) {
        uint4 four = __ldg(list + i);
        u32 values[] = {four.x, four.y, four.z, four.w};
        for (int j = 0; j < 4; j++) visit(4 * i + j < len ? values[j] : 0);
    }
}

// Moves the threshold to the bin that holds the value of this rank from the top, if there is one.
// One warp does this, with a stretch of bins in each lane, the highest first.
INLINE void narrow(Pool &pool, const u32 *bins, u32 lowest, int shift, u32 rank) {
    constexpr int STRETCH = BINS / WARP;
    int bin = BINS - 1 - threadIdx.x * STRETCH;
    u32 own = 0;
    for (int i = 0; i < STRETCH; i++) own += bins[bin - (i + threadIdx.x) % STRETCH];
    u32 through = own;
    for (int step = 1; step < WARP; step *= 2) {
        u32 before = __shfl_up_sync(ALL_LANES, through, step);
        if (threadIdx.x >= step) through += before;
    }
    if (rank <= through - own || rank > through) return;
    for (rank -= through - own; rank > bins[bin]; bin--) rank -= bins[bin];
    pool.threshold = lowest + (bin << shift);
    pool.ties = rank;
}

// The threshold stays 0 where every value above 0 counts.
INLINE void select(const Arguments &a) {
    __shared__ u32 bins[BINS];
    Pool &pool = a.pools.get<Pool>()[blockIdx.y];
    u32 len = pool.listed, top = a.tops[blockIdx.y];
    u32 lowest = a.is_first ? SMALLEST : pool.threshold, rank = a.is_first ? top : pool.ties;
    if (len <= top || lowest == 0 || blockIdx.x >= blocks_for(len)) return;

    for (int bin = threadIdx.x; bin < BINS; bin += THREADS) bins[bin] = 0;
    __syncthreads();
    for_each(a, len, [&](u32 value) {
        u32 bin = value - lowest >> a.shift;
        if (bin < BINS) atomicAdd(&bins[bin], 1);
    });
    __syncthreads();
    u32 *histogram = a.histograms.get<u32>() + blockIdx.y * BINS;
    for (int bin = threadIdx.x; bin < BINS; bin += THREADS)
        if (bins[bin] != 0) atomicAdd(&histogram[bin], bins[bin]);

    // The last block to get here sees every block's counts.
    __threadfence();
    __syncthreads();
    u32 last = blocks_for(len) - 1;
    if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(&pool.blocks_done, last) == last)) return;
    __threadfence();
    for (int bin = threadIdx.x; bin < BINS; bin += THREADS)
        bins[bin] = atomicExch(&histogram[bin], 0);
    __syncthreads();
    if (threadIdx.x < WARP) narrow(pool, bins, lowest, a.shift, rank);
}

INLINE void sum(const Arguments &a) {
    Pool &pool = a.pools.get<Pool>()[blockIdx.y];
    u32 len = pool.listed, threshold = pool.threshold;
    if (blockIdx.x >= blocks_for(len)) return;
    u64 units = 0;
    for_each(a, len, [&](u32 value) {
        if (value > threshold) units += u64(__uint_as_float(value) * a.units_in_one);
    });
    warp_add(&pool.high, units >> 32);
    warp_add(&pool.low, u32(units));
}

KERNEL(cambi_select, THREADS, Arguments, select)
KERNEL(cambi_sum, THREADS, Arguments, sum)
