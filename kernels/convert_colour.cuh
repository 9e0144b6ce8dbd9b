// The colourings that go through linear light, with the bits of src/convert/scalar.rs and ictcp.rs.
#pragma once
#include "math.cuh"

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

struct Ictcp {
    float luma[2], chroma[4], cones[3][2], intensity[2], opponents[2][3];
};
LAYOUT(Ictcp, 80, AT(luma, 0) AT(chroma, 8) AT(cones, 24) AT(intensity, 48) AT(opponents, 56));

struct Curves {
    float greatest_signal, eotf_constant, eotf_numerator[4], eotf_denominator[5];
    float least_light, log_slope, log_polynomial[5];
    float inverse_constant, inverse_numerator[2], inverse_denominator[3];
};
LAYOUT(Curves, 96, AT(greatest_signal, 0) AT(eotf_constant, 4) AT(eotf_numerator, 8)
       AT(eotf_denominator, 24) AT(least_light, 44) AT(log_slope, 48) AT(log_polynomial, 52)
       AT(inverse_constant, 72) AT(inverse_numerator, 76) AT(inverse_denominator, 84));

struct Colours {
    Light light;
    Ictcp ictcp;
    Curves curves;
};
LAYOUT(Colours, 400, AT(light, 0) AT(ictcp, 224) AT(curves, 304));

INLINE int saturate(int value) { return max(min(value, 0x7fff), -0x8000); }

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

template <int N>
INLINE float monic(float x, const float (&coefficients)[N]) {
    float sum = x + coefficients[N - 1];
#pragma unroll
    for (int i = N - 2; i >= 0; i--) sum = fmaf(sum, x, coefficients[i]);
    return sum;
}

INLINE float pq_to_light(const Curves &c, float signal) {
    float x = fminf(fmaxf(signal, 0.0f), c.greatest_signal);
    float root = x * (monic(x, c.eotf_numerator) / monic(x, c.eotf_denominator) + c.eotf_constant);
    return fmaf(root, root, c.least_light);
}

INLINE float pq_to_signal(const Curves &c, float light) {
    float x = fmaf(float(__float_as_int(light)), c.log_slope, monic(significand(light), c.log_polynomial));
    float root = monic(x, c.inverse_numerator) / monic(x, c.inverse_denominator) + c.inverse_constant;
    return (root * root) * (root * root);
}

INLINE void to_ictcp(const Ictcp &m, const Curves &curves, int (&pixel)[3]) {
    float y = fmaf(float(pixel[0]), m.luma[0], m.luma[1]), cb = pixel[1], cr = pixel[2], lms[3], planes[3];
    float r = pq_to_light(curves, fmaf(cr, m.chroma[0], y));
    float g = pq_to_light(curves, fmaf(cb, m.chroma[1], fmaf(cr, m.chroma[2], y)));
    float b = pq_to_light(curves, fmaf(cb, m.chroma[3], y));
    for (int i = 0; i < 3; i++) {
        lms[i] = pq_to_signal(curves, fmaf(r - g, m.cones[i][0], fmaf(b - g, m.cones[i][1], g)));
    }
    planes[0] = fmaf(lms[0] + lms[1], m.intensity[0], m.intensity[1]);
    for (int i = 0; i < 2; i++) {
        const float *row = m.opponents[i];
        planes[i + 1] = fmaf(lms[0] - lms[1], row[0], fmaf(lms[2] - lms[1], row[1], row[2]));
    }
    for (int i = 0; i < 3; i++) pixel[i] = saturate(__float2int_rz(planes[i]) - 0x8000);
}

enum Colouring { LINEAR, LIGHT, ICTCP };

// From working values to working values.
template <Colouring COLOURING>
INLINE void recolour(const Colours &colours, int (&pixel)[3]) {
    if (COLOURING == LIGHT) relight(colours.light, pixel);
    if (COLOURING == ICTCP) to_ictcp(colours.ictcp, colours.curves, pixel);
}
