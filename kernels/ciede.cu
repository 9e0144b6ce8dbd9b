// The sum of all pixels' CIEDE2000 differences.
#include "ciede.cuh"

struct Arguments {
    Planes reference[3], distorted[3];
    Slots total;
    u32 chroma_shift[2];
    float sample_step, lowest_chroma, steps;
    Roots roots;
    Conversion conversion;
    Weights weights;
};

constexpr int THREADS = 64;

// The colours of the pixels at an even `x` and after it.
template <class T>
INLINE void two_colours(const Arguments &a, const Planes (&planes)[3], int x, int y, ByExponent octaves,
                        Lab (&colours)[2]) {
    int chroma_y = min(y >> a.chroma_shift[1], planes[1].height - 1);
#pragma unroll
    for (int i = 0; i < 2; i++) {
        int chroma_x = min((x + i) >> a.chroma_shift[0], planes[1].width - 1);
        float luma = planes[0].at<T>(min(x + i, planes[0].width - 1), y) * a.sample_step;
        float cb = fmaf(planes[1].at<T>(chroma_x, chroma_y), a.sample_step, a.lowest_chroma);
        float cr = fmaf(planes[2].at<T>(chroma_x, chroma_y), a.sample_step, a.lowest_chroma);
        colours[i] = a.conversion.lab(luma, cb, cr, octaves, a.roots);
    }
}

// A block takes every gridDim.y-th row of a strip, and a thread two pixels of it.
template <class T>
INLINE void total_steps(const Arguments &a) {
    ByExponent octaves(a.conversion.gamma_octaves);
    int x = 2 * (blockIdx.x * THREADS + threadIdx.x);
    u64 total = 0;
#pragma unroll 1
    for (int y = blockIdx.y; y < a.reference[0].height; y += gridDim.y) {
        Lab reference[2], distorted[2];
        two_colours<T>(a, a.reference, x, y, octaves, reference);
        two_colours<T>(a, a.distorted, x, y, octaves, distorted);
#pragma unroll
        for (int i = 0; i < 2; i++) {
            u32 steps = fmaf(a.weights.difference(reference[i], distorted[i], a.roots), a.steps, 0.5f);
            total += x + i < a.reference[0].width ? steps : 0;
        }
    }
    warp_add(a.total.get<u64>(), total);
}

KERNEL(ciede_u8, THREADS, Arguments, total_steps<u8>)
KERNEL(ciede_u16, THREADS, Arguments, total_steps<u16>)
