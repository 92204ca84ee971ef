# Vector elementary functions. Each is within 2 ulp, treats zeros, infinities, subnormals and NaN
# as libm does, and gives a lane the same result whatever its neighbours hold.

from libc.math cimport INFINITY, M_LN2, M_LOG2E, NAN

from ..vector.intrinsics cimport expect
from ..vector.simd cimport (
    HAS_FMA, WIDTH, all_of, at_most, below, equal, from_bits, lane, less, maximum, minimum, mul_add,
    round_down, splat, splat_bits, times_power_of_two, to_bits, vd, vmask, vu, where,
)
from .polynomials cimport exp_series, log_series, mills_series


cdef extern from *:
    const double LOG_ROOT_TWO_PI "0.9189385332046728"
    const double ROUNDER "0x1.8p52"  # a sum with this holds the nearest integer in its low bits


cdef inline vd absolute(vd x) noexcept nogil:
    return from_bits(to_bits(x) & 0x7FFFFFFFFFFFFFFFULL)


cdef inline vd flip_sign(vd x, vd where_negative) noexcept nogil:
    return from_bits(to_bits(x) ^ (to_bits(where_negative) & 0x8000000000000000ULL))


cdef inline vmask is_first(vd x) noexcept nogil:
    return equal(x, splat(lane(x, 0)))


cdef inline vd product_error(vd a, vd b) noexcept nogil:
    # The exact a * b less the rounded one. Without FMA, to about 2**-100 of the product.
    if HAS_FMA:
        return mul_add(a, b, -(a * b))
    cdef vd a_high = from_bits(to_bits(a) & 0xFFFFFFFFF8000000ULL), a_low = a - a_high
    cdef vd b_high = from_bits(to_bits(b) & 0xFFFFFFFFF8000000ULL), b_low = b - b_high
    return (((a_high * b_high - a * b) + a_high * b_low) + a_low * b_high) + a_low * b_low


cdef inline vd log_of_ordinary_sum(vd base, vd x) noexcept nogil:
    # Write base + x as 2**e (1 + f), with 1 + f within a factor sqrt(2) of 1.
    cdef vu biased = (to_bits(base + x) + 0x00095F619980C433ULL) >> 52
    cdef vd e = from_bits(biased | 0x4330000000000000ULL) - (2.0 ** 52 + 1023.0)
    cdef vd scale = from_bits((2046ULL - biased) << 52)
    # Scaling each term first keeps the low bits of x that the rounded sum has lost.
    cdef vd f = x * scale + (base * scale - 1.0)
    cdef vd s = f / (f + 2.0)
    cdef vd z = s * s
    return e * M_LN2 + (f - s * (f - z * log_series(z)))


cdef inline vd log_of_sum(vd base, vd x) noexcept nogil:
    # log(base + x) without rounding the sum. Each lane of base is 0 or 1.
    cdef vd total = base + x
    cdef vmask ordinary = below(
        to_bits(total) - 0x0010000000000000ULL, splat_bits(0x7FB0000000000000ULL)
    )
    if expect(all_of(ordinary), True):
        return log_of_ordinary_sum(base, x)
    cdef vd shift = where(ordinary, splat(0), where(less(total, splat(1)), splat(64), splat(-64)))
    cdef vd result = log_of_ordinary_sum(
        times_power_of_two(base, shift), times_power_of_two(x, shift)
    )
    result = where(ordinary, result, result - shift * M_LN2)
    result = where(equal(total, splat(INFINITY)), total, result)
    result = where(equal(total, splat(0)), splat(-INFINITY), result)
    return where(at_most(splat(0), total), result, splat(NAN))


cdef inline vd vlog(vd x) noexcept nogil:
    return log_of_sum(splat(-0.0), x)


cdef inline vd vlog1p(vd x) noexcept nogil:
    return log_of_sum(splat(1), x)


cdef inline vd expm1_less_twos(vd x, vd n) noexcept nogil:
    # The first part of log(2) has 32 bits, so that its product with n is exact.
    cdef vd r = (x - n * 0.6931471803691238) - n * 1.9082149292705877e-10
    return r * r * exp_series(r) + r


cdef inline vd reduced_expm1(vd x, vd* n) noexcept nogil:
    # Return p, and set n, so that exp(x) = 2**n (1 + p).
    x = maximum(splat(-750), minimum(splat(750), x))
    n[0] = (x * M_LOG2E + ROUNDER) - ROUNDER
    return expm1_less_twos(x, n[0])


cdef inline vd vexp(vd x) noexcept nogil:
    cdef vd n, p
    # Only AVX-512 scales in one instruction. Where the result is normal, an integer sum does too.
    if WIDTH < 8 and expect(all_of(less(absolute(x), splat(708))), True):
        n = x * M_LOG2E + ROUNDER
        return from_bits(to_bits(expm1_less_twos(x, n - ROUNDER) + 1.0) + (to_bits(n) << 52))
    p = reduced_expm1(x, &n)
    return times_power_of_two(p + 1.0, n)


cdef inline vd vexpm1(vd x) noexcept nogil:
    cdef vd n
    cdef vd p = reduced_expm1(maximum(splat(-50), x), &n)
    return times_power_of_two(p + (1.0 - times_power_of_two(splat(1), -n)), n)


cdef inline vd vpow(vd x, vd a) noexcept nogil:
    # x**a for x >= 0 and a != 0, within 3 + |a| ulp. The power of two in x is taken out first,
    # since rounding a log(x) would cost hundreds of ulp far out.
    cdef vd rough = vlog(x), n
    cdef vmask ordinary = less(absolute(a * rough), splat(750))
    cdef vd e = where(ordinary, round_down(rough * M_LOG2E + 0.5), splat(0))
    cdef vd twos = where(ordinary, a * e, splat(0)), whole = round_down(twos + 0.5)
    cdef vd rest = ((twos - whole) + product_error(a, e)) * M_LN2
    cdef vd p = reduced_expm1(rest + a * vlog(times_power_of_two(x, -e)), &n)
    return times_power_of_two(p + 1.0, n + whole)


cdef inline vd mills_ratio(vd z) noexcept nogil:
    # Phi(-z) / phi(z) for z >= 0, within 6 ulp.
    cdef vd reciprocal = splat(1) / (z + 5.0)
    return mills_series(1.0 - 10.0 * reciprocal) * reciprocal


cdef inline vd normal_tail(vd x) noexcept nogil:
    # Phi(x) as a signed tail. The rounding error of x**2 would cost hundreds of ulp far out, so
    # it is put back.
    cdef vd z = minimum(splat(40), absolute(x))  # the tail is 0 from here on
    cdef vd density = vexp(-0.5 * (z * z)) * (1.0 - 0.5 * product_error(z, z))
    cdef vd tail = minimum(splat(0.5), 0.3989422804014327 * mills_ratio(z) * density)
    tail = where(less(z, splat(1e-17)), splat(0.5), tail)  # the median, exactly
    return where(less(splat(0), x) & less(tail, splat(0.5)), -tail, tail)
