"""Multinomial and multivariate hypergeometric draws, by halving the set of categories.

Each round splits the count of every group between its two halves, by one binomial or
hypergeometric inversion. Of the g groups that a round starts with, group j - g gives up group j,
and the uniform for that waits in the output where count j will go. So a draw takes one word for
each category, whatever the counts are. Only the groups whose count is not 0 are visited.
"""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .._categorical.laws cimport doubles, fill_with_uniforms
from .._driver.conversion cimport as_readable, to_ndarray
from .._driver.outputs cimport may_overlap, output_rows
from .._driver.parallel cimport Task, Worker, claim
from .._driver.source cimport Source
from .._kernels.engines.operands cimport Operand, Shape, attach, read, widen_shape
from .._kernels.engines.weights cimport total_mass
from .._kernels.float_mode cimport CallersMode, enter_default_mode, restore_mode
from .._kernels.vector.intrinsics cimport as_double, as_int64, leading_zeros
from .._kernels.vector.kernel cimport BLOCK, PADDING, Block, Kernel, pad
from .._kernels.vector.memory cimport allocate

import numpy as np

from .._driver.errors import require, subscript
from .._driver.rewinding import AllOrNothing
from .._kernels.laws import hypergeometric, trials

cnp.import_array()

cdef enum:
    CELLS_AT_ONCE = 16_384  # of the output, which stay in the cache through all rounds
    ROW_BITS = 8  # number the rows of a batch
    GROUPS_BETWEEN_SIGNALS = 1 << 20
    URN_LIMIT = 1_000_000_000  # of the hypergeometric law, as in numpy

cdef double SUM_TOLERANCE = 1e-12  # numpy's, for probabilities
cdef Kernel BINOMIAL = trials.BINOMIAL, HYPERGEOMETRIC = hypergeometric.HYPERGEOMETRIC
cdef object NUMPY = np.random.Generator, INT64 = np.int64


# A group whose count is not 0.
cdef struct Group:
    int64_t count
    int64_t place  # its number, then ROW_BITS of its row

cdef struct Groups:
    Group* items  # with room for one more
    Py_ssize_t size

# Groups that wait to be split.
cdef struct Splits:
    double u[BLOCK]
    double total[BLOCK]  # the bits of an int64
    double first[BLOCK]  # the weights of the halves
    double second[BLOCK]
    Group* group[BLOCK]


cdef int split(
    Splits* splits, Py_ssize_t n, bint replace, Py_ssize_t distance, Groups* groups
) except -1 nogil:
    """Draw the count of each second half, whose number is `distance` more than the first's."""
    cdef double[BLOCK] drawn
    cdef bint[BLOCK] flipped
    cdef Block block
    cdef Py_ssize_t i
    cdef int64_t count, left, place
    cdef double first, second, u
    for i in range(n):
        first, second = splits.first[i], splits.second[i]
        # The lighter half is drawn, since the share of the heavier one can round to 1. Its
        # uniform is mirrored, so that the counts still move with the weights.
        flipped[i] = replace & (first < second)
        u = splits.u[i]  # in (0, 1); a comparison with 1/2 would compile to a branch
        splits.u[i] = (u - <double><int>(2 * u)) * (1 - 2 * flipped[i])
        if replace:
            splits.first[i] = min(first, second) / (first + second)
        else:
            splits.first[i] = as_double(<int64_t>first)
            splits.second[i] = as_double(<int64_t>second)
    pad(splits.u, n)
    pad(splits.total, n)
    pad(splits.first, n)
    memset(&block, 0, sizeof(block))
    block.n, block.x, block.out, block.array[1] = n, splits.u, drawn, splits.first
    if replace:
        block.array[0] = splits.total
        BINOMIAL.map(&block)
    else:
        pad(splits.second, n)
        block.array[0], block.array[2] = splits.second, splits.total
        HYPERGEOMETRIC.map(&block)
    cdef Group* end = groups.items + groups.size
    for i in range(n):  # with no branch, since each would be a toss-up
        count, left = as_int64(drawn[i]), as_int64(splits.total[i])
        count += flipped[i] * ((left - count) - count)
        left -= count
        place = splits.group[i].place
        end[0] = Group(count, place + (distance << ROW_BITS))
        end += (count != 0) & (left != 0)
        # If the first half is empty, the second takes its item.
        splits.group[i].count = left + count * (left == 0)
        splits.group[i].place = place + (distance << ROW_BITS) * (left == 0)
    groups.size = end - groups.items
    return 0


cdef inline Py_ssize_t groups_before(Py_ssize_t width, int rounds) noexcept nogil:
    """Return the number of groups with so many rounds still to go."""
    return ((width - 1) >> rounds) + 1


