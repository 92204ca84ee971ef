"""A table whose values never leave the support."""

from libc.math cimport INFINITY

from ..vector.kernel cimport Kernel
from ..vector.simd cimport WIDTH, load, maximum, minimum, splat, store, vd
from .law cimport Law
from .table cimport MAX_CHECKS, Table, Tolerance

# So each kink leaves about 1e-7 of the draws to the solver.
cdef double LEAST_SPLIT_MASS = 2.0 ** -21


cdef class BoundedTable(Table):
    """Cells are fitted to the function `rough`, and `exact` serves the tails that have none."""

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
    Kernel solver, Law law, double low, double high, Tolerance tolerance, bint in_bulk
):
    """Return a table that fills cell by cell, for quantiles with kinks, jumps and flats."""
    cdef BoundedTable table = BoundedTable.__new__(BoundedTable)
    table.solver, table.low, table.high, table.cost = solver, low, high, 1
    table.tolerance, table.checks, table.least_split_mass = tolerance, MAX_CHECKS, LEAST_SPLIT_MASS
    table.tolerance.atol += 2e-323  # a few subnormals
    table.flats_only, table.fits_in_bulk = not law.has_density, in_bulk
    table.splits_deep = True
    return table
