/* Primitives for float32 and 16-bit data, and across lanes. simd32.pxd documents them. */
#ifndef FASTINV_SIMD32_H
#define FASTINV_SIMD32_H

#include "simd.h"

#if WIDTH == 1
#define FLOATS 1
#define FLOATS_OF(type)
#define CONVERT(v, type) ((type)(v))
#else
#define FLOATS (2 * WIDTH)
#define FLOATS_OF(type) __attribute__((vector_size(FLOATS * sizeof(type))))
#define CONVERT(v, type) __builtin_convertvector(v, type)
#endif

typedef float vf FLOATS_OF(float);
typedef uint32_t vu32 FLOATS_OF(uint32_t);
typedef uint16_t vu16 FLOATS_OF(uint16_t);

/* Loads and stores */
PRIMITIVE vf load_float32(const void *p) { vf v; memcpy(&v, p, sizeof v); return v; }
PRIMITIVE vu32 load_uint16(const void *p) {
    vu16 v;
    memcpy(&v, p, sizeof v);
    return (vu32)PICK(_mm512_cvtepu16_epi32((__m256i)v), _mm256_cvtepu16_epi32((__m128i)v),
                      CONVERT(v, vu32), vmovl_u16((uint16x4_t)v), v);
}
PRIMITIVE vf load_bfloat16(const void *p) {
    vu32 bits = load_uint16(p) << 16;
    return load_float32(&bits);
}
PRIMITIVE vf float16_from_fields(vu32 half) {
    vu32 bits = (half & 0x7FFF) << 13;
    vu32 special = -(((half & 0x7C00) + 0x400) >> 15) & 0x7F800000; /* infinity or NaN */
    vf size = load_float32(&bits) * 0x1p112f;
    memcpy(&bits, &size, sizeof bits);
    bits |= special | (half & 0x8000) << 16;
    return load_float32(&bits);
}
PRIMITIVE vf load_float16(const void *p) {
    return PICK(_mm512_cvtph_ps(_mm256_loadu_si256(p)), _mm256_cvtph_ps(_mm_loadu_si128(p)),
                float16_from_fields(load_uint16(p)),
                vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(p))), float16_from_fields(load_uint16(p)));
}
PRIMITIVE vd load_widened(const void *p) {
    return PICK(_mm512_cvtps_pd(_mm256_loadu_ps(p)), _mm256_cvtps_pd(_mm_loadu_ps(p)),
                _mm_cvtps_pd((vf)_mm_loadl_epi64(p)), vcvt_f64_f32((float32x2_t)vld1_u8(p)),
                load_float32(p));
}
PRIMITIVE vd load_int32(const void *p) {
    int32_t v VECTOR_OF(int32_t);
    memcpy(&v, p, sizeof v);
    return PICK(_mm512_cvtepi32_pd((__m256i)v), _mm256_cvtepi32_pd((__m128i)v), CONVERT(v, vd),
                CONVERT(v, vd), v);
}
PRIMITIVE void store_widened(double *p, vf v) {
    store(p, PICK(_mm512_cvtps_pd(_mm512_castps512_ps256(v)),
                  _mm256_cvtps_pd(_mm256_castps256_ps128(v)), _mm_cvtps_pd(v),
                  vcvt_f64_f32(vget_low_f32(v)), v));
#if WIDTH > 1
    store(p + WIDTH, PICK(_mm512_cvtps_pd(_mm512_extractf32x8_ps(v, 1)),
                          _mm256_cvtps_pd(_mm256_extractf128_ps(v, 1)),
                          _mm_cvtps_pd(_mm_movehl_ps(v, v)), vcvt_high_f64_f32(v), ));
#endif
}

