// The sum of all pixels' CIEDE2000 differences.
#include "ciede.cuh"

struct Sums {
    u64 steps;
    float3 corners[2];
};
LAYOUT(Sums, 32, AT(steps, 0) AT(corners, 8));

struct Arguments {
    Planes reference[3], distorted[3];
    Slots sums;
    u32 chroma_shift[2];
    float sample_step, lowest_chroma, steps;
    Roots roots;
    Conversion conversion;
    Weights weights;
};
LAYOUT(Arguments, 1160, AT(reference, 0) AT(distorted, 432) AT(sums, 864) AT(chroma_shift, 880)
       AT(sample_step, 888) AT(lowest_chroma, 892) AT(steps, 896) AT(roots, 900) AT(conversion, 944)
       AT(weights, 1076));

constexpr int THREADS = 64;

// Y, Cb and Cr on the scale of 8 bits. Columns past the picture's width repeat its last.
template <class T>
INLINE float3 pixel(const Arguments &a, const Planes (&planes)[3], u32 x, u32 y) {
    u32 chroma_x = min(x >> a.chroma_shift[0], planes[1].width - 1);
    u32 chroma_y = min(y >> a.chroma_shift[1], planes[1].height - 1);
    return {planes[0].at<T>(min(x, planes[0].width - 1), y) * a.sample_step,
            fmaf(planes[1].at<T>(chroma_x, chroma_y), a.sample_step, a.lowest_chroma),
            fmaf(planes[2].at<T>(chroma_x, chroma_y), a.sample_step, a.lowest_chroma)};
}

// A block takes every gridDim.y-th row of a strip, and a thread two pixels of it.
template <class T>
INLINE void total_steps(const Arguments &a) {
    ByExponent octaves(a.conversion.gamma_octaves);
    int x = 2 * (blockIdx.x * THREADS + threadIdx.x);
    u64 total = 0;
#pragma unroll 1
    for (int y = blockIdx.y; y < a.reference[0].height; y += gridDim.y) {
#pragma unroll
        for (int i = 0; i < 2; i++) {
            Lab reference = a.conversion.lab(pixel<T>(a, a.reference, x + i, y), octaves, a.roots);
            Lab distorted = a.conversion.lab(pixel<T>(a, a.distorted, x + i, y), octaves, a.roots);
            u32 steps = fmaf(a.weights.difference(reference, distorted, a.roots), a.steps, 0.5f);
            total += x + i < a.reference[0].width ? steps : 0;
        }
    }
    Sums *sums = a.sums.get<Sums>();
    warp_add(&sums->steps, total);
    if (x == 0 && blockIdx.y == 0) {
        sums->corners[0] = pixel<T>(a, a.reference, 0, 0);
        sums->corners[1] = pixel<T>(a, a.distorted, 0, 0);
    }
}

KERNEL(ciede_u8, THREADS, Arguments, total_steps<u8>)
KERNEL(ciede_u16, THREADS, Arguments, total_steps<u16>)
