"""A quantile kernel that hands large calls with scalar parameters to a table."""

from ..vector.kernel cimport Block, Kernel, all_scalar, cached, remember
from .table cimport Finish, Table, lazy_table


cdef class Solver(Kernel):
    cdef void tabulate(self, Kernel exact, Finish finish, Py_ssize_t least_size) noexcept:
        """Serve calls of at least this size, which repay the fitting, from a table of `exact`."""
        self.exact, self.finish, self.least_size = exact, finish, least_size

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if size < self.least_size or not all_scalar(block):
            return self
        cdef const double* p = &block.scalar[0]
        cdef Table table = cached(self, p[0], p[1], p[2])
        if table is None or table.arguments.scalar[3] != p[3]:  # the key has room for three
            table = remember(self, p[0], p[1], p[2], lazy_table(self.exact, p, self.finish, False))
        return table


cdef class Tabled(Solver):
    """A closed form of two or three logs and exps, which a look-up beats in a very large call.

    `gentle` is (which parameter, low, high): where the quantile is not too steep for the cells.
    """

    def __init__(self, *parameters, gentle):
        Kernel.__init__(self, *parameters)
        self.which, self.low, self.high = gentle
        self.tabulate(self, NULL, 300_000)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if self.low <= block.scalar[self.which] <= self.high:
            return Solver.plan(self, block, size)
        return self
