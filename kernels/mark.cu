// Marks the chroma of pictures that the caller is to fill, and finds marks that are still there.
#include "batch.cuh"

struct Arguments {
    u64 chroma[64][2];
    u64 found;
    u64 bytes;
};
LAYOUT(Arguments, 1040, AT(chroma, 0) AT(found, 1024) AT(bytes, 1032));

// One warp for each picture, and one lane for each byte of the mark.
INLINE void mark(const Arguments &a) {
    bool intact = true;
    if (threadIdx.x < a.bytes) {
        for (int plane = 0; plane < 2; plane++) {
            u8 *byte = global<u8>(a.chroma[blockIdx.x][plane]) + threadIdx.x;
            u8 noise = (threadIdx.x + 1 + WARP * plane) * 0x9e3779b9u >> 24;
            if (a.found) intact &= *byte == noise;
            else *byte = noise;
        }
    }
    if (__all_sync(ALL_LANES, intact) && a.found && threadIdx.x == 0) atomicOr(global<u32>(a.found), 1);
}

KERNEL(mark_chroma, WARP, Arguments, mark)
