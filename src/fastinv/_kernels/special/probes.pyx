"""The inline functions of elementary.pxd as kernels, so that tests can reach each one."""

from ..vector.kernel cimport Block, Kernel
from ..vector.simd cimport WIDTH, load, splat, store, vd
from .elementary cimport mills_ratio, vexp, vexpm1, vlog, vlog1p, vpow

from ..vector.kernel import location

cdef enum:
    LOG, LOG1P, EXP, EXPM1, POWER, MILLS_RATIO


cdef inline vd probed(int which, vd x, vd a) noexcept nogil:
    if which == LOG:
        return vlog(x)
    if which == LOG1P:
        return vlog1p(x)
    if which == EXP:
        return vexp(x)
    if which == EXPM1:
        return vexpm1(x)
    return vpow(x, a) if which == POWER else mills_ratio(x)


cdef class Probe(Kernel):
    cdef int which

    def __init__(self, name):
        Kernel.__init__(self, *[location("a")] * (name == "power"))
        self.which = ["log", "log1p", "exp", "expm1", "power", "mills_ratio"].index(name)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            store(block.out + i, probed(self.which, load(block.x + i), splat(block.scalar[0])))
        return 0
