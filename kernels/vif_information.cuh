// The information at places with known variances, with the bits that double precision gives.
#pragma once
#include "math.cuh"

constexpr int MAX_LIMITS =
#include "vif_max_limits.inc"
    ;

// A gain limit, squared.
struct Limit {
    double square;
    // The square rounded down, and the largest variance whose product with that fits 32 bits.
    u32 whole, largest;
    u32 is_whole, unused;
};
LAYOUT(Limit, 24, AT(square, 0) AT(whole, 8) AT(largest, 12) AT(is_whole, 16) AT(unused, 20));

struct Constants {
    double epsilon;
    Limit limits[MAX_LIMITS];
    int limit_count, noise;
    // The logarithm: see POLYNOMIAL in src/feature/vif/cuda.rs.
    float centre, centre_log, polynomial[8];
    u32 log_one, unused;
};
LAYOUT(Constants, 160, AT(epsilon, 0) AT(limits, 8) AT(limit_count, 104) AT(noise, 108)
       AT(centre, 112) AT(centre_log, 116) AT(polynomial, 120) AT(log_one, 152) AT(unused, 156));

// A sum of logarithms, each too large by the same amount. Only differences of such sums count.
struct Logs {
    u32 exponents = 0, fractions = 0;

    INLINE void add(const Constants &c, u32 value) {
        u32 bits = __float_as_uint(__uint2float_rz(value));
        // The leading 16 bits, from 1 up to 2: bits & 0x007fff00 | 0x3f800000 in one instruction.
        float mantissa;
        asm("lop3.b32 %0, %1, 0x007fff00, 0x3f800000, 0xea;" : "=f"(mantissa) : "r"(bits));
        float offset = mantissa - c.centre;
        float slope = polynomial(offset, c.polynomial);
        // Adding 2^23 rounds to an integer, which the low bits then hold.
        fractions += __float_as_uint(__fmaf_rn(slope, offset, c.centre_log + 0x1p23f));
        exponents += bits >> 23;
    }

    INLINE u32 total(const Constants &c) const { return fractions + exponents * c.log_one; }
};

// The distorted picture's variance, as the part that the gain explains and the rest.
struct Split {
    int signal, residual;
};

// The split for variances x and y and covariance xy, from integers. Returns false where they cannot
// tell what the definition gives, which is in (1 + gain^2) of 65536 places.
//
// Let xy^2 = q x + r, with |r| < 0.6 x. The definition's two quotients fall short of xy^2 / x, by
// less than (q + x) / 2^16 / x, for epsilon and all roundings. Epsilon outweighs the roundings, so
// both truncate to q - 1 if r <= 0. They truncate to q if r > (q + x) / 2^16.
INLINE bool split_in_integers(int x, int y, int xy, Split &split) {
    float minus_inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(minus_inverse) : "f"(-float(x)));
    // A first quotient is within 2^10, and the quotient of its remainder corrects it.
    int minus_rough = __float2int_rz(float(xy) * float(xy) * minus_inverse);
    i64 left = i64(xy) * xy + i64(minus_rough) * x;
    float rounded = __fmaf_rn(float(int(left >> 12)), minus_inverse * 0x1p12f, 0x1.8p23f);
    u32 minus_correction = __float_as_uint(rounded) - __float_as_uint(0x1.8p23f);
    u32 q = -minus_rough - minus_correction, r_less_one = minus_correction * x + u32(left) - 1;
    split.signal = max(int(q) + (int(r_less_one) >> 31), 0);
    split.residual = y - split.signal - 1;
    return r_less_one >= (q + x) >> 16;
}

// Falls back on the definition.
__device__ __noinline__ Split split_surely(int x, int y, int xy, double epsilon) {
    Split split;
    if (split_in_integers(x, y, xy, split)) return split;
    double gain = xy / (x + epsilon);
    return {int(gain * gain * x), int(y - gain * xy)};
}

__device__ __noinline__ u32 limited_in_doubles(u32 signal, int x, double square) {
    return min(signal, __double2uint_rz(square * x));
}

// Limits the gain of N places. Rounding keeps order, so the signal can be limited in its stead.
template <int N>
INLINE void apply_limit(const Limit &limit, const int (&x)[N], const Split (&splits)[N],
                        u32 (&signal)[N]) {
    for (int i = 0; i < N; i++)
        signal[i] = min(u32(splits[i].signal), min(u32(x[i]), limit.largest) * limit.whole);
    if (limit.is_whole) return;
#pragma unroll
    for (int i = 0; i < N; i++)
        if (signal[i] != splits[i].signal)
            signal[i] = limited_in_doubles(splits[i].signal, x[i], limit.square);
}

// Returns the reference's information at N places, and passes what is kept under each limit to
// `keep`. The variance x is zero where it is flat, and xy is zero where there is no signal.
template <int N, class Keep>
INLINE u32 information(const Constants &c, const int (&x)[N], const int (&y)[N],
                       const int (&xy)[N], Keep keep) {
    Split splits[N];
    bool sure = true;
    for (int i = 0; i < N; i++)
        sure &= split_in_integers(max(x[i], c.noise), y[i], xy[i], splits[i]);
    if (!sure) {
#pragma unroll
        for (int i = 0; i < N; i++)
            splits[i] = split_surely(max(x[i], c.noise), y[i], xy[i], c.epsilon);
    }
    Logs reference, eye, noise_logs;
    u32 noise[N];
    eye.add(c, c.noise);
#pragma unroll
    for (int i = 0; i < N; i++) {
        noise[i] = u32(max(splits[i].residual, 0)) + c.noise;
        reference.add(c, x[i] + c.noise);
        noise_logs.add(c, noise[i]);
    }
#pragma unroll 1
    for (int limit = 0; limit < c.limit_count; limit++) {
        u32 signal[N];
        apply_limit(c.limits[limit], x, splits, signal);
        Logs logs;
#pragma unroll
        for (int i = 0; i < N; i++) logs.add(c, signal[i] + noise[i]);
        keep(limit, logs.total(c) - noise_logs.total(c));
    }
    return reference.total(c) - N * eye.total(c);
}
