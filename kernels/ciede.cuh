// One pixel's colour difference. It takes the steps of lab.rs and difference.rs in
// src/feature/ciede, which explain them, in their order.
#pragma once
#include "math.cuh"

struct Lab {
    float lightness, a, b;
};

struct Toe {
    float end, slope, intercept;

    INLINE float join(float x, float curve) const {
        return select(x > end, curve, fmaf(x, slope, intercept));
    }
};
LAYOUT(Toe, 12, AT(end, 0) AT(slope, 4) AT(intercept, 8));

struct Conversion {
    float luma, cr_to_red, cb_to_green, cr_to_green, cb_to_blue, black;
    Toe srgb_toe;
    float gamma[7], gamma_octaves[8], shares[3][2];
    Toe lab_toe;

    INLINE float linear(float base, ByExponent octaves) const {
        return srgb_toe.join(base, polynomial(significand(base) - 1.5f, gamma) * octaves(base));
    }

    INLINE Lab lab(float3 pixel, ByExponent octaves, const Roots &roots) const {
        auto [y, cb, cr] = pixel;
        float grey = fmaf(y, luma, black);
        float red = linear(fmaf(cr, cr_to_red, grey), octaves);
        float green = linear(fmaf(cr, cr_to_green, fmaf(cb, cb_to_green, grey)), octaves);
        float blue = linear(fmaf(cb, cb_to_blue, grey), octaves);
        float xyz[3];
#pragma unroll
        for (int i = 0; i < 3; i++) {
            float mix = fmaf(red - green, shares[i][0], fmaf(blue - green, shares[i][1], green));
            xyz[i] = lab_toe.join(mix, roots.cube_root(mix));
        }
        float lightness = fmaf(xyz[1], 116.0f, -16.0f);
        return {lightness, (xyz[0] - xyz[1]) * 500.0f, (xyz[1] - xyz[2]) * 200.0f};
    }
};
LAYOUT(Conversion, 132, AT(luma, 0) AT(cr_to_red, 4) AT(cb_to_green, 8) AT(cr_to_green, 12)
       AT(cb_to_blue, 16) AT(black, 20) AT(srgb_toe, 24) AT(gamma, 36) AT(gamma_octaves, 64)
       AT(shares, 96) AT(lab_toe, 120));

struct Tint {
    float a, b, chroma;

    INLINE Tint(float a, float b) : a(a), b(b), chroma(__fsqrt_rn(fmaf(a, a, b * b))) {}
};

INLINE float saturation(float chroma_sum, const Roots &roots) {
    float ratio = fmaxf(chroma_sum * 0.02f, 0.002f);
    float square = ratio * ratio;
    float seventh = (square * square) * (square * ratio);
    return seventh * roots.inverse_sqrt(fmaf(seventh, seventh, seventh));
}

// The difference of two hues, and the direction of their mean.
struct Hues {
    float difference, cos, sin;

    INLINE Hues(Tint first, Tint second, const Roots &roots) {
        constexpr float TINY = 1e-30f;
        float2 from = {first.a * second.chroma, first.b * second.chroma};
        float2 to = {second.a * first.chroma, second.b * first.chroma};
        float2 chord = {to.x - from.x, to.y - from.y};
        float turn = first.a * second.b >= first.b * second.a ? 1.0f : -1.0f;
        float2 mean = {fmaf(chord.y, turn, from.x + to.x), fmaf(-chord.x, turn, from.y + to.y)};
        float norm = roots.inverse_sqrt(fmaf(mean.x, mean.x, fmaf(mean.y, mean.y, TINY)));
        cos = mean.x * norm, sin = mean.y * norm;
        float signed_chord = fmaf(cos, chord.y, -(sin * chord.x));
        difference = signed_chord * roots.inverse_sqrt(fmaf(first.chroma, second.chroma, TINY));
    }
};

struct Weights {
    float lightness, hue, hue_even[5], hue_odd[4], blue[2], bell[4], sine[4];

    INLINE float lightness_term(float first, float second, const Roots &roots) const {
        float from_middle = fmaf(first + second, 0.5f, -50.0f);
        float square = from_middle * from_middle;
        float growth = square * roots.inverse_sqrt(square + 20.0f);
        return __fdiv_rn(second - first, fmaf(growth, lightness * 0.015f, lightness));
    }

    INLINE float rotation(Hues hues) const {
        float height = polynomial(fmaf(hues.cos, -blue[0], fmaf(hues.sin, -blue[1], 1.0f)), bell);
#pragma unroll
        for (int i = 0; i < 4; i++) height *= height;
        return height * polynomial(height * height, sine);
    }

    INLINE float difference(Lab one, Lab other, const Roots &roots) const {
        float in_lightness = lightness_term(one.lightness, other.lightness, roots);
        float plain_sum = Tint(one.a, one.b).chroma + Tint(other.a, other.b).chroma;
        float stretch = fmaf(saturation(plain_sum, roots), -0.5f, 1.5f);
        Tint first(one.a * stretch, one.b), second(other.a * stretch, other.b);
        float chroma_sum = first.chroma + second.chroma;
        float chroma_unit = fmaf(chroma_sum, 0.045f / 2, 1.0f);
        float in_chroma = __fdiv_rn(second.chroma - first.chroma, chroma_unit);

        Hues hues(first, second, roots);
        float t = fmaf(polynomial(hues.cos, hue_odd), hues.sin, polynomial(hues.cos, hue_even));
        float in_hue = __fdiv_rn(hues.difference, fmaf(chroma_sum * t, hue * (0.015f / 2), hue));
        float turned = saturation(chroma_sum, roots) * rotation(hues);
        float others = fmaf(in_chroma, in_chroma, in_lightness * in_lightness);
        return __fsqrt_rn(fmaf(in_hue, fmaf(turned, in_chroma, in_hue), others));
    }
};
LAYOUT(Weights, 84, AT(lightness, 0) AT(hue, 4) AT(hue_even, 8) AT(hue_odd, 28) AT(blue, 44)
       AT(bell, 52) AT(sine, 68));
