/* Vector types, and the primitives that C has no operator for. simd.pxd documents them.
 * The compiler's target flags set the width. Algorithms belong in Cython, not here. */
#ifndef FASTINV_SIMD_H
#define FASTINV_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(SIMD_SCALAR)
#define WIDTH 1
#elif defined(__AVX512F__)
#define WIDTH 8
#elif defined(__AVX2__)
#define WIDTH 4
#else
#define WIDTH 2
#endif

/* PICK(a, b, c, d, e) is the expression for AVX-512, AVX2, SSE2, NEON or plain C. */
#if WIDTH == 1
#define PICK(a, b, c, d, e) e
#elif defined(__aarch64__)
#include <arm_neon.h>
#define PICK(a, b, c, d, e) d
#elif WIDTH == 2
#include <emmintrin.h> /* which compiles far sooner than the full header */
#define PICK(a, b, c, d, e) c
#else
#include <immintrin.h>
#if WIDTH == 8
#define PICK(a, b, c, d, e) a
#else
#define PICK(a, b, c, d, e) b
#endif
#endif

#if WIDTH == 1
#define VECTOR_OF(type)
#define LANE(v, i) (v)
#define TRUTH(condition) (-(vi)(condition))
#define PRIMITIVE static inline
#else
#define VECTOR_OF(type) __attribute__((vector_size(WIDTH * sizeof(type))))
#define LANE(v, i) (v)[i]
#define TRUTH(condition) ((vi)(condition))
#define PRIMITIVE static inline __attribute__((always_inline))
#endif

typedef double vd VECTOR_OF(double);
typedef uint64_t vu VECTOR_OF(uint64_t);
typedef int64_t vi VECTOR_OF(int64_t);
typedef PICK(__mmask8, vi, vi, vi, vi) vmask;

#define BY_LANE(type, expression) \
    type r; \
    for (int i = 0; i < WIDTH; i++) LANE(r, i) = (expression); \
    return r

/* Moves and casts */
PRIMITIVE vd splat(double x) { return x - (vd){0}; }
PRIMITIVE vu splat_bits(uint64_t x) { return x + (vu){0}; }
PRIMITIVE vd load(const double *p) { vd v; memcpy(&v, p, sizeof v); return v; }
PRIMITIVE vu load_bits(const void *p) { vu v; memcpy(&v, p, sizeof v); return v; }
PRIMITIVE void store(double *p, vd v) { memcpy(p, &v, sizeof v); }
PRIMITIVE void store_bits(void *p, vu v) { memcpy(p, &v, sizeof v); }
PRIMITIVE vu to_bits(vd v) { return load_bits(&v); }
PRIMITIVE vd from_bits(vu v) { vd r; memcpy(&r, &v, sizeof r); return r; }
PRIMITIVE double lane(vd v, int i) { return LANE(v, i); }
PRIMITIVE vd gather(const double *p, vu index) { BY_LANE(vd, p[LANE(index, i)]); }
PRIMITIVE vu gather_int16(const int16_t *p, const uint32_t *index) {
#define AT(i) p[index[i]]
#if WIDTH == 8
    return (vu)_mm512_cvtepi16_epi64(
        _mm_setr_epi16(AT(0), AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7)));
#elif WIDTH == 4
    return (vu)_mm256_cvtepi16_epi64(_mm_setr_epi16(AT(0), AT(1), AT(2), AT(3), 0, 0, 0, 0));
#else
    BY_LANE(vu, AT(i));
#endif
#undef AT
}
#if WIDTH == 1
PRIMITIVE vu to_integer(vd v) { return (vu)(vi)v; }
PRIMITIVE vd from_integer(vu v) { return (vd)(vi)v; }
#else
PRIMITIVE vu to_integer(vd v) { return (vu)__builtin_convertvector(v, vi); }
PRIMITIVE vd from_integer(vu v) { return __builtin_convertvector((vi)v, vd); }
#endif

/* Comparisons and masks */
#if WIDTH == 8
#define COMPARE(a, op, b, code) _mm512_cmp_pd_mask(a, b, code)
PRIMITIVE vmask below(vu a, vu b) { return _mm512_cmplt_epu64_mask((__m512i)a, (__m512i)b); }
#else
#define COMPARE(a, op, b, code) TRUTH(a op b)
PRIMITIVE vmask below(vu a, vu b) { return TRUTH(a < b); }
#endif
PRIMITIVE vmask less(vd a, vd b) { return COMPARE(a, <, b, _CMP_LT_OQ); }
PRIMITIVE vmask at_most(vd a, vd b) { return COMPARE(a, <=, b, _CMP_LE_OQ); }
PRIMITIVE vmask equal(vd a, vd b) { return COMPARE(a, ==, b, _CMP_EQ_OQ); }
PRIMITIVE vmask is_nan(vd a) { return COMPARE(a, !=, a, _CMP_UNORD_Q); }
PRIMITIVE vmask has_sign_bit(vd a) {
    return PICK(_mm512_movepi64_mask((__m512i)a), (vi)a < 0, (vi)a >> 63, (vi)a < 0,
                TRUTH(signbit(a) != 0));
}
PRIMITIVE unsigned mask_bits(vmask m) {
    return PICK(m, _mm256_movemask_pd((vd)m), _mm_movemask_pd((vd)m), (m[0] & 1) | (m[1] & 2),
                m & 1);
}
PRIMITIVE int any_of(vmask m) { return mask_bits(m) != 0; }
PRIMITIVE int all_of(vmask m) { return mask_bits(m) == (1u << WIDTH) - 1; }
PRIMITIVE vd where(vmask m, vd a, vd b) {
    return PICK(_mm512_mask_blend_pd(m, b, a), _mm256_blendv_pd(b, a, (vd)m),
                (vd)((m & (vi)a) | (~m & (vi)b)), vbslq_f64((uint64x2_t)m, a, b), m ? a : b);
}

