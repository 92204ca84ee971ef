"""The non-central chi-square and F laws, by a bracketed iteration in log x."""

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY

from .elementary cimport absolute, vexp, vlog
from .formula cimport is_upper, parameter
from .householder cimport householder_step
from .kernel cimport Block, Kernel, all_scalar
from .normal cimport normal_quantiles
from .poisson_mixture cimport Local, Mixture, local_at, mixture_of
from .simd cimport (
    WIDTH, any_of, at_most, equal, less, load, maximum, minimum, splat, square_root, store, vd,
    vmask, where,
)
from .solving cimport Solver

from .kernel import FINITE_POSITIVE, POSITIVE, PROBABILITY, Parameter, spread

CHI_SQUARE_PARAMETERS = Parameter("df", FINITE_POSITIVE, POSITIVE), spread("nonc")
F_PARAMETERS = (
    Parameter("dfnum", FINITE_POSITIVE, POSITIVE), Parameter("dfden", FINITE_POSITIVE, POSITIVE),
    spread("nonc"),
)

cdef enum:
    PATIENCE = 12  # after this many steps, every other one halves the bracket
    MAX_STEPS = 150


cdef void read_mixture(
    Mixture* mixture, bint is_f, const Block* block, Py_ssize_t i
) noexcept nogil:
    if i == 0 or not all_scalar(block):
        mixture[0] = mixture_of(
            is_f, parameter(block, 0, i), parameter(block, 1, i), parameter(block, 1 + is_f, i)
        )


cdef Local evaluate(const Mixture* mixture, vd x, vmask upper, vmask wanted) noexcept nogil:
    return local_at(mixture, x, upper, wanted)  # one copy of this long function


cdef inline vd first_guess(const Mixture* mixture, vd z, vd* variance) noexcept nogil:
    # The cube roots of numerator and denominator are nearly normal (Paulson, 1942).
    cdef vd mean = mixture.first.a + mixture.m
    cdef vd top = minimum(splat(0.5), (1.0 + mixture.m / mean) / (9.0 * mean))
    cdef vd bottom = minimum(splat(0.5), splat(1) / (9.0 * mixture.first.b))
    cdef vd lead = maximum(splat(0.1), (1.0 - bottom) * (1.0 - bottom) - z * z * bottom)
    cdef vd width = square_root(lead * top + (1.0 - top) * (1.0 - top) * bottom)
    cdef vd root = maximum(splat(0.1), ((1.0 - top) * (1.0 - bottom) + z * width) / lead)
    variance[0] = top + bottom
    return root * root * root * (mean / mixture.unit)


cdef inline vd log_quotient(vd top, vd bottom) noexcept nogil:
    cdef vd quotient = top / bottom, result = vlog(quotient)
    cdef vmask lost = less(quotient, splat(DBL_MIN)) | less(splat(DBL_MAX), quotient)
    return where(lost, vlog(top) - vlog(bottom), result) if any_of(lost) else result


cdef vd solve(const Mixture* mixture, vd t, vd z, vmask active) noexcept nogil:
    cdef vd least = splat(DBL_MIN), most = splat(DBL_MAX), low = splat(0), high = splat(INFINITY)
    cdef vd variance, excess, slope, proposal, x = first_guess(mixture, z, &variance)
    cdef vmask upper = is_upper(t), more, beyond, inside
    cdef Local local
    cdef int steps = 0
    if not mixture.is_f:
        proposal = square_root(mixture.first.a + mixture.m) + 30.0
        most = minimum(most, 2.0 * proposal * proposal / mixture.unit)
    active = active & less(splat(1e-21), variance)  # or else the guess is exact
    x = where(active, minimum(x, most), x)
    while any_of(active) and steps < MAX_STEPS:
        local = evaluate(mixture, x, upper, active)
        excess = log_quotient(local.tail, absolute(t)) + local.exponent
        slope = where(upper, -local.kernel, local.kernel) / local.tail
        beyond = less(splat(0), excess) ^ upper
        low, high = where(beyond, low, x), where(beyond, x, high)
        proposal = x * vexp(householder_step(excess, slope, local.score, local.bend, &more))
        inside = at_most(low, proposal) & at_most(proposal, high)
        # Past the ends of the doubles the tails are powers, so the step from there is final.
        more = (more | ~inside) & less(least, high) & less(low, most)
        steps += 1
        if steps > PATIENCE and steps & 1:
            inside = inside & ~more
        proposal = where(
            inside, proposal, square_root(maximum(low, least)) * square_root(minimum(high, most))
        )
        proposal = where(more, maximum(least, minimum(most, proposal)), proposal)
        x = where(active, proposal, x)
        active = active & more & less(low * (1 + 1e-15), high)
    return x


