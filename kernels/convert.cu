// One grid of a conversion, with the bits of src/convert/scalar.rs.
//
// A thread makes a column of BAND samples. It filters each source row that they need across, and
// adds the result to all of them, so nothing passes through memory.
//
// Addresses are cast, since NVRTC 11.8 never finishes this file if they go through `global`.
#include "batch.cuh"

constexpr int THREADS = 128;
constexpr int BAND = 8;

// A cropped and turned plane, and its filters. An axis that is copied has one tap.
struct Source {
    // Zero if the plane is not read.
    u64 corner;
    // In bytes.
    i64 step_across, step_down;
    // For each target column, its first source column and then its weights, a row for each tap.
    u64 columns;
    // For each band, its first source row and then `span` rows of BAND weights.
    u64 bands;
    int taps, span, last_row;
    // The vertical filter rounds each product to a multiple of this power of two.
    int product_step;
};
LAYOUT(Source, 56, AT(corner, 0) AT(step_across, 8) AT(step_down, 16) AT(columns, 24) AT(bands, 32)
       AT(taps, 40) AT(span, 44) AT(last_row, 48) AT(product_step, 52));

struct Target {
    // Zero if the plane is not made.
    u64 address, pitch;
    int weights[3], offset;
};
LAYOUT(Target, 32, AT(address, 0) AT(pitch, 8) AT(weights, 16) AT(offset, 28));

struct Gain {
    // Zero if there is none.
    u64 curve;
    float luminance[4];
};
LAYOUT(Gain, 24, AT(curve, 0) AT(luminance, 8));

struct Light {
    float to_rgb[3][4], gamut[3][4], to_planes[3][4];
    u64 to_linear, to_signal;
    Gain to_display, to_scene;
    float least, greatest;
    u32 fraction_bits;
    float fraction_unit;
};
LAYOUT(Light, 224, AT(to_rgb, 0) AT(gamut, 48) AT(to_planes, 96) AT(to_linear, 144)
       AT(to_signal, 152) AT(to_display, 160) AT(to_scene, 184) AT(least, 208) AT(greatest, 212)
       AT(fraction_bits, 216) AT(fraction_unit, 220));

struct Arguments {
    Source sources[3];
    Target targets[3];
    Light light;
    int width, height, source_depth, target_depth, filter_bits, mix_bits;
};
LAYOUT(Arguments, 512, AT(sources, 0) AT(targets, 168) AT(light, 264) AT(width, 488) AT(height, 492)
       AT(source_depth, 496) AT(target_depth, 500) AT(filter_bits, 504) AT(mix_bits, 508));

INLINE int saturate(int value) { return max(min(value, 0x7fff), -0x8000); }

template <class T>
INLINE void resample(const Arguments &a, const Source &source, int x, int (&values)[BAND]) {
    auto column = reinterpret_cast<const int *>(source.columns) + x;
    auto band = reinterpret_cast<const int4 *>(source.bands) + blockIdx.y * (1 + source.span * BAND / 4);
    const int half = 1 << (a.filter_bits - 1), shift = 16 - a.source_depth, top = __ldg(band++).x;
    const int step = source.product_step;
    const u64 left = source.corner + __ldg(column) * source.step_across;

    for (int i = 0; i < BAND; i++) values[i] = half;
#pragma unroll 2
    for (int row = 0; row < source.span; row++) {
        u64 address = left + min(top + row, source.last_row) * source.step_down;
        int sum = half;
#pragma unroll 4
        for (int tap = 1; tap <= source.taps; tap++, address += source.step_across) {
            int sample = min(int(__ldg(reinterpret_cast<const T *>(address))), 0xffff >> shift);
            sum += __ldg(column + tap * a.width) * ((sample << shift) - 0x8000);
        }
        int value = saturate(sum >> a.filter_bits);
        for (int i = 0; i < BAND; i += 4) {
            int4 four = __ldg(band++);
            int weights[4] = {four.x, four.y, four.z, four.w};
            for (int k = 0; k < 4; k++) values[i + k] += (weights[k] * value + (step >> 1)) & -step;
        }
    }
    for (int i = 0; i < BAND; i++) values[i] = saturate(values[i] >> a.filter_bits);
}

INLINE float affine(const float (&row)[4], const float (&v)[3]) {
    return row[0] * v[0] + row[1] * v[1] + row[2] * v[2] + row[3];
}

INLINE float look_up(const Light &light, u64 curve, float value) {
    float limited = fminf(fmaxf(value, light.least), light.greatest);
    u32 place = __float_as_uint(limited) - __float_as_uint(light.least);
    auto point = reinterpret_cast<const float *>(curve) + (place >> light.fraction_bits);
    float fraction = float(place & ((1 << light.fraction_bits) - 1)) * light.fraction_unit;
    return __ldg(point) + (__ldg(point + 1) - __ldg(point)) * fraction;
}

INLINE void amplify(const Light &light, const Gain &gain, float (&rgb)[3]) {
    if (gain.curve == 0) return;
    float factor = look_up(light, gain.curve, affine(gain.luminance, rgb));
    for (int i = 0; i < 3; i++) rgb[i] *= factor;
}

INLINE void relight(const Light &light, int (&pixel)[3]) {
    float values[3] = {float(pixel[0]), float(pixel[1]), float(pixel[2])}, from[3], to[3];
    for (int i = 0; i < 3; i++) {
        from[i] = look_up(light, light.to_linear, affine(light.to_rgb[i], values));
    }
    amplify(light, light.to_display, from);
    for (int i = 0; i < 3; i++) to[i] = fmaxf(affine(light.gamut[i], from), 0.0f);
    amplify(light, light.to_scene, to);
    for (int i = 0; i < 3; i++) to[i] = look_up(light, light.to_signal, to[i]);
    for (int i = 0; i < 3; i++) pixel[i] = saturate(__float2int_rd(affine(light.to_planes[i], to)));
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

template <class T, bool THROUGH_LIGHT>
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
        if (THROUGH_LIGHT) relight(a.light, pixel);
#pragma unroll
        for (int plane = 0; plane < 3; plane++) {
            if (a.targets[plane].address != 0) mix_and_store(a, a.targets[plane], x, y, pixel);
        }
    }
}

KERNEL(convert_u8, THREADS, Arguments, convert<u8, false>)
KERNEL(convert_u16, THREADS, Arguments, convert<u16, false>)
KERNEL(convert_light_u8, THREADS, Arguments, convert<u8, true>)
KERNEL(convert_light_u16, THREADS, Arguments, convert<u16, true>)