/* Arithmetic */
#define HAS_FMA PICK(1, 1, 0, 1, 0)
PRIMITIVE vd mul_add(vd a, vd b, vd c) {
    return PICK(_mm512_fmadd_pd(a, b, c), _mm256_fmadd_pd(a, b, c), a * b + c, vfmaq_f64(c, a, b),
                a * b + c);
}
PRIMITIVE vd minimum(vd a, vd b) {
    return PICK(_mm512_min_pd(a, b), _mm256_min_pd(a, b), _mm_min_pd(a, b),
                where(less(a, b), a, b), a < b ? a : b);
}
PRIMITIVE vd maximum(vd a, vd b) {
    return PICK(_mm512_max_pd(a, b), _mm256_max_pd(a, b), _mm_max_pd(a, b),
                where(less(b, a), a, b), b < a ? a : b);
}
PRIMITIVE vd square_root(vd a) {
    return PICK(_mm512_sqrt_pd(a), _mm256_sqrt_pd(a), _mm_sqrt_pd(a), vsqrtq_f64(a), sqrt(a));
}
PRIMITIVE vd floor_by_lane(vd a) { BY_LANE(vd, floor(LANE(a, i))); }
PRIMITIVE vd round_down(vd a) {
    return PICK(_mm512_floor_pd(a), _mm256_floor_pd(a), floor_by_lane(a), vrndmq_f64(a), floor(a));
}
PRIMITIVE vd power_of_two(vd n) { return from_bits(to_bits(n + (0x1p52 + 1023)) << 52); }
PRIMITIVE vd times_power_of_two(vd a, vd n) {
#if WIDTH == 8
    return _mm512_scalef_pd(a, n);
#else
    vd half = (n * 0.5 + 0x1.8p52) - 0x1.8p52;
    return a * power_of_two(half) * power_of_two(n - half);
#endif
}
PRIMITIVE vu multiply_low_halves(vu a, vu b) {
    return (vu)PICK(_mm512_mul_epu32((__m512i)a, (__m512i)b),
                    _mm256_mul_epu32((__m256i)a, (__m256i)b), _mm_mul_epu32((__m128i)a, (__m128i)b),
                    vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b)),
                    ((a & 0xFFFFFFFF) * (b & 0xFFFFFFFF)));
}

/* Transposing loads */
PRIMITIVE void load_pairs(const uint64_t *p, vu *pair) {
    vu a = load_bits(p), b = load_bits(p + WIDTH);
#if WIDTH == 8
    vu even = {0, 2, 4, 6, 8, 10, 12, 14};
    pair[0] = (vu)_mm512_permutex2var_pd((vd)a, (__m512i)even, (vd)b);
    pair[1] = (vu)_mm512_permutex2var_pd((vd)a, (__m512i)(even + 1), (vd)b);
#else
    pair[0] = PICK(, ((vu){a[0], a[2], b[0], b[2]}), ((vu){a[0], b[0]}), ((vu){a[0], b[0]}), a);
    pair[1] = PICK(, ((vu){a[1], a[3], b[1], b[3]}), ((vu){a[1], b[1]}), ((vu){a[1], b[1]}), b);
#endif
}

#define ROW(i) ((const double *)(uintptr_t)rows[i] + first)
PRIMITIVE void load_columns(const uint64_t *rows, int first, vd *column) {
#if WIDTH == 8
#define JOIN(i, j) \
    _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(ROW(i))), _mm256_loadu_pd(ROW(j)), 1)
    vd a = JOIN(0, 2), b = JOIN(1, 3), c = JOIN(4, 6), d = JOIN(5, 7);
    vd even_ab = _mm512_unpacklo_pd(a, b), odd_ab = _mm512_unpackhi_pd(a, b);
    vd even_cd = _mm512_unpacklo_pd(c, d), odd_cd = _mm512_unpackhi_pd(c, d);
    column[0] = _mm512_shuffle_f64x2(even_ab, even_cd, 0x88);
    column[1] = _mm512_shuffle_f64x2(odd_ab, odd_cd, 0x88);
    column[2] = _mm512_shuffle_f64x2(even_ab, even_cd, 0xDD);
    column[3] = _mm512_shuffle_f64x2(odd_ab, odd_cd, 0xDD);
#elif WIDTH == 4
    for (int k = 0; k < 4; k += 2) {
        vd a = _mm256_loadu2_m128d(ROW(2) + k, ROW(0) + k);
        vd b = _mm256_loadu2_m128d(ROW(3) + k, ROW(1) + k);
        column[k] = _mm256_unpacklo_pd(a, b);
        column[k + 1] = _mm256_unpackhi_pd(a, b);
    }
#else
    for (int k = 0; k < 4; k++)
        column[k] = PICK(, , ((vd){ROW(0)[k], ROW(1)[k]}), ((vd){ROW(0)[k], ROW(1)[k]}), ROW(0)[k]);
#endif
}

#endif
