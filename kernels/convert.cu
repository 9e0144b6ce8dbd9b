// One grid of a conversion, with the bits of src/convert/scalar.rs.
//
// A thread makes a column of BAND samples. It filters each source row that they need across, and
// adds the result to all of them, so nothing passes through memory.
//
// Addresses are cast, since NVRTC 11.8 never finishes this file if they go through `global`.
#include "convert_colour.cuh"

constexpr int THREADS = 128;
constexpr int BAND = 8;

// A cropped and turned plane, and its filters. Columns that are copied have one tap.
struct Source {
    // Zero if the plane is not read.
    u64 corner;
    // In bytes.
    i64 step_across, step_down;
    // For each target column, its first source column and then its weights, a row for each tap.
    u64 columns;
    // For each band, its first source row and then `span` rows of BAND weights. Zero if rows are copied.
    u64 bands;
    int taps, span, last_row;
    // The vertical filter rounds each product to a multiple of this power of two.
    int product_step;
    // What each filter adds to its sum, and the bits that it keeps of its result.
    int rounding, kept_bits;
};
LAYOUT(Source, 64, AT(corner, 0) AT(step_across, 8) AT(step_down, 16) AT(columns, 24) AT(bands, 32)
       AT(taps, 40) AT(span, 44) AT(last_row, 48) AT(product_step, 52) AT(rounding, 56)
       AT(kept_bits, 60));

struct Target {
    // Zero if the plane is not made.
    u64 address, pitch;
    int weights[3], offset;
};
LAYOUT(Target, 32, AT(address, 0) AT(pitch, 8) AT(weights, 16) AT(offset, 28));

struct Arguments {
    Source sources[3];
    Target targets[3];
    Colours colours;
    int width, height, source_depth, target_depth, filter_bits, mix_bits;
};
LAYOUT(Arguments, 712, AT(sources, 0) AT(targets, 192) AT(colours, 288) AT(width, 688) AT(height, 692)
       AT(source_depth, 696) AT(target_depth, 700) AT(filter_bits, 704) AT(mix_bits, 708));

// One source row at a target column, whose weights are at `column`.
template <class T>
INLINE int filter_across(const Arguments &a, const Source &source, const int *column, u64 address) {
    const int shift = 16 - a.source_depth;
    auto working = [&] { return (min(int(__ldg(reinterpret_cast<const T *>(address))), 0xffff >> shift) << shift) - 0x8000; };
    if (source.taps == 1) return working() & source.kept_bits;
    int sum = source.rounding;
#pragma unroll 4
    for (int tap = 1; tap <= source.taps; tap++, address += source.step_across) {
        sum += __ldg(column + tap * a.width) * working();
    }
    return saturate(sum >> a.filter_bits) & source.kept_bits;
}

template <class T>
INLINE void resample(const Arguments &a, const Source &source, int x, int (&values)[BAND]) {
    auto column = reinterpret_cast<const int *>(source.columns) + x;
    const u64 left = source.corner + __ldg(column) * source.step_across;
    auto row = [&](int y) { return filter_across<T>(a, source, column, left + min(y, source.last_row) * source.step_down); };
    if (source.bands == 0) {
        // The values move up through their registers, since unrolling would double the driver's compile time.
#pragma unroll 1
        for (int y = blockIdx.y * BAND; y < (blockIdx.y + 1) * BAND; y++) {
            for (int i = 1; i < BAND; i++) values[i - 1] = values[i];
            values[BAND - 1] = row(y);
        }
        return;
    }

    auto band = reinterpret_cast<const int4 *>(source.bands) + blockIdx.y * (1 + source.span * BAND / 4);
    const int top = __ldg(band++).x, step = source.product_step;
    for (int i = 0; i < BAND; i++) values[i] = source.rounding;
#pragma unroll 2
    for (int y = top; y < top + source.span; y++) {
        int value = row(y);
        for (int i = 0; i < BAND; i += 4) {
            int4 four = __ldg(band++);
            int weights[4] = {four.x, four.y, four.z, four.w};
            for (int k = 0; k < 4; k++) values[i + k] += (weights[k] * value + (step >> 1)) & -step;
        }
    }
    for (int i = 0; i < BAND; i++) values[i] = saturate(values[i] >> a.filter_bits) & source.kept_bits;
}

INLINE void mix_and_store(const Arguments &a, const Target &target, int x, int y, const int (&pixel)[3]) {
    int sum = target.offset;
    for (int i = 0; i < 3; i++) sum += target.weights[i] * pixel[i];
    int rounded = saturate(saturate(sum >> a.mix_bits) + (0x8000 >> a.target_depth));
    int sample = (rounded + 0x8000) >> (16 - a.target_depth);
    u64 row = target.address + y * target.pitch;
    if (a.target_depth == 8) reinterpret_cast<u8 *>(row)[x] = sample;
    else reinterpret_cast<u16 *>(row)[x] = sample;
}

template <class T, Colouring COLOURING>
INLINE void convert(const Arguments &a) {
    int x = blockIdx.x * THREADS + threadIdx.x, values[3][BAND] = {};
    if (x >= a.width) return;
#pragma unroll
    for (int plane = 0; plane < 3; plane++) {
        if (a.sources[plane].corner != 0) resample<T>(a, a.sources[plane], x, values[plane]);
    }
#pragma unroll
    for (int i = 0; i < BAND; i++) {
        int y = blockIdx.y * BAND + i, pixel[3] = {values[0][i], values[1][i], values[2][i]};
        if (y >= a.height) return;
        recolour<COLOURING>(a.colours, pixel);
#pragma unroll
        for (int plane = 0; plane < 3; plane++) {
            if (a.targets[plane].address != 0) mix_and_store(a, a.targets[plane], x, y, pixel);
        }
    }
}

KERNEL(convert_u8, THREADS, Arguments, convert<u8, LINEAR>)
KERNEL(convert_u16, THREADS, Arguments, convert<u16, LINEAR>)
KERNEL(convert_light_u8, THREADS, Arguments, convert<u8, LIGHT>)
KERNEL(convert_light_u16, THREADS, Arguments, convert<u16, LIGHT>)
KERNEL(convert_ictcp_u8, THREADS, Arguments, convert<u8, ICTCP>)
KERNEL(convert_ictcp_u16, THREADS, Arguments, convert<u16, ICTCP>)
