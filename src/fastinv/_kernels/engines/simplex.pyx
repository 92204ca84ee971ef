"""Turn rows of numbers into proportions, in place."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY

from ..special.elementary cimport vexp
from ..vector.simd cimport WIDTH, lane, load, splat, store, vd


cdef enum:
    SHORT_ROW = 8  # up to this width, a loop of its own for each is twice as quick


cdef inline double row_total(const double* row, Py_ssize_t width) noexcept nogil:
    cdef vd sums = splat(0)
    cdef double total = 0
    cdef Py_ssize_t whole = width & -WIDTH if width > SHORT_ROW else 0, i
    for i from 0 <= i < whole by WIDTH:
        sums = sums + load(row + i)
    for i in range(WIDTH if whole else 0):
        total += lane(sums, i)
    for i in range(whole, width):
        total += row[i]
    return total


cdef double least_row_total(const double* x, Py_ssize_t size, Py_ssize_t width) noexcept nogil:
    cdef double least = INFINITY, total
    cdef Py_ssize_t start
    for start from 0 <= start < size by width:
        total = row_total(x + start, width)
        if 0 < total < least:
            least = total
    return least


cdef inline void normalise(double* x, Py_ssize_t size, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t row, i
    cdef double total
    for row in range(size // width):
        total = row_total(x + row * width, width)
        total = 1 / total if total else 0
        for i in range(width):
            x[row * width + i] *= total


cdef void normalise_rows(double* x, Py_ssize_t size, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t fixed
    for fixed in range(1, SHORT_ROW + 1):  # the compiler unrolls this
        if width == fixed:
            normalise(x, size, fixed)
    if width > SHORT_ROW:
        normalise(x, size, width)


cdef void exponentiate_rows(double* x, Py_ssize_t size, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t whole = size & -WIDTH, start, i
    cdef double largest
    for start from 0 <= start < size by width:
        largest = -DBL_MAX
        for i in range(start, start + width):
            largest = max(x[i], largest)
        for i in range(start, start + width):
            x[i] -= largest
    for i from 0 <= i < whole by WIDTH:
        store(x + i, vexp(load(x + i)))
    for i in range(whole, size):
        x[i] = lane(vexp(splat(x[i])), 0)