cdef void weigh_halves(
    const double* weights, Py_ssize_t width, bint replace, double* first, double* second
) noexcept nogil:
    """Write at each j the weights of the two halves, in the split that makes group j."""
    cdef Py_ssize_t groups, j
    cdef double left
    memcpy(second, weights, width * sizeof(double))
    if replace:  # a last weight that differs only by rounding knows better, above all if it is 0
        left = max(0, 1 - total_mass(second, width - 1))
        if fabs(left - second[width - 1]) > SUM_TOLERANCE:
            second[width - 1] = left
    while width > 1:
        groups = groups_before(width, 1)
        for j in range(groups, width):
            first[j] = second[j - groups]
            second[j - groups] += second[j]
        width = groups


@cython.final
@cython.no_gc
cdef class SplitTask(Task):
    cdef Operand totals, weights
    cdef Py_ssize_t width, rows
    cdef bint replace, has_one_law
    cdef int64_t* cells
    cdef object owners

    cdef int work(self, Worker* worker) except -1 nogil:
        cdef double[BLOCK] buffer
        cdef Py_ssize_t width = self.width, start, rows, row, at
        cdef Py_ssize_t batch = max(1, min(CELLS_AT_ONCE // width, min(self.rows, 1 << ROW_BITS)))
        cdef Py_ssize_t laws = 1 if self.has_one_law else batch, length = laws * width + PADDING
        cdef const double* values
        cdef bint is_stale = True
        cdef double* first = <double*>allocate(3 * length * sizeof(double))
        cdef double* second = first + length
        cdef Groups groups = Groups(NULL, 0)
        try:
            groups.items = <Group*>allocate((batch * width + 1) * sizeof(Group))
            while claim(worker):
                for start from worker.start <= start < worker.stop by batch:
                    rows = min(batch, worker.stop - start)
                    if is_stale:
                        values = read(
                            &self.weights, start * width, min(laws, rows) * width, second + length
                        )
                        for at from 0 <= at < min(laws, rows) * width by width:
                            weigh_halves(values + at, width, self.replace, first + at, second + at)
                        is_stale = not self.has_one_law
                    values, groups.size = read(&self.totals, start, rows, buffer), 0
                    for row in range(rows):
                        groups.items[groups.size] = Group(as_int64(values[row]), row)
                        groups.size += as_int64(values[row]) != 0
                    self.split_all(&groups, <double*>self.cells + start * width, first, second)
                    write_counts(groups, self.cells + start * width, rows, width)
        finally:
            free(first)
            free(groups.items)
        return 0

    cdef int split_all(
        self, Groups* groups, const double* uniforms, const double* first, const double* second
    ) except -1 nogil:
        cdef Splits splits
        cdef Py_ssize_t width = self.width, stride = 0 if self.has_one_law else width
        cdef Py_ssize_t before, after, n = 0, j, row, k
        cdef Group* items = groups.items
        cdef int rounds
        for rounds in range(64 - leading_zeros(width - 1) if width > 1 else 0, 0, -1):
            before, after = groups_before(width, rounds), groups_before(width, rounds - 1)
            for k in range(groups.size):
                if (k + 1) % GROUPS_BETWEEN_SIGNALS == 0:
                    with gil:
                        PyErr_CheckSignals()
                j, row = (items[k].place >> ROW_BITS) + before, row_of(items[k])
                if j == after:  # the odd one out
                    continue
                splits.group[n], splits.total[n] = items + k, as_double(items[k].count)
                splits.u[n] = uniforms[row * width + j]
                splits.first[n] = first[row * stride + j]
                splits.second[n] = second[row * stride + j]
                n += splits.second[n] != 0
                if n == BLOCK:
                    split(&splits, n, self.replace, before, groups)
                    n = 0
            if n:
                split(&splits, n, self.replace, before, groups)
                n = 0
        return 0


cdef inline Py_ssize_t row_of(Group group) noexcept nogil:
    return group.place & ((1 << ROW_BITS) - 1)


cdef void write_counts(
    Groups groups, int64_t* cells, Py_ssize_t rows, Py_ssize_t width
) noexcept nogil:
    cdef Group group
    memset(cells, 0, rows * width * sizeof(int64_t))
    for group in groups.items[:groups.size]:
        cells[row_of(group) * width + (group.place >> ROW_BITS)] = group.count


cdef int fill_counts(
    Source source, cnp.ndarray totals, cnp.ndarray weights, bint replace, cnp.ndarray result
) except -1:
    if cnp.PyArray_SIZE(result) == 0:
        return 0
    cdef SplitTask task = SplitTask.__new__(SplitTask)
    cdef Shape shape
    if may_overlap(result, totals) or may_overlap(result, weights):
        totals, weights = totals.copy(), weights.copy()
    shape.ndim = 0
    widen_shape(&shape, result)
    attach(&task.weights, weights, False, &shape)
    shape.ndim -= 1
    attach(&task.totals, totals, True, &shape)
    task.width, task.replace = shape.dims[shape.ndim], replace
    task.has_one_law = cnp.PyArray_SIZE(weights) == task.width
    task.cells, task.owners = <int64_t*>cnp.PyArray_DATA(result), (totals, weights, result)
    cdef double cost = task.width * (2 + (BINOMIAL if replace else HYPERGEOMETRIC).cost)
    task.rows = cnp.PyArray_SIZE(result) // task.width
    if is_brief(source, result):
        fill_with_uniforms(source, result)
        return task.run(task.rows, cost, 1, 1)
    with AllOrNothing(source):
        fill_with_uniforms(source, result)
        task.run(task.rows, cost, 1, source.threads)
    return 0


cdef inline bint is_brief(Source source, cnp.ndarray result) noexcept:
    # Whether the words can be taken under the GIL alone, with no Ctrl-C heard after that.
    return source.is_own and not source.lock.claims and cnp.PyArray_SIZE(result) <= BLOCK


cdef int check_probabilities(cnp.ndarray pvals, given) except -1:
    cdef const double* p = doubles(pvals)
    cdef Py_ssize_t width = pvals.shape[pvals.ndim - 1], start, i
    cdef bint valid = True
    for i in range(cnp.PyArray_SIZE(pvals)):
        valid &= (p[i] >= 0) & (p[i] <= 1)
    if not valid:
        require((pvals >= 0) & (pvals <= 1), pvals, "pvals", "in [0, 1]")
    for start from 0 <= start < cnp.PyArray_SIZE(pvals) by width:
        if total_mass(p + start, width - 1) > 1 + SUM_TOLERANCE:
            row = subscript(np.unravel_index(start // width, np.shape(pvals)[:pvals.ndim - 1]))
            message = f"sum(pvals{row}[:-1]) > 1.0: it is {total_mass(p + start, width - 1)}"
            if given.itemsize < 8:
                message = f"The pvals array is cast to 64-bit floating point, in which {message}"
            raise ValueError(message)
    return 0


cdef int check_totals(cnp.ndarray n) except -1:
    cdef const int64_t* values = <const int64_t*>cnp.PyArray_DATA(n)
    cdef int64_t signs = 0
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(n)):
        signs |= values[i]
    if signs < 0:
        require(n >= 0, n, "n", ">= 0")
    return 0


cdef inline cnp.ndarray contiguous(array, int type_number):
    return cnp.PyArray_FROM_OTF(array, type_number, cnp.NPY_ARRAY_IN_ARRAY)


cdef cnp.ndarray as_totals(n):
    if type(n) is not int and type(n) is not INT64:
        return contiguous(as_readable(n, True), cnp.NPY_INT64)
    cdef cnp.ndarray totals = cnp.PyArray_EMPTY(0, NULL, cnp.NPY_INT64, False)
    (<int64_t*>cnp.PyArray_DATA(totals))[0] = n
    return totals


def draw_multinomial(Source source, n, pvals, size, out, /):
    cdef CallersMode mode = enter_default_mode()
    try:
        return multinomial(source, n, pvals, size, out)
    finally:
        restore_mode(mode)


cdef multinomial(Source source, n, pvals, size, out):
    given = as_readable(pvals, False)
    cdef cnp.ndarray weights = contiguous(given, cnp.NPY_FLOAT64)
    if weights.ndim == 0 or weights.shape[weights.ndim - 1] == 0:
        raise ValueError(
            "pvals must have at least 1 dimension and the last dimension of pvals must be greater "
            f"than 0, but its shape is {np.shape(weights)}"
        )
    check_probabilities(weights, given)
    cdef cnp.ndarray totals = as_totals(n)
    check_totals(totals)
    result = output_rows(weights, size, cnp.NPY_INT64, out, totals)
    fill_counts(source, totals, weights, True, result)
    return result


cdef int64_t urn_size(cnp.ndarray colors) noexcept:
    """Return the number of items in a plain, valid urn below the limit, or else -1."""
    if colors.ndim != 1 or not cnp.PyArray_EquivTypenums(cnp.PyArray_TYPE(colors), cnp.NPY_INT64):
        return -1
    if not cnp.PyArray_ISCARRAY_RO(colors):
        return -1
    cdef const int64_t* counts = <const int64_t*>cnp.PyArray_DATA(colors)
    cdef int64_t total = 0
    cdef Py_ssize_t i
    for i in range(colors.shape[0]):
        if not 0 <= counts[i] < URN_LIMIT - total:
            return -1
        total += counts[i]
    return total


def draw_from_urn(Source source, colors, nsample, size, method, out, /):
    cdef cnp.ndarray urn = to_ndarray(colors)
    cdef bint is_plain = type(nsample) is int and 0 <= nsample <= urn_size(urn)
    if not (is_plain and method in ("marginals", "count")):
        numpys = NUMPY(source.bit_generator)
        numpys.multivariate_hypergeometric(urn, nsample, 0, method)  # only its checks
        urn = np.array(urn, np.int64)
    cdef cnp.ndarray result = output_rows(urn, size, cnp.NPY_INT64, out)
    if urn_size(urn) >= 0:
        fill_counts(source, as_totals(int(nsample)), urn, False, result)
    else:  # only method="count" takes so many items
        result[...] = numpys.multivariate_hypergeometric(
            urn, nsample, np.shape(result)[:result.ndim - 1], method
        )
    return result
