// What the stages of CAMBI share. src/feature/cambi/cuda/ is the host's side.
#pragma once
#include "batch.cuh"

constexpr int SCALES = 5;
// A pixel is its 10-bit level, with this bit if the mask leaves it out.
constexpr u32 UNMASKED = 0x8000;

// One scale of one frame. Rows start at multiples of four pixels.
struct Image {
    u16 *first;
    int width, height;

    INLINE u16 *at(int x, int y) const { return first + u32(y * (width + 3 & ~3) + x); }
};

// One scale of each frame.
struct Pixels {
    Slots memory;
    int width, height;

    INLINE Image image() const {
        u64 address = memory.base + blockIdx.z * memory.stride;
        // Hidden from the compiler, which would otherwise work it out again at each access.
        asm("" : "+l"(address));
        return {global<u16>(address), width, height};
    }
};
LAYOUT(Pixels, 24, AT(memory, 0) AT(width, 16) AT(height, 20));

// What returns to the host for one scale. The worst pixels are those above the threshold, and
// `ties` at it.
struct Pool {
    u64 high, low;  // The sum above the threshold, in 2^32 units and in units.
    u32 threshold;  // The bits of a float.
    u32 ties;
    u32 listed;  // How many pixels have their banding in the list.
    u32 blocks_done;
};
LAYOUT(Pool, 32, AT(high, 0) AT(low, 8) AT(threshold, 16) AT(ties, 20) AT(listed, 24)
       AT(blocks_done, 28));