/* Arithmetic */
PRIMITIVE vf splat_float(float x) { return x - (vf){0}; }
PRIMITIVE vf low_bits_to_exponent(vf v) {
    vu32 bits;
    memcpy(&bits, &v, sizeof bits);
    bits <<= 23;
    return load_float32(&bits);
}
PRIMITIVE vf where_floats(unsigned bits, vf a, vf b) {
#if WIDTH == 8
    return _mm512_mask_blend_ps(bits, b, a);
#elif WIDTH == 1
    return bits & 1 ? a : b;
#else
    vu32 own = PICK(, ((vu32){1, 2, 4, 8, 16, 32, 64, 128}), ((vu32){1, 2, 4, 8}),
                    ((vu32){1, 2, 4, 8}), );
    vu32 chosen = (vu32)((own & bits) == own);
    return (vf)((chosen & (vu32)a) | (~chosen & (vu32)b));
#endif
}
PRIMITIVE vf larger_floats(vf a, vf b) {
    return PICK(_mm512_max_ps(a, b), _mm256_max_ps(a, b), _mm_max_ps(a, b), vmaxq_f32(a, b),
                b < a ? a : b);
}

/* Across lanes */
#if WIDTH > 1 && !defined(__aarch64__)
PRIMITIVE float largest_of_four(__m128 v) {
    v = _mm_max_ps(v, _mm_movehl_ps(v, v));
    return _mm_max_ss(v, _mm_shuffle_ps(v, v, 1))[0];
}
PRIMITIVE float sum_of_four(__m128 v) {
    v += _mm_movehl_ps(v, v);
    return v[0] + v[1];
}
PRIMITIVE double largest_of_two(__m128d v) { return _mm_max_sd(v, _mm_unpackhi_pd(v, v))[0]; }
#define HALVES(op, type, v) \
    _mm_##op##_##type(_mm256_extractf128_##type(v, 0), _mm256_extractf128_##type(v, 1))
#endif
PRIMITIVE float largest_float(vf v) {
    return PICK(_mm512_reduce_max_ps(v), largest_of_four(HALVES(max, ps, v)), largest_of_four(v),
                vmaxvq_f32(v), v);
}
PRIMITIVE float sum_of_floats(vf v) {
    return PICK(_mm512_reduce_add_ps(v), sum_of_four(HALVES(add, ps, v)), sum_of_four(v),
                vaddvq_f32(v), v);
}
PRIMITIVE unsigned floats_reaching(vf v, vf floor) {
    return PICK(_mm512_cmp_ps_mask(v, floor, _CMP_GE_OQ), _mm256_movemask_ps((vf)(v >= floor)),
                _mm_movemask_ps((vf)(v >= floor)),
                vaddvq_u32(vcgeq_f32(v, floor) & (uint32x4_t){1, 2, 4, 8}), v >= floor);
}
PRIMITIVE double largest_lane(vd v) {
    return PICK(_mm512_reduce_max_pd(v), largest_of_two(HALVES(max, pd, v)), largest_of_two(v),
                vmaxvq_f64(v), v);
}
PRIMITIVE double sum_of_lanes(vd v) {
    return PICK(_mm512_reduce_add_pd(v), (v[0] + v[2]) + (v[1] + v[3]), v[0] + v[1],
                vaddvq_f64(v), v);
}
PRIMITIVE vmask mask_from_bits(unsigned bits) {
    return PICK((vmask)bits, TRUTH((splat_bits(bits) & (vu){1, 2, 4, 8}) != 0),
                ((vi){-(int64_t)(bits & 1), -(int64_t)(bits >> 1 & 1)}),
                TRUTH((splat_bits(bits) & (vu){1, 2}) != 0), TRUTH(bits & 1));
}
PRIMITIVE size_t store_chosen(double *p, vd v, unsigned bits) {
#if WIDTH == 8
    store(p, _mm512_maskz_compress_pd(bits, v));
#elif WIDTH == 4
    /* Entry `bits` lists the float32 halves of the chosen lanes, a hex digit each, low first. */
    static const uint32_t halves[16] = {
        0,    0x10,   0x32,   0x3210,   0x54,   0x5410,   0x5432,   0x543210,
        0x76, 0x7610, 0x7632, 0x763210, 0x7654, 0x765410, 0x765432, 0x76543210,
    };
    vu32 order = (halves[bits] + (vu32){0}) >> (vu32){0, 4, 8, 12, 16, 20, 24, 28};
    store(p, (vd)_mm256_permutevar8x32_ps((vf)v, (__m256i)order));
#else
    store(p, v);
    p[bits & (WIDTH - 1)] = LANE(v, WIDTH - 1);
#endif
    return WIDTH > 2 ? (unsigned)__builtin_popcount(bits) : bits - (bits >> 1);
}

#endif
