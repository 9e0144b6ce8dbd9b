// ADM: a launch for each scale, and one that rounds the sums of the rows and adds them up.
//
// A block takes a tile through every stage. Values stay in registers, columns pass by shuffle, and
// only the masking's shares cross rows. The outer row and two columns on each side only serve as
// neighbours.
#include "adm_decouple.cuh"
#include "adm_mask.cuh"
#include "adm_wavelet.cuh"

constexpr int TILE_WIDTH = LANES * RUN - 4, TILE_HEIGHT = ROWS - 2;

// A thread's run of columns.
struct Place {
    int x, y;
    Span owned;  // The columns of this row that no other block answers for.

    INLINE Place(const Arguments &a) {
        int left = a.origin[0] + blockIdx.x * TILE_WIDTH;
        x = left + RUN * threadIdx.x;
        y = a.origin[1] + blockIdx.y * TILE_HEIGHT + threadIdx.y;
        bool lent = threadIdx.y == 0 || threadIdx.y == ROWS - 1;
        owned = {left + 2, lent ? left : left + 2 + TILE_WIDTH};
    }

    // The columns of this row that are this block's part of `area`.
    INLINE Span within(const Span (&area)[2]) const {
        int start = max(owned.start, area[0].start);
        return {start, area[1].holds(y) ? min(owned.end, area[0].end) : start};
    }
};

// Stores the approximation for the next scale.
template <class T>
INLINE void keep(const Arguments &a, int side, const Place &place,
                 const int (&approximation)[RUN]) {
    struct alignas(2 * sizeof(T)) Two {
        T first, second;
    };
    Span columns = place.within(a.approximation);
    char *row = a.approximations[side].get<char>() + i64(place.y) * a.approximation_pitch;
    Two *pairs = reinterpret_cast<Two *>(row);
    for (int i = 0; i < RUN; i += 2)
        if (columns.holds(place.x + i))
            pairs[(place.x + i) / 2] = {T(approximation[i]), T(approximation[i + 1])};
}

// What a thread knows of its run before any variant.
struct Run {
    Details distorted[RUN], restored[RUN];
    bool aligned[RUN], scored[RUN];
};

template <class From, class To>
INLINE void copy_details(const From &from, To &to) {
    for (int i = 0; i < RUN; i++)
        for (int band = 0; band < 3; band++) {
            to.distorted[i][band] = from.distorted[i][band];
            to.restored[i][band] = from.restored[i][band];
        }
}

// The restored and the added details under one variant's gain limit and weights.
template <bool FIRST>
INLINE void split(const Arguments &a, const Variant &variant, const Run &run,
                  Weighted (&signals)[2][RUN]) {
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        Details restored = {run.restored[i][0], run.restored[i][1], run.restored[i][2]}, added;
        if (run.aligned[i]) enhance<FIRST>(variant, run.distorted[i], restored);
        for (int band = 0; band < 3; band++) added[band] = run.distorted[i][band] - restored[band];
        signals[0][i] = weigh<FIRST>(a, variant, restored);
        signals[1][i] = weigh<FIRST>(a, variant, added);
    }
}

template <bool FIRST>
INLINE void mask(const Arguments &a, const Variant &variant, const Place &place, const Run &run,
                 u64 (&totals)[2][3]) {
    __shared__ int4 shares[2][ROWS][LANES];

    Weighted signals[2][RUN];
    split<FIRST>(a, variant, run, signals);
    __syncthreads();
    for (int signal = 0; signal < 2; signal++) {
        const Weighted(&s)[RUN] = signals[signal];
        shares[signal][threadIdx.y][threadIdx.x] = {s[0].near, s[1].near, s[2].near, s[3].near};
    }
    __syncthreads();

    auto row = [&](int step) {
        return threadIdx.y + reflect(place.y + step, a.size[1]) - place.y & ROWS - 1;
    };
#pragma unroll
    for (int signal = 0; signal < 2; signal++) {
        if (signal == variant.signals) break;
        int masker = 1 - signal, thresholds[RUN];
        find_thresholds(a, place.x, signals[masker], shares[masker][row(-1)][threadIdx.x],
                        shares[masker][row(1)][threadIdx.x], thresholds);
        u64 sums[3] = {};
        for (int i = 0; i < RUN; i++) {
            int threshold = run.scored[i] ? thresholds[i] : IMPASSABLE<FIRST>;
            for (int band = 0; band < 3; band++)
                sums[band] += cube(a.masked_cubes[band / 2 * 2],
                                   excess<FIRST>(signals[signal][i], band, threshold));
        }
        add_row(totals[signal], sums);
    }
}

