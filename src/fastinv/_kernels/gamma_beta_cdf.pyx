"""The tails and log densities of the gamma, beta, F and t laws, as kernels of x and two shapes."""

cimport cython

from .elementary cimport absolute, vlog
from .formula cimport parameter
from .incomplete cimport (
    Law, Point, Tail, beta_excess, beta_law, beta_point, gamma_law, gamma_point, log_kernel_at,
    lower_tail, odds_point, tail_at, upper_tail,
)
from .kernel cimport Block, Kernel, all_scalar
from .simd cimport WIDTH, less, load, maximum, minimum, splat, store, vd, vmask, where

from .kernel import location


cpdef enum Variable:
    GAMMA  # the parameters are the shape and the scale
    BETA
    F  # the parameters are half the degrees of freedom
    ROOT_OF_F


cpdef enum Quantity:
    CDF
    SF
    LOG_KERNEL  # the log density of log x, or for the beta law of logit x


cdef inline Point point_at(Variable variable, const Law* law, vd x, vd scale) noexcept nogil:
    cdef vd w, odds, gap
    x = maximum(splat(0), x)
    if variable == Variable.GAMMA:
        return gamma_point(law, x / scale, x / scale - law.a)
    if variable == Variable.BETA:
        x = minimum(splat(1), x)
        return beta_point(law, x, 1.0 - x, beta_excess(law.a, law.b, x))
    cdef vmask above = less(splat(1), x)
    w, odds = vlog(x), where(above, splat(1) / x, x)
    gap = where(less(odds, splat(0.5)), odds - 1.0, -absolute(x - 1.0) / maximum(splat(1), x))
    if variable == Variable.ROOT_OF_F:
        w, odds, gap = 2.0 * w, odds * odds, gap * (1.0 + odds)
    return odds_point(law, w, odds, gap)


@cython.final
cdef class Function(Kernel):
    cdef Variable variable
    cdef Quantity quantity

    def __init__(self, Variable variable, Quantity quantity):
        Kernel.__init__(self, location("a"), location("b"), cost=20.0)
        self.variable, self.quantity = variable, quantity

    cdef int map(self, const Block* block) except -1 nogil:
        cdef Law law
        cdef Point point
        cdef Tail tail
        cdef vd a, b, result
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            a, b = parameter(block, 0, i), parameter(block, 1, i)
            if i == 0 or not all_scalar(block):
                law = gamma_law(a) if self.variable == Variable.GAMMA else beta_law(a, b)
            point = point_at(self.variable, &law, load(block.x + i), b)
            if self.quantity == Quantity.LOG_KERNEL:
                result = log_kernel_at(&law, &point)
            else:
                tail = tail_at(&law, &point)
                result = lower_tail(&tail) if self.quantity == Quantity.CDF else upper_tail(&tail)
            store(block.out + i, result)
        return 0
