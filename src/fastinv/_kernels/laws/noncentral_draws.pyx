"""Non-central draws for arrays of parameters: two or three quick inversions in place of a slow one.

With df > 1, a chi-square is (Z + sqrt(nonc))**2 plus a central one with df - 1. Otherwise it is a
central one with df + 2 N, for a Poisson count N with mean nonc / 2. F divides by one more.
"""

cimport cython
from libc.math cimport INFINITY, NAN

from ..engines.formula cimport parameter
from ..engines.lanes cimport solve_missed
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport vexp
from ..vector.kernel cimport BLOCK, WORD_PAIRS, Block, Kernel, Place
from ..vector.simd cimport (
    WIDTH, all_of, any_of, at_most, is_nan, less, load, splat, square_root, store, vd, vmask, where,
)
from .count_estimates cimport exactly
from .gamma_beta cimport plan_log_gamma
from .surface cimport BULK_SIZE
from .word_pairs cimport split_words

from . import noncentral, trials

cdef Kernel POISSON = trials.POISSON

# Beyond these, a count or a shape would leave its range, so the law itself is inverted.
cdef double LEAST_DF = 1e-100, MOST_DF = 1e100, MOST_NONC = 1e18


cdef inline vmask is_ordinary(bint is_f, const Block* block, Py_ssize_t i) noexcept nogil:
    cdef vd df = parameter(block, 0, i), dfden = parameter(block, is_f, i)
    cdef vmask ordinary = at_most(parameter(block, 1 + is_f, i), splat(MOST_NONC))
    ordinary = ordinary & at_most(splat(LEAST_DF), df) & at_most(df, splat(MOST_DF))
    return ordinary & at_most(splat(LEAST_DF), dfden) & at_most(dfden, splat(MOST_DF))


cdef inline vmask has_normal_part(const Block* block, Py_ssize_t i) noexcept nogil:
    return less(splat(1), parameter(block, 0, i))


cdef inline Block block_of(
    Py_ssize_t n, const double* tails, const double* array, double scalar, double* out
) noexcept nogil:
    """Return the block for a source of w, or for Poisson counts."""
    cdef Block block
    block.n, block.x, block.out, block.place = n, tails, out, Place(NULL, 0, NULL)
    block.scalar[:] = [scalar, INFINITY, 0, 0]
    block.array[:] = [array, NULL, NULL, NULL]
    return block


@cython.final
@cython.no_gc
cdef class NoncentralDraws(Kernel):
    cdef Kernel law, numerator, denominator
    cdef bint is_f

    def __init__(self, Kernel law):
        Kernel.__init__(self, *law.parameters, cost=10.0)
        self.law, self.input, self.is_f = law, WORD_PAIRS, len(law.parameters) == 3
        self.numerator = self.denominator = plan_log_gamma(True, 0, 0)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if size < BULK_SIZE:
            return self
        cdef NoncentralDraws planned = NoncentralDraws(self.law)
        cdef double df = block.scalar[0]
        planned.numerator = plan_log_gamma(block.array[0] or not df > 1, 0.5 * (df - 1), size)
        if self.is_f:
            df = block.scalar[1]
            planned.denominator = plan_log_gamma(block.array[1] != NULL, 0.5 * df, size)
        return planned

    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] first
        if not self.combine(block, first):
            return 0
        cdef Block inner = block[0]
        inner.x = first
        return solve_missed(self.law, &inner, block.out)

    cdef int combine(self, const Block* block, double* first) except -1 nogil:
        """Draw the ordinary lanes, and return whether others are left. Keep their `first` tails."""
        cdef double[BLOCK] second, third, shapes, squares, w
        cdef bint is_f = self.is_f, has_one_shape = not block.array[0] and block.scalar[0] > 1
        cdef vmask ordinary, normal, missed = is_nan(splat(0))
        cdef vd x, root
        cdef Py_ssize_t i
        cdef Block inner
        split_words(block, first, second, &third[0] if is_f else NULL)
        shift_by_nonc(is_f, block, first, shapes, squares)
        inner = block_of(block.n, second, NULL if has_one_shape else &shapes[0], shapes[0], w)
        self.numerator.map(&inner)
        if is_f:
            for i from 0 <= i < block.n by WIDTH:
                store(second + i, 0.5 * parameter(block, 1, i))
            inner = block_of(
                block.n, third, &second[0] if block.array[1] else NULL, second[0], block.out
            )
            self.denominator.map(&inner)
        for i from 0 <= i < block.n by WIDTH:
            x = 2.0 * load(shapes + i) * vexp(load(w + i)) + load(squares + i)
            if is_f:  # in logs where the numerator could underflow too
                normal = has_normal_part(block, i)
                root = vexp(0.5 * (where(normal, splat(0), load(w + i)) - load(block.out + i)))
                x = where(normal, x, 2.0 * load(shapes + i)) / parameter(block, 0, i) * root * root
            ordinary = is_ordinary(is_f, block, i)
            store(block.out + i, where(ordinary, x, splat(NAN)))
            missed = missed | ~ordinary
        return any_of(missed)


cdef int shift_by_nonc(
    bint is_f, const Block* block, const double* tails, double* shapes, double* squares
) except -1 nogil:
    """Write the shape of the central part, and the square of any normal part."""
    cdef vmask counted, normal, any_normal = is_nan(splat(0)), all_normal = ~any_normal
    cdef vd z, df
    cdef Py_ssize_t i
    cdef Block counts = block_of(block.n, tails, squares, 0, shapes)
    for i from 0 <= i < block.n by WIDTH:
        normal = has_normal_part(block, i)
        any_normal = any_normal | normal
        all_normal = all_normal & normal
    if not all_of(all_normal):
        for i from 0 <= i < block.n by WIDTH:
            counted = is_ordinary(is_f, block, i) & ~has_normal_part(block, i)
            store(squares + i, where(counted, 0.5 * parameter(block, 1 + is_f, i), splat(0)))
        POISSON.map(&counts)
    if any_of(any_normal):
        normal_quantiles(tails, squares, block.n)
    for i from 0 <= i < block.n by WIDTH:
        normal, df = has_normal_part(block, i), parameter(block, 0, i)
        z = load(squares + i) + square_root(parameter(block, 1 + is_f, i))
        store(squares + i, where(normal, z * z, splat(0)))
        if all_of(all_normal):
            store(shapes + i, 0.5 * (df - 1.0))
        else:
            store(shapes + i, where(
                normal, 0.5 * (df - 1.0), 0.5 * df + exactly(load(shapes + i)).high
            ))
    return 0


NONCENTRAL_CHI_SQUARE_OF_ARRAYS = NoncentralDraws(noncentral.NONCENTRAL_CHI_SQUARE)
NONCENTRAL_F_OF_ARRAYS = NoncentralDraws(noncentral.NONCENTRAL_F)
