"""The table engine: a tree of cells, the cubics of very large calls, and the ways to make one."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from ..vector.kernel cimport MAX_PARAMETERS, Block, Kernel
from ..vector.memory cimport free_aligned
from ..vector.simd cimport WIDTH, load, maximum, minimum, splat, store, vd
from .cell_tree cimport (
    FIT_RTOL, LEAST_SPLIT_MASS, MAX_CHECKS, TAIL_RTOL, UNFIT, CellTree, Finish, Tolerance,
    fit_in_advance,
)
from .cubics cimport bits_of, cubic_reader

from .callbacks import Callback

cdef double LOG_RTOL = 6e-16  # a few roundings of a logarithm, which may be in the hundreds
cdef double SUBNORMAL_ATOL = 2e-323  # four steps between subnormals
cdef double LEAST_KINKED_MASS = 2.0 ** -21  # so each kink leaves about 1e-7 of draws to the solver


cdef class Table(CellTree):
    """A quantile kernel that stands in for a slower, exact one."""

    def __init__(
        self, function, Kernel solver=None, *, rtol=1e-13, atol=0.0, tail_rtol=2.0 ** -50,
        tail_atol=(0.0, 0.0), least_split_mass=2.0 ** -40, least_tail=2.0 ** -55,
        max_cells=20_000,
    ):
        """Tabulate now a Python function that maps an array of signed tails to their quantiles.

        It, or any `solver`, later serves tails below `least_tail` and cells that did not pass.
        Heavier cells come first when `max_cells` runs out. See Tolerance for the rest.
        """
        Kernel.__init__(self)
        self.solver = solver or Callback(function)
        self.tolerance = Tolerance(rtol, atol, tail_rtol, tail_atol)
        self.checks = MAX_CHECKS
        self.least_split_mass = least_split_mass
        self.frozen = True
        fit_in_advance(self, function, least_tail, max_cells)

    def __dealloc__(self):
        cdef size_t state
        for state in self.cubics:
            if state > UNFIT:
                free_aligned(<void*>state)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        return with_cubics(self, self.finish, size) or self

    def cubic_bits(self):
        """Return how many bits of the mantissa pick a cubic, or 0 if it has none."""
        return bits_of(self.cubics)


cdef Kernel with_cubics(Table table, Finish finish, Py_ssize_t size, double loc=0, double scale=1):
    return cubic_reader(table, table.cubics, finish, size, loc, scale)


cdef Table lazy_table(Kernel solver, const double* parameters, Finish finish, bint logarithmic):
    """Return a table of `solver` at these scalar parameters, with cells fitted on first use.

    If `logarithmic`, the solver gives a logarithm, whose absolute error is what counts.
    """
    cdef Table table = Table.__new__(Table)
    table.solver = solver
    memcpy(table.arguments.scalar, parameters, MAX_PARAMETERS * sizeof(double))
    table.finish = finish
    table.cost = 1
    table.tolerance.rtol = LOG_RTOL if logarithmic else FIT_RTOL
    table.tolerance.atol = FIT_RTOL if logarithmic else SUBNORMAL_ATOL
    table.tolerance.tail_rtol = TAIL_RTOL
    table.checks = 2
    table.least_split_mass = LEAST_SPLIT_MASS
    return table


cdef class BoundedTable(Table):
    """Its values never leave the support. It is fitted to `rough`, and `exact` serves the rest."""

    def __init__(self, rough, Kernel exact, low, high, **options):
        Table.__init__(self, rough, exact, **options)
        self.low = low
        self.high = high

    cdef int look_up(self, const double* t, double* out, Py_ssize_t n) except -1 nogil:
        cdef vd low = splat(self.low), high = splat(self.high)
        cdef Py_ssize_t i
        Table.look_up(self, t, out, n)
        if self.low == -INFINITY and self.high == INFINITY:
            return 0
        for i from 0 <= i < n by WIDTH:
            store(out + i, minimum(high, maximum(low, load(out + i))))
        return 0


cdef Table lazy_bounded_table(
    Kernel solver, bint has_density, double low, double high, Tolerance tolerance, bint in_bulk
):
    """Return a table that fills cell by cell, for quantiles with kinks, jumps and flats."""
    cdef BoundedTable table = BoundedTable.__new__(BoundedTable)
    table.solver, table.low, table.high, table.cost = solver, low, high, 1
    table.tolerance, table.checks = tolerance, MAX_CHECKS
    table.least_split_mass = LEAST_KINKED_MASS
    table.tolerance.atol += SUBNORMAL_ATOL
    table.flats_only, table.fits_in_bulk = not has_density, in_bulk
    table.splits_deep = True
    return table
