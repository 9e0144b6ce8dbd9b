// The summed squared error of one plane.
#include "batch.cuh"

struct Arguments {
    Planes reference, distorted;
    Slots sum;
};
LAYOUT(Arguments, 304, AT(reference, 0) AT(distorted, 144) AT(sum, 288));

constexpr int THREADS = 128;

// A block takes every gridDim.y-th row, and a thread four samples at a time.
template <class T>
INLINE void squared_error(const Arguments &a) {
    u64 sum = 0;
    for (int y = blockIdx.y; y < a.reference.height; y += gridDim.y) {
#pragma unroll 4
        for (int x = 4 * threadIdx.x; x < a.reference.width; x += 4 * THREADS) {
            u32 reference[4], distorted[4];
            a.reference.four<T>(x, y, reference);
            a.distorted.four<T>(x, y, distorted);
            for (int i = 0; i < 4; i++) {
                u32 error = x + i < a.reference.width ? __usad(reference[i], distorted[i], 0) : 0;
                sum += u64(error) * error;
            }
        }
    }
    warp_add(a.sum.get<u64>(), sum);
}

KERNEL(psnr_u8, THREADS, Arguments, squared_error<u8>)
KERNEL(psnr_u16, THREADS, Arguments, squared_error<u16>)
