"""The normal quantile, as one table that every law built on it shares."""

from ..special.elementary cimport absolute, flip_sign, mills_ratio, product_error, vexp, vlog
from ..special.polynomials cimport normal_centre_series
from ..vector.kernel cimport MAX_PARAMETERS, Block, Kernel
from ..vector.simd cimport less, minimum, splat, square_root, vd, where
from .formula cimport apply, apply_to_output
from .solving cimport Tabled
from .table cimport Table, lazy_table

from ..vector.kernel import location, spread


cdef inline vd exact_quantile(vd t, const vd* p) noexcept nogil:
    # Solve R(z) exp(-z**2 / 2) = sqrt(2 pi) v for z, where R is Mills' ratio.
    cdef vd v = absolute(t), log_v = vlog(v), root = square_root(-2.0 * log_v)
    # Abramowitz and Stegun 26.2.22, within 3e-3. Two Halley steps then reach full precision.
    cdef vd z = root - (2.30753 + 0.27061 * root) / (1.0 + root * (0.99229 + 0.04481 * root))
    cdef vd ratio, excess
    cdef int _
    for _ in range(2):
        ratio = mills_ratio(z)
        excess = vlog(ratio * 0.3989422804014327) - (log_v + 0.5 * z * z)
        z = z + excess * ratio / (1.0 + 0.5 * excess * (1.0 - z * ratio))
    cdef vd d = 0.5 - v
    return flip_sign(0.0 - where(less(v, splat(0.25)), z, d * normal_centre_series(d * d)), t)


cdef class ExactQuantile(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(exact_quantile, block)


cdef double[MAX_PARAMETERS] NO_PARAMETERS
cdef Table TABLE = lazy_table(ExactQuantile(), NO_PARAMETERS, NULL, False)


cdef int normal_quantiles(const double* t, double* z, Py_ssize_t n) except -1 nogil:
    """Map a padded block of signed tails to standard normal quantiles, in another buffer."""
    return TABLE.look_up(t, z, n)


cdef inline vd shift_and_scale(vd z, const vd* p) noexcept nogil:
    return p[0] + p[1] * z


cdef class Normal(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        TABLE.look_up(block.x, block.out, block.n)
        if block.array[0] or block.array[1] or block.scalar[0] != 0 or block.scalar[1] != 1:
            apply_to_output(shift_and_scale, block)
        return 0


NORMAL = Normal(location("loc"), spread("scale"))


cdef inline vd lognormal(vd z, const vd* p) noexcept nogil:
    return vexp(p[0] + p[1] * z)


cdef class LogNormal(Tabled):
    cdef int map(self, const Block* block) except -1 nogil:
        TABLE.look_up(block.x, block.out, block.n)
        return apply_to_output(lognormal, block)


LOGNORMAL = LogNormal(location("mean"), spread("sigma"), gentle=(1, 0, 4))


cdef inline vd signed_tail(vd x, const vd* p) noexcept nogil:
    # The rounding error of z**2 would cost hundreds of ulp far out, so it is put back.
    cdef vd z = minimum(splat(40), absolute(x))
    cdef vd density = vexp(-0.5 * (z * z)) * (1.0 - 0.5 * product_error(z, z))
    cdef vd tail = minimum(splat(0.5), 0.3989422804014327 * mills_ratio(z) * density)
    return where(less(splat(0), x), -tail, where(less(z, splat(1e-17)), splat(0.5), tail))


cdef class SignedTail(Kernel):
    """Phi(z), as a signed tail."""

    cdef int map(self, const Block* block) except -1 nogil:
        return apply(signed_tail, block)


NORMAL_TAIL = SignedTail()


cdef inline vd probability(vd x, const vd* p) noexcept nogil:
    return where(less(splat(0), x), splat(1), splat(0)) + signed_tail(x, p)


cdef class Cdf(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(probability, block)


NORMAL_CDF = Cdf()
