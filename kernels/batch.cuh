// What every kernel shares. src/cuda/batch.rs is the host's side of this file.
//
// A launch covers a batch of frames, and blockIdx.z counts them. A kernel takes one struct, whose
// layout equals that of a #[repr(C)] struct on the host.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;

#define INLINE __device__ __forceinline__

// Pins the size of a struct and the offset of each field. `mirror!` tests the host's struct against
// the same numbers, and prints the line to put here when they differ.
template <class T>
struct Layout;
#define LAYOUT(Struct, size, fields)           \
    template <>                                \
    struct Layout<Struct> {                    \
        using Self = Struct;                   \
        static_assert(sizeof(Self) == size);   \
        fields                                 \
    }
#define AT(field, offset) static_assert(u64(__INTADDR__(&static_cast<Self *>(0)->field)) == offset);

// Defines the entry `name`, for blocks of `threads`, which passes its argument to `function`.
#define KERNEL(name, threads, Arguments, ...)                                                  \
    extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ Arguments a) { \
        static_assert(sizeof(Layout<Arguments>) > 0);                                          \
        __VA_ARGS__(a);                                                                        \
    }

constexpr int MAX_BATCH = 16;
constexpr int WARP = 32;
constexpr u32 ALL_LANES = ~0u;

// Tells the compiler that an address is in global memory, which makes its loads cheaper.
template <class T>
INLINE T *global(u64 address) {
    return static_cast<T *>(__cvta_global_to_generic(address));
}

// One plane of each frame.
struct Planes {
    u64 addresses[MAX_BATCH];
    u32 pitch;
    int width, height;
    u32 peak;

    INLINE bool present() const { return addresses[blockIdx.z] != 0; }

    template <class T>
    INLINE T *row(int y) const {
        return global<T>(addresses[blockIdx.z] + u64(u32(y)) * pitch);
    }

    // The sample as it is scored: no larger than the depth allows.
    template <class T>
    INLINE u32 at(int x, int y) const {
        u32 sample = __ldg(row<T>(y) + x);
        return sizeof(T) == 1 ? sample : min(sample, peak);
    }

    // Samples x to x + 3 as they are scored. x is a multiple of four.
    template <class T>
    INLINE void four(int x, int y, u32 (&samples)[4]) const {
        if constexpr (sizeof(T) == 1) {
            u32 bytes = __ldg(reinterpret_cast<const u32 *>(row<T>(y) + x));
            for (int i = 0; i < 4; i++) samples[i] = __byte_perm(bytes, 0, 0x4440 + i);
        } else {
            uint2 pairs = __ldg(reinterpret_cast<const uint2 *>(row<T>(y) + x));
            samples[0] = min(pairs.x & 0xffff, peak), samples[1] = min(pairs.x >> 16, peak);
            samples[2] = min(pairs.y & 0xffff, peak), samples[3] = min(pairs.y >> 16, peak);
        }
    }
};
LAYOUT(Planes, 144, AT(addresses, 0) AT(pitch, 128) AT(width, 132) AT(height, 136) AT(peak, 140));

// A piece of memory for each frame.
struct Slots {
    u64 base, stride;

    template <class T>
    INLINE T *get() const {
        return global<T>(base + blockIdx.z * stride);
    }
};
LAYOUT(Slots, 16, AT(base, 0) AT(stride, 8));

// Reflects an index about the edge samples: 2 1 | 0 1 2. Further out it is clamped into range.
INLINE int mirror(int index, int len) {
    index = abs(index);
    return max(min(index, 2 * (len - 1) - index), 0);
}

// The sum over the warp, in every lane.
template <class T>
INLINE T warp_sum(T value) {
    for (int step = WARP / 2; step > 0; step /= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
    return value;
}

// Adds the warp's values to `total`. Rows of the block must be whole warps.
INLINE void warp_add(u64 *total, u64 value) {
    value = warp_sum(value);
    if (threadIdx.x % WARP == 0 && value != 0) atomicAdd(total, value);
}
