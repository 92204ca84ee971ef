"""The normal quantile, as one table that every law built on it shares."""

from ..special.elementary cimport absolute, flip_sign, mills_ratio, normal_tail, vlog
from ..special.polynomials cimport normal_centre_series
from ..vector.kernel cimport MAX_PARAMETERS, Block, Kernel
from ..vector.simd cimport less, splat, square_root, vd, where
from .cell_tree cimport Finish
from .formula cimport apply
from .table cimport Table, lazy_table, with_cubics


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
cdef Table STANDARD = lazy_table(ExactQuantile(), NO_PARAMETERS, NULL, False)
STANDARD.is_odd = True


cdef int normal_quantiles(const double* t, double* z, Py_ssize_t n) except -1 nogil:
    """Map a padded block of signed tails to standard normal quantiles, in another buffer."""
    return STANDARD.look_up(t, z, n)


cdef Kernel plan_normal(double loc, double scale, Finish finish, Py_ssize_t size):
    return with_cubics(STANDARD, finish, size, loc, scale)


cdef inline vd tail(vd x, const vd* p) noexcept nogil:
    return normal_tail(x)


cdef class NormalTail(Kernel):
    """Phi(z), as a signed tail."""

    cdef int map(self, const Block* block) except -1 nogil:
        return apply(tail, block)


NORMAL_TAIL = NormalTail()
