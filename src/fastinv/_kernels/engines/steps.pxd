# The one search structure of all discrete laws. `count` items lie between count + 1 *edges*:
# edge i is the probability of everything before item i, kept as a signed tail.

cimport cython
from libc.stdint cimport int64_t, uint32_t

from ..vector.kernel cimport Kernel
from .guide cimport Guide


# Which item a u that lies on an edge belongs to.
cpdef enum Rule:
    # The first whose CDF is >= u, within STEP_SLACK of the tail. Upper edges first move to where
    # the CDF rounds to, so that ppf(cdf(x)) is x for all but the last 2**-11 of the mass.
    ATOMS
    BINS  # the same with no edge moved, for interpolating between edges
    CHOICE  # the first whose CDF is > u, with the CDF added up and rounded as numpy's `choice` does


@cython.final
cdef class Steps(Kernel):
    cdef readonly Py_ssize_t count
    cdef readonly double total  # of the masses, with `below` and `above`; inf if that overflows
    cdef int64_t offset
    cdef Kernel beyond
    cdef Rule rule
    cdef int64_t* keys  # of the edges
    cdef int64_t slack  # what the rule added to each key but those of 0 and 1
    cdef Guide guides[2]  # none, and the real one that `drawn` values have paid for
    cdef size_t is_guided
    cdef Py_ssize_t drawn
    cdef uint32_t whole_range[2]
    cdef const int64_t* values  # any 8-byte items, or NULL
    cdef list owners  # of the memory that the pointers lead to

    # Write each tail's item: -1 below the table, and `count` above it. No offset is added.
    # n is at most BLOCK, and both buffers are padded as a Block's are. They may be the same.
    cdef void search(self, const double* tails, int64_t* items, Py_ssize_t n) noexcept nogil


# Build from n masses, which are not kept, and the mass left `below` and `above` them. All are
# finite and >= 0, and are divided by their total. Item i gives offset + i. Tails outside the table
# go to `beyond`, with the parameters of the block; it may be None if below and above are 0.
# `draws` is about how many values will be drawn, or -1 for many. It changes only the speed:
# the guide is built once `draws` and the sizes given to `plan` add up to enough.
cdef Steps new_steps(
    const double* masses, Py_ssize_t n, double below=*, double above=*, int64_t offset=*,
    Kernel beyond=*, Py_ssize_t draws=*, Rule rule=*,
)
