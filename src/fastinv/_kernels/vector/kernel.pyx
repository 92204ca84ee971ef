"""What every kernel is: described parameters, and a map from one block of inputs to outputs."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, nextafter


cdef class Domain:
    """The closed interval of values that a parameter takes. `description` follows "must be"."""

    def __init__(self, description, low, high, *, takes_nan=False, takes_negative_zero=True):
        self.description = description
        self.low = low
        self.high = high
        self.takes_nan = takes_nan
        self.takes_negative_zero = takes_negative_zero
        self.takes_all = takes_nan and takes_negative_zero and -low == high == INFINITY


FINITE = Domain("finite", -DBL_MAX, DBL_MAX)
FINITE_POSITIVE = Domain("finite and > 0", nextafter(0, 1), DBL_MAX)
FINITE_NON_NEGATIVE = Domain("finite and >= 0", 0, DBL_MAX)
PROBABILITY = Domain("in [0, 1]", 0, 1)

# numpy's usual constraints let NaN and infinity through, and count -0.0 as negative.
ANYTHING = Domain("a number", -INFINITY, INFINITY, takes_nan=True)
POSITIVE = Domain("> 0", nextafter(0, 1), INFINITY, takes_nan=True)
NON_NEGATIVE = Domain(">= 0", 0, INFINITY, takes_nan=True, takes_negative_zero=False)


cdef class Parameter:
    """Distribution classes check the `strict` domain; methods that numpy has, the `lenient`."""

    def __init__(self, name, strict, lenient=None, *, integer=False):
        self.name = name
        self.strict = strict
        self.lenient = lenient or strict
        self.integer = integer


def location(name):
    return Parameter(name, FINITE, ANYTHING)


def spread(name):
    return Parameter(name, FINITE_NON_NEGATIVE, NON_NEGATIVE)


cdef class Kernel:
    """An element-wise function of one input and up to four parameters; usually a quantile.

    `cost` is a rough time in ns per value. It only sizes the pieces that threads take.
    A kernel that `has_joint_rule` for its parameters defines `first_conflict` and `conflict`.
    """

    def __init__(self, *parameters, integer=False, cost=1.0, has_joint_rule=False):
        self.parameters = parameters
        self.integer = integer
        self.cost = cost
        self.has_joint_rule = has_joint_rule

    cdef int map(self, const Block* block) except -1 nogil:
        """Fill block.out. Several threads may be in here at once."""
        with gil:
            raise NotImplementedError

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        """Return the kernel that serves a call of `size` values, such as a table.

        Only block.scalar, and which of block.array are NULL, may be read. The results must not
        depend on what is cached.
        """
        return self

    cdef Py_ssize_t first_conflict(self, const Block* block, bint strict) noexcept nogil:
        """Return the first index at which the parameters do not fit together, or -1."""
        return -1

    cdef tuple conflict(self, const Block* block, Py_ssize_t i, bint strict):
        """Return the exception type and the rule broken at i. The caller adds the values."""
        raise NotImplementedError
