// The eigenvalues of the covariance, by one warp with a column in each lane.
#pragma once
#include "speed.cuh"

INLINE float in_lane(float value, int lane) { return __shfl_sync(ALL_LANES, value, lane); }

INLINE float hypotenuse(float a, float b) { return sqrtf(a * a + b * b); }

// Registers cannot be indexed.
INLINE float element(const float (&column)[ORDER], int row) {
    float found = 0;
#pragma unroll
    for (int i = 0; i < ORDER; i++) found = i == row ? column[i] : found;
    return found;
}

// Reflects the rows and columns after `pivot`, so that only the first of them stays coupled to it.
// Returns that coupling. The vectors are zero up to the pivot, so the loops need not skip.
INLINE float reflect(float (&column)[ORDER], int pivot) {
    int lane = threadIdx.x, next = pivot + 1;
    float entry = element(column, pivot), head = in_lane(entry, next),
          tail = length(lane > next ? entry : 0);
    if (tail == 0) return head;
    float coupling = head >= 0 ? -hypotenuse(head, tail) : hypotenuse(head, tail);
    float scale = (coupling - head) / coupling;
    float normal = lane > next ? entry / (head - coupling) : lane == next;
    float image = 0;
#pragma unroll
    for (int i = 0; i < ORDER; i++) image += column[i] * scale * in_lane(normal, i);
    image = lane >= next ? image : 0;
    image += normal * (-0.5f * scale * ordered_sum(image * normal));
#pragma unroll
    for (int i = 0; i < ORDER; i++)
        column[i] -= normal * in_lane(image, i) + image * in_lane(normal, i);
    return coupling;
}

// Lane i holds element i, and what couples it to the next. All lanes follow each sweep.
struct Tridiagonal {
    float diagonal, coupling;

    INLINE u32 coupled(double negligible) const {
        double size = fabsf(coupling),
               scale = fabsf(diagonal) + fabsf(__shfl_down_sync(ALL_LANES, diagonal, 1));
        return __ballot_sync(ALL_LANES, size > 0 && size >= negligible * scale);
    }

    INLINE float shift(int first, int last, double negligible) const {
        float end = in_lane(diagonal, last), between = in_lane(coupling, last - 1);
        float half_gap = (in_lane(diagonal, last - 1) - end) * 0.5f;
        float offset = between * (between / (fabsf(half_gap) + hypotenuse(half_gap, between)));
        float shift = end - (half_gap == 0 ? fabsf(between) : copysignf(offset, half_gap));
        float start = in_lane(fabsf(diagonal) + fabsf(coupling), first);
        return negligible * fabsf(shift) > start ? 0 : shift;
    }

    INLINE void sweep(int first, int last, double negligible) {
        int lane = threadIdx.x;
        float upper = in_lane(diagonal, first), between = in_lane(coupling, first);
        float lead = upper - shift(first, last, negligible), bulge = between;
#pragma unroll 1
        for (int i = first; i < last; i++) {
            float lower = in_lane(diagonal, i + 1), onward = in_lane(coupling, i + 1);
            bool steep = fabsf(bulge) > fabsf(lead);
            float tangent = -(steep ? lead : bulge) / (steep ? bulge : bulge == 0 ? 1 : lead);
            float larger = __frsqrt_rn(1 + tangent * tangent), smaller = larger * tangent;
            float cos = steep ? smaller : larger, sin = steep ? larger : smaller;

            float top = sin * upper + cos * between, bottom = sin * between + cos * lower;
            float settled =
                cos * (cos * upper - sin * between) + sin * (sin * lower - cos * between);
            coupling = lane == i - 1 && i > first ? cos * lead - sin * bulge : coupling;
            diagonal = lane == i ? settled : diagonal;
            lead = cos * top - sin * bottom, upper = sin * top + cos * bottom;
            bulge = -sin * onward, between = cos * onward;
        }
        diagonal = lane == last ? upper : diagonal;
        coupling = lane == last - 1 ? lead : coupling;
    }
};

INLINE Tridiagonal tridiagonalise(const Matrix &matrix) {
    int lane = threadIdx.x;
    float column[ORDER], coupling = 0;
#pragma unroll
    for (int i = 0; i < ORDER; i++) column[i] = lane < ORDER ? matrix[i][lane] : 0;
#pragma unroll 1
    for (int pivot = 0; pivot < ORDER - 1; pivot++) {
        float found = reflect(column, pivot);
        coupling = lane == pivot ? found : coupling;
    }
    return {element(column, lane), coupling};
}

INLINE void find_eigenvalues(const Analysis &a, const Matrix &matrix, Source &source) {
    int lane = threadIdx.x;
    Tridiagonal form = {};
    if (__any_sync(ALL_LANES, lane < ORDER && matrix[lane][lane] >= a.negligible))
        form = tridiagonalise(matrix);
    u32 coupled = form.coupled(a.negligible);
    for (int sweep = 0; sweep < a.max_sweeps && coupled != 0; sweep++) {
        int above = __clz(coupled), last = WARP - above;
        form.sweep(last - __clz(~(coupled << above)), last, a.negligible);
        coupled &= form.coupled(a.negligible);
    }
    bool regular = __all_sync(ALL_LANES, lane >= ORDER || form.diagonal >= a.negligible);
    if (lane < ORDER) source.eigenvalues[lane] = form.diagonal;
    if (lane == 0) source.has_eigenvalues = regular;
}
