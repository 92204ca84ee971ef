"""What every law offers, and the one planner, which picks the engine for a call."""

from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX
from libc.string cimport memcpy

from ..special.elementary cimport vexp
from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, Block, Kernel, all_scalar
from ..vector.simd cimport WIDTH, is_nan, load, splat, store, vd, where
from .formula cimport apply, apply_to_output, lower_probability, upper_probability
from .plan_cache cimport cached, remember
from .table cimport lazy_table


cdef enum:
    # A formula takes about 1 ns more than a look-up, and fitting a table about 0.3 ms.
    FORMULA_TABLE_SIZE = 300_000


cdef inline vd minus_infinity(vd x, const vd* p) noexcept nogil:
    return splat(-INFINITY)


cdef inline vd exponential(vd x, const vd* p) noexcept nogil:
    return vexp(x)


cdef class Law(Kernel):
    """A law has a density unless it is `integer`. Calls of `plan_from` values reach its ladder.

    A closed form of two or three logs and exps, which a look-up beats in a very large call, gives
    `gentle`: (which parameter, low, high) where its quantile is not too steep for the cells.
    """

    def __init__(
        self, *parameters, integer=False, cost=1.0, has_joint_rule=False, plan_from=INT64_MAX,
        gentle=None,
    ):
        Kernel.__init__(
            self, *parameters, integer=integer, cost=cost, has_joint_rule=has_joint_rule
        )
        self.has_density, self.has_atoms, self.has_gaps = not integer, integer, integer
        self.plan_from = FORMULA_TABLE_SIZE if gentle else plan_from
        self.steep, self.gentle[0], self.gentle[1] = gentle or [0, -INFINITY, INFINITY]

    cdef int tail(self, const Block* block) except -1 nogil:
        """Write the CDF as a signed tail: P(X <= x) up to 1/2, and else minus P(X > x)."""
        with gil:
            raise NotImplementedError

    cdef int log_density(self, const Block* block) except -1 nogil:
        """Write the log of the density, which leaves atoms out."""
        return apply(minus_infinity, block)

    cdef int log_mass(self, const Block* block) except -1 nogil:
        """Write log P(X = x)."""
        return apply(minus_infinity, block)

    cdef int density(self, const Block* block) except -1 nogil:
        self.log_density(block)
        return apply_to_output(exponential, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        """Write the ends of the support, the lower one to block.out. block.x may hold anything."""
        return fill_ends(block, high, -INFINITY, INFINITY)

    cdef Engine ladder(self, const Block* block, Py_ssize_t size, double* key) noexcept:
        """Name the engine, by block.scalar, which of block.array are NULL, and the size.

        `key` holds the scalars. Clear those that the engine does not depend on.
        """
        cdef bint is_gentle = self.gentle[0] <= key[self.steep] <= self.gentle[1]
        return TABLE if all_scalar(block) and is_gentle else DIRECT

    cdef Kernel build(self, Engine engine, const Block* block):
        """Return a new engine of a kind that the ladder names."""
        return lazy_table(self.exact or self, block.scalar, self.finish, False)

    cdef Kernel engine_for(self, Engine engine, const Block* block, const double* key):
        cdef Kernel kept = cached(self, engine, key)
        if kept is None:
            kept = self.build(engine, block)
            remember(self, engine, key, kept)
        return kept

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if size < self.plan_from:
            return self
        cdef double[MAX_PARAMETERS] key
        memcpy(key, block.scalar, sizeof(key))
        cdef Engine engine = self.ladder(block, size, key)
        return self if engine == DIRECT else self.engine_for(engine, block, key).plan(block, size)

    cdef Kernel plan_reals(self, const Block* block, Py_ssize_t size):
        """As `plan`, for quantiles that end up as float64, and so need not fit int64."""
        return self.plan(block, size)


cdef int fill_ends(const Block* block, double* high, double least, double most) noexcept nogil:
    """Serve `ends`, for a support that the parameters do not move."""
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        store(block.out + i, splat(least))
        store(high + i, splat(most))
    return 0


cdef int find_quantity(Law law, Quantity quantity, const Block* block) except -1 nogil:
    """Write what a user asks of a law at each x. NaN gives NaN."""
    cdef double[BLOCK] other
    cdef Block inner = block[0]
    cdef Py_ssize_t i
    cdef vd x, y
    if quantity == LOWER_END:
        return law.ends(block, other)
    if quantity == UPPER_END:
        inner.out = other
        return law.ends(&inner, block.out)
    if quantity == CDF or quantity == SF:
        law.tail(block)
    elif quantity == DENSITY:
        law.density(block)
    elif quantity == LOG_DENSITY:
        law.log_density(block)
    else:
        law.log_mass(block)
    for i from 0 <= i < block.n by WIDTH:
        x, y = load(block.x + i), load(block.out + i)
        if quantity == CDF:
            y = lower_probability(y)
        elif quantity == SF:
            y = upper_probability(y)
        elif quantity == MASS:
            y = vexp(y)
        store(block.out + i, where(is_nan(x), x, y))
    return 0
