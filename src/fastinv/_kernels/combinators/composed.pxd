# A composed law holds its parameters and its parts, so it takes no parameters from a call. Where
# those are arrays, a block's Place says which elements its lanes belong to. It works in doubles:
# only what `plan` returns gives int64.

from cpython.object cimport PyObject

from ..engines.cell_tree cimport Tolerance
from ..engines.law cimport Law
from ..vector.kernel cimport PADDING, Block, Kernel


cdef enum Ask:
    QUANTILE
    SOLUTION  # the quantile again, by inverting `tail`
    TAIL
    LOG_PDF
    LOG_ATOMS  # the log of the mass of the atoms from x to Frame.extra
    MASS  # P(x < X <= Frame.extra), from the parts' own, so that no other mass cancels in it
    ABOVE  # the least point of the support from x up, or inf
    BELOW  # the greatest from x down, or -inf
    ENDS  # the upper ones go to Frame.extra
    PREPARATION

cdef enum:
    FRAME_ROWS = 13
    PYTHON_COST = 100  # ns a value, where a block calls Python

# One request to a law. Its memory is on the heap, since laws nest deeper than a stack has room for.
cdef struct Frame:
    Block block  # with the law's first values as its parameters
    double* extra
    PyObject** sources  # the Kernel that gives each part's quantiles
    double* rows
    Py_ssize_t stride

cdef struct Value:
    double scalar
    PyObject* array  # of float64, or NULL


cdef class Composed(Law):
    cdef readonly tuple parts, shape
    cdef readonly bint is_direct  # whether its quantile needs no search of a CDF
    cdef readonly bint calls_python
    cdef readonly bint is_stepped  # whether it has fine steps, which count as a density
    cdef bint has_rough_density  # from a numerical derivative
    cdef bint sums_mass  # whether it answers MASS
    cdef readonly int depth
    cdef readonly double leaves  # how many CDFs of families one of its own takes
    cdef tuple sources
    cdef list arrays
    cdef Value* values
    cdef Py_ssize_t count  # of values
    cdef bint has_hull
    cdef double low, high  # the hull: no element's support reaches beyond these
    cdef dict engines  # its table under None, and its steps by the rung of the size
    cdef Kernel solver, drawn  # its own `map`, and that as int64 if it is an integer law

    cdef int combine(self, tuple parts, values) except -1
    cdef int sweep(self, Ask ask) except -1
    cdef int find_hull(self) except -1
    cdef int keep(self, Py_ssize_t which, const Block* block, const double* found) except -1 nogil
    cdef void bind(
        self, Py_ssize_t which, Block* block, int parameter, double* buffer
    ) noexcept nogil
    cdef int ask(
        self, Ask ask, const Block* block, double* extra, PyObject** sources
    ) except -1 nogil
    cdef tuple plan_parts(self, const Block* block, Py_ssize_t size)

    # What a combinator writes.
    cdef int find_quantiles(self, Frame* frame) except -1 nogil
    cdef int find_tail(self, Frame* frame) except -1 nogil
    cdef int find_log_density(self, Frame* frame) except -1 nogil
    cdef int find_log_atoms(self, Frame* frame) except -1 nogil
    cdef int find_mass(self, Frame* frame) except -1 nogil
    cdef int find_nearest(self, Frame* frame, bint upward) except -1 nogil
    cdef int find_ends(self, Frame* frame) except -1 nogil
    cdef int bracket(self, Frame* frame, double* low, double* high, double* guess) except -1 nogil
    cdef int prepare(self, Frame* frame) except -1 nogil
    cdef Tolerance noise(self) except *


cdef int ask_missed(
    Composed law, Ask ask, const Block* block, const double* marks, PyObject** sources
) except -1 nogil


cdef inline double* row(const Frame* frame, int k) noexcept nogil:
    return frame.rows + k * frame.stride


cdef inline Block at(const Block* block, const double* x, double* out) noexcept nogil:
    # The same lanes, with another input and output.
    cdef Block other = block[0]
    other.x, other.out = x, out
    return other


cdef inline int ask_at(
    Composed law, Ask ask, const Block* block, const double* x, double* out
) except -1 nogil:
    cdef Block inner = at(block, x, out)
    return law.ask(ask, &inner, NULL, NULL)


cdef inline int map_at(
    PyObject* kernel, const Block* block, const double* x, double* out
) except -1 nogil:
    cdef Block inner = at(block, x, out)
    return (<Kernel>kernel).map(&inner)


cdef inline void fill_row(double* values, double value, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range((n + PADDING - 1) & -PADDING):
        values[i] = value


cdef extern from "Python.h" nogil:
    PyObject** items_of "PySequence_Fast_ITEMS"(object items)
