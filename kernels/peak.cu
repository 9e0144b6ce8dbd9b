// Counts the samples above the peak. src/picture/peak.rs has the rule that the counts serve.
#include "batch.cuh"

constexpr int WARPS = 8;

struct Plane {
    u64 address;
    // The 32-bit word to add to.
    u64 count;
    u32 pitch;
    int width, height;
    u32 peak;
};

struct Arguments {
    Plane planes[96];
};

// blockIdx.z is the plane. A warp takes whole rows, and a lane eight samples at a time.
INLINE void count(const Arguments &a) {
    const Plane &plane = a.planes[blockIdx.z];
    u32 strays = 0, too_high = ~(plane.peak * 0x10001);
    for (int y = blockIdx.x * WARPS + threadIdx.y; y < plane.height; y += gridDim.x * WARPS) {
        const u16 *row = global<u16>(plane.address + u64(y) * plane.pitch);
        u32 bits = 0;
#pragma unroll 4
        for (int x = 8 * threadIdx.x; x + 8 <= plane.width; x += 8 * WARP) {
            uint4 eight = __ldg(reinterpret_cast<const uint4 *>(row + x));
            bits |= eight.x | eight.y | eight.z | eight.w;
        }
        // Only a row with a stray is counted sample by sample, but for its last few columns.
        int first = __any_sync(ALL_LANES, bits & too_high) ? 0 : plane.width & ~7;
        for (int x = first + threadIdx.x; x < plane.width; x += WARP) strays += row[x] > plane.peak;
    }
    if (strays != 0) atomicAdd(global<u32>(plane.count), strays);
}

KERNEL(count_strays, WARPS * WARP, Arguments, count)