template <class T>
INLINE void scale(const Arguments &a) {
    constexpr bool FIRST = IS_FIRST<T>;
    Place place(a);
    Details reference[RUN];
    Run run;
    Eight<T> rows[2][4];
    load_rows(a, place.x, place.y, rows);
#pragma unroll
    for (int side = 0; side < 2; side++) {
        int approximation[RUN];
        wavelet(a, rows[side], place.x, approximation, side == 0 ? reference : run.distorted);
        FIRST ? keep<i16>(a, side, place, approximation) : keep<i32>(a, side, place, approximation);
    }
    Span columns = place.within(a.scored);
    if (!__syncthreads_or(columns.start < columns.end)) return;

    // A row that is not scored has sums of zero, which are never added.
    Sums &totals = a.row_sums.get<Sums>()[place.y - a.scored[1].start];
    u64 sums[3] = {};
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        run.scored[i] = columns.holds(place.x + i);
        run.aligned[i] = aligned<FIRST>(a, reference[i], run.distorted[i]);
        decouple<FIRST>(a, reference[i], run.distorted[i], run.restored[i]);
        for (int band = 0; band < 3; band++) {
            u32 size = run.scored[i] ? abs(reference[i][band]) : 0;
            sums[band] += FIRST ? u64(size * size) * size : cube(a.reference_cubes, size);
        }
    }
    add_row(totals.reference, sums);

    // Later variants fetch the run from local memory, so that one alone does not pay in registers.
    volatile Run parked;
    if (a.variant_count > 1) copy_details(run, parked);
    for (int variant = 0;; copy_details(parked, run)) {
        mask<FIRST>(a, a.variants[variant], place, run, totals.masked[variant]);
        if (++variant == a.variant_count) return;
    }
}

// Four blocks on a multiprocessor hide the wait for a tile, at the price of a few spills.
#define BOUNDS LANES * ROWS, 4
KERNEL(adm_u8, BOUNDS, Arguments, scale<u8>)
KERNEL(adm_u16, BOUNDS, Arguments, scale<u16>)
KERNEL(adm_i16, BOUNDS, Arguments, scale<i16>)
KERNEL(adm_i32, BOUNDS, Arguments, scale<i32>)

struct Rows {
    Slots row_sums, results;
    Span rows[SCALES];
    u32 shifts[SCALES][2];  // For the reference's sums and for the masked ones.
};
LAYOUT(Rows, 96, AT(row_sums, 0) AT(results, 16) AT(rows, 32) AT(shifts, 64));

// A row of threads has one for each field of the Sums, and blockIdx.y is the scale.
INLINE void add_rows(const Rows &a) {
    constexpr int FIELDS = sizeof(Sums) / sizeof(u64);
    if (threadIdx.x >= FIELDS) return;
    Span rows = a.rows[blockIdx.y];
    u32 shift = a.shifts[blockIdx.y][threadIdx.x >= 3];
    u64 sum = 0;
    for (int y = rows.start + blockIdx.x * ROWS + threadIdx.y; y < rows.end; y += gridDim.x * ROWS)
        sum += a.row_sums.get<u64>()[y * FIELDS + threadIdx.x] + half(shift) >> shift;
    if (sum != 0) atomicAdd(a.results.get<u64>() + blockIdx.y * FIELDS + threadIdx.x, sum);
}

KERNEL(adm_rows, WARP * ROWS, Rows, add_rows)