cdef class Quantile(Solver):
    cdef bint is_f

    cdef int map(self, const Block* block) except -1 nogil:
        cdef bint is_f = self.is_f
        cdef Mixture mixture
        cdef Py_ssize_t i
        cdef vd df, nonc, x, degenerate
        cdef vmask finite
        normal_quantiles(block.x, block.out, block.n)
        for i from 0 <= i < block.n by WIDTH:
            read_mixture(&mixture, is_f, block, i)
            # As in numpy, infinite parameters give infinity, or in a ratio NaN.
            df, nonc = 0.5 * parameter(block, 0, i), 0.5 * parameter(block, 1 + is_f, i)
            degenerate = df + nonc
            if is_f:
                degenerate = nonc + 0.0 * df + 0.0 * parameter(block, 1, i)
            finite = less(degenerate, splat(INFINITY))
            x = solve(&mixture, load(block.x + i), load(block.out + i), finite)
            store(block.out + i, where(finite, x, degenerate))
        return 0


cdef Kernel new_quantile(tuple parameters):
    cdef Quantile kernel = Quantile(*parameters, cost=80.0)
    kernel.is_f = len(parameters) == 3
    kernel.tabulate(kernel, NULL, 4_000)
    return kernel


NONCENTRAL_CHI_SQUARE = new_quantile(CHI_SQUARE_PARAMETERS)
NONCENTRAL_F = new_quantile(F_PARAMETERS)


cdef class Function(Kernel):
    """At a positive, finite x: the log-density, or the tail that a further parameter picks."""

    cdef bint is_f, is_tail

    def __init__(self, tuple parameters, *, bint is_tail):
        Kernel.__init__(self, *parameters, *[Parameter("upper", PROBABILITY)] * is_tail, cost=40.0)
        self.is_f, self.is_tail = len(parameters) == 3, is_tail

    cdef int map(self, const Block* block) except -1 nogil:
        cdef Mixture mixture
        cdef Local local
        cdef Py_ssize_t i
        cdef vd x, root
        cdef vmask upper
        for i from 0 <= i < block.n by WIDTH:
            read_mixture(&mixture, self.is_f, block, i)
            x = load(block.x + i)
            upper = less(mixture.first.a + mixture.m, x * mixture.unit)  # the tail that is in logs
            if self.is_tail:
                upper = equal(parameter(block, 2 + self.is_f, i), splat(1))
            local = evaluate(&mixture, x, upper, equal(x, x))
            if self.is_tail:
                root = vexp(0.5 * local.exponent)
                store(block.out + i, minimum(splat(1), local.tail * root * root))
            else:
                store(block.out + i, log_quotient(local.kernel, x) + local.exponent)
        return 0


CHI_SQUARE_TAIL = Function(CHI_SQUARE_PARAMETERS, is_tail=True)
CHI_SQUARE_LOGPDF = Function(CHI_SQUARE_PARAMETERS, is_tail=False)
F_TAIL = Function(F_PARAMETERS, is_tail=True)
F_LOGPDF = Function(F_PARAMETERS, is_tail=False)
