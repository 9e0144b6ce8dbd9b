// Splits a decoder's surface into planes. src/picture/surface.rs is the host's side of this file.
#include "batch.cuh"

constexpr int RUN = 4, ROWS = 8;

struct Plane {
    u64 from, to;
    u32 to_pitch;
    // The distance between a plane's samples in the surface.
    int step;
    int width, height;
};
LAYOUT(Plane, 32, AT(from, 0) AT(to, 8) AT(to_pitch, 16) AT(step, 20) AT(width, 24) AT(height, 28));

struct Arguments {
    Plane planes[3];
    u32 from_pitch, shift;
};
LAYOUT(Arguments, 104, AT(planes, 0) AT(from_pitch, 96) AT(shift, 100));

// blockIdx.z is the plane. A thread writes a run, which may end in the padding of its row.
template <class T>
INLINE void split(const Arguments &a) {
    const Plane &plane = a.planes[blockIdx.z];
    int x = (blockIdx.x * WARP + threadIdx.x) * RUN, y = blockIdx.y * ROWS + threadIdx.y;
    if (x >= plane.width || y >= plane.height) return;
    const T *from = global<T>(plane.from + u64(y) * a.from_pitch);
    struct alignas(RUN * sizeof(T)) Run {
        T samples[RUN];
    } run;
    for (int i = 0; i < RUN; i++)
        run.samples[i] = from[min(x + i, plane.width - 1) * plane.step] >> a.shift;
    global<Run>(plane.to + u64(y) * plane.to_pitch)[x / RUN] = run;
}

KERNEL(split_u8, WARP * ROWS, Arguments, split<u8>)
KERNEL(split_u16, WARP * ROWS, Arguments, split<u16>)
