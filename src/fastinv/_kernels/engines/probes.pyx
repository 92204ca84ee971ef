"""The inline functions of elementary.pxd as kernels, so that tests can reach each one."""

from ..special.elementary cimport mills_ratio, vexp, vexpm1, vlog, vlog1p, vpow
from ..vector.kernel cimport Block, Kernel
from ..vector.simd cimport vd
from .formula cimport apply

from ..vector.kernel import location


cdef inline vd log_formula(vd x, const vd* p) noexcept nogil:
    return vlog(x)


cdef inline vd log1p_formula(vd x, const vd* p) noexcept nogil:
    return vlog1p(x)


cdef inline vd exp_formula(vd x, const vd* p) noexcept nogil:
    return vexp(x)


cdef inline vd expm1_formula(vd x, const vd* p) noexcept nogil:
    return vexpm1(x)


cdef inline vd mills_formula(vd x, const vd* p) noexcept nogil:
    return mills_ratio(x)


cdef inline vd power_formula(vd x, const vd* p) noexcept nogil:
    return vpow(x, p[0])


cdef class Probe(Kernel):
    cdef int which

    def __init__(self, name):
        Kernel.__init__(self, *[location("a")] * (name == "power"))
        self.which = ["log", "log1p", "exp", "expm1", "power", "mills_ratio"].index(name)

    cdef int map(self, const Block* block) except -1 nogil:
        if self.which == 0:
            return apply(log_formula, block)
        if self.which == 1:
            return apply(log1p_formula, block)
        if self.which == 2:
            return apply(exp_formula, block)
        if self.which == 3:
            return apply(expm1_formula, block)
        if self.which == 4:
            return apply(power_formula, block)
        return apply(mills_formula, block)
