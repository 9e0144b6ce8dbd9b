// Gathers a decoder's surface, or any strided array, into planes. src/picture/surface.rs is the
// host's side of this file, and src/picture/array.rs defines the samples.
#include "batch.cuh"

constexpr int RUN = 4, ROWS = 8;

enum Element : u32 { U8, U16, U16_HIGH, F16, BF16, F32, F64 };

struct Plane {
    u64 from, to;
    // The distances between the source's elements, across and down, in bytes.
    i64 step, stride;
    u32 to_pitch;
    int width, height;
};
LAYOUT(Plane, 48, AT(from, 0) AT(to, 8) AT(step, 16) AT(stride, 24) AT(to_pitch, 32) AT(width, 36) AT(height, 40));

struct Arguments {
    Plane planes[3];
    // The word that a float sets if it is further than `reach` from a half.
    u64 flag;
    Element element;
    u32 shift;
    float peak, reach;
};
LAYOUT(Arguments, 168, AT(planes, 0) AT(flag, 144) AT(element, 152) AT(shift, 156) AT(peak, 160) AT(reach, 164));

INLINE float float_at(u64 address, Element element) {
    if (element == F32) return *global<float>(address);
    if (element == F64) return float(*global<double>(address));
    u16 bits = *global<u16>(address);
    float value = __uint_as_float(u32(bits) << 16);
    if (element == F16) asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

template <class T>
INLINE T whole(const Arguments &a, u64 address) {
    return *global<T>(address) >> a.shift;
}

template <class T>
INLINE T rounded(const Arguments &a, u64 address) {
    float value = float_at(address, a.element);
    if (!(fabsf(value - 0.5f) <= a.reach)) *global<u32>(a.flag) = 1;
    return T(__saturatef(value) * a.peak + 0.5f);
}

// blockIdx.z is the plane. A thread writes a run, which may end in the padding of its row.
template <class T, T sample(const Arguments &, u64)>
INLINE void gather(const Arguments &a) {
    const Plane &plane = a.planes[blockIdx.z];
    int x = (blockIdx.x * WARP + threadIdx.x) * RUN, y = blockIdx.y * ROWS + threadIdx.y;
    if (x >= plane.width || y >= plane.height) return;
    u64 row = plane.from + y * plane.stride;
    struct alignas(RUN * sizeof(T)) Run {
        T samples[RUN];
    } run;
    for (int i = 0; i < RUN; i++)
        run.samples[i] = sample(a, row + min(x + i, plane.width - 1) * plane.step);
    global<Run>(plane.to + u64(y) * plane.to_pitch)[x / RUN] = run;
}

KERNEL(gather_u8, WARP * ROWS, Arguments, gather<u8, whole<u8>>)
KERNEL(gather_u16, WARP * ROWS, Arguments, gather<u16, whole<u16>>)
KERNEL(gather_floats_u8, WARP * ROWS, Arguments, gather<u8, rounded<u8>>)
KERNEL(gather_floats_u16, WARP * ROWS, Arguments, gather<u16, rounded<u16>>)
