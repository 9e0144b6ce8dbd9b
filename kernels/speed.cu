// SpEED, in six launches. src/feature/speed has the definition, whose roundings these repeat.
//
// blockIdx.y counts a frame's signals, two for each plane, or in the last launch its planes.
#include "speed_covariance.cuh"
#include "speed_detail.cuh"
#include "speed_eigen.cuh"
#include "speed_entropy.cuh"
#include "speed_factor.cuh"

// Both are long chains of dependent steps, so a signal has one block for each.
INLINE void decompose(const Analysis &a) {
    __shared__ Matrix matrix;
    covariance(a, matrix);
    Source &source = a.sources.get<Source>()[blockIdx.y];
    if (blockIdx.x == 1) factorise(a, matrix, source);
    else if (threadIdx.x < WARP) find_eigenvalues(a, matrix, source);
}

KERNEL(speed_shrink_u8, THREADS, Shrinking, shrink<u8, Unscaled>)
KERNEL(speed_shrink_u16, THREADS, Shrinking, shrink<u16, Unscaled>)
KERNEL(speed_shrink_bilinear_u8, THREADS, Shrinking, shrink<u8, Resampled<2>>)
KERNEL(speed_shrink_bilinear_u16, THREADS, Shrinking, shrink<u16, Resampled<2>>)
KERNEL(speed_shrink_resampled_u8, THREADS, Shrinking, shrink<u8, Resampled<ANY_TAPS>>)
KERNEL(speed_shrink_resampled_u16, THREADS, Shrinking, shrink<u16, Resampled<ANY_TAPS>>)
KERNEL(speed_remove_mean, THREADS, Analysis, remove_mean)
KERNEL(speed_centre, THREADS, Analysis, centre)
KERNEL(speed_sum_columns, THREADS, Analysis, sum_columns)
KERNEL(speed_decompose, THREADS, Analysis, decompose)
KERNEL(speed_compare, THREADS, Analysis, compare)
