// Counts the samples above the peak. src/picture/peak.rs defines when, and what for.
#include "batch.cuh"

constexpr int WARPS = 32;

struct Plane {
    u64 address;
    // The 32-bit word to add to.
    u64 count;
    u32 pitch;
    int width, height;
    u32 peak;
};
LAYOUT(Plane, 32, AT(address, 0) AT(count, 8) AT(pitch, 16) AT(width, 20) AT(height, 24)
       AT(peak, 28));

struct Arguments {
    Plane planes[96];
    u32 run, golden, small, unused;
};
LAYOUT(Arguments, 3088, AT(planes, 0) AT(run, 3072) AT(golden, 3076) AT(small, 3080)
       AT(unused, 3084));

// The bits of the run that each row offers. A warp takes a row, and a lane two samples at a time.
INLINE u32 probe(const Arguments &a, const Plane &plane) {
    u32 bits = 0, runs = (plane.width + a.run - 1) / a.run;
#pragma unroll 8
    for (int y = threadIdx.y; y < plane.height; y += WARPS) {
        int x = __umulhi(y * a.golden, runs) * a.run + 2 * threadIdx.x;
        // The pitch has room for the second sample, which may lie past the row's end.
        u32 pair = x < plane.width ? __ldg(global<u32>(plane.address + u64(y) * plane.pitch) + x / 2) : 0;
        bits |= x + 1 < plane.width ? pair : pair & 0xffff;
    }
    return (bits | bits >> 16) & 0xffff;
}

// A block takes a plane.
INLINE void count(const Arguments &a) {
    const Plane &plane = a.planes[blockIdx.x];
    bool is_small = plane.width * plane.height <= a.small;
    if (!is_small && !__syncthreads_or(probe(a, plane) > plane.peak)) return;
    u32 strays = 0;
    for (int y = threadIdx.y; y < plane.height; y += WARPS) {
        const u16 *row = global<u16>(plane.address + u64(y) * plane.pitch);
        for (int x = threadIdx.x; x < plane.width; x += WARP) strays += __ldg(row + x) > plane.peak;
    }
    if (strays != 0) atomicAdd(global<u32>(plane.count), strays);
}

KERNEL(count_strays, WARPS * WARP, Arguments, count)
