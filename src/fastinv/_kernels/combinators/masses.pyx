"""The probability of an interval, also where it is a small part of either tail."""

from libc.math cimport fabs, log, signbit
from libc.stdlib cimport free
from libc.string cimport memset

from ..engines.lanes cimport Subset, gather_lanes
from ..special.elementary cimport absolute
from ..vector.kernel cimport Block, pad
from ..vector.simd cimport WIDTH, any_of, less, load, maximum, splat, store, vd, vmask, where
from .composed cimport Composed, new_subset
from .probabilities cimport mass_of_tails

# A difference of tails has cancelled when it is below this share of them. A density from a
# numerical derivative beats only one that has lost many more digits.
cdef double NARROW = 2.0 ** -5, VERY_NARROW = 2.0 ** -16
cdef double TAIL_NOISE = 2.0 ** -46  # the relative error of a family's tail p, over 1 - log p
cdef enum:
    NODES = 5  # of Gauss's rule, which is right to rounding on a narrow interval
cdef double[NODES] GAUSS_POINTS, GAUSS_WEIGHTS
GAUSS_POINTS[:] = [
    0.046910077030668004, 0.23076534494715845, 0.5, 0.7692346550528415, 0.953089922969332
]
GAUSS_WEIGHTS[:] = [
    0.11846344252809454, 0.23931433524968324, 64.0 / 225, 0.23931433524968324, 0.11846344252809454
]


cdef int mass_between(
    Composed law, const Block* block, const double* high, const double* low_tails,
    const double* high_tails,
) except -1 nogil:
    """Write P(x < X <= high), given the signed tails there, also where their difference cancels."""
    cdef double share = VERY_NARROW if law.has_rough_density else NARROW
    cdef vd a, b, mass
    cdef vmask ordered, narrow, any_narrow = less(splat(0), splat(0))
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        a, b = load(low_tails + i), load(high_tails + i)
        ordered = less(load(block.x + i), load(high + i))
        mass = where(ordered, mass_of_tails(a, b), splat(0))
        narrow = ordered & less(mass, share * maximum(absolute(a), absolute(b)))
        any_narrow = any_narrow | narrow
        store(block.out + i, where(narrow, -mass, mass) if law.has_density else mass)
    if law.has_density and any_of(any_narrow):
        integrate_narrow(law, block, high, low_tails)
    pad(block.out, block.n)
    return 0


cdef int integrate_narrow(
    Composed law, const Block* block, const double* high, const double* tails
) except -1 nogil:
    """Improve the masses that have their sign bit set. A kink or an atom shows as a mismatch."""
    cdef Subset* few = new_subset()
    cdef Block inputs = block[0]
    cdef Py_ssize_t i, n = 0
    cdef int node
    cdef double rough, tail, width
    cdef bint is_close
    cdef double* edges[3]
    cdef double* total = few.arrays[3]
    cdef int panels = 1, panel
    edges[:] = [&few.arrays[0][0], &few.arrays[1][0], &few.arrays[2][0]]
    memset(inputs.array, 0, sizeof(inputs.array))  # which leaves their room in `few` free
    for i in range(block.n):
        few.lanes[n] = i
        n += signbit(block.out[i]) != 0
    try:
        if n == 0:
            return 0
        gather_lanes(&inputs, few, n)
        for i in range(n):
            edges[0][i], edges[2][i], total[i] = few.x[i], high[few.lanes[i]], 0
            edges[1][i] = 0 if edges[0][i] < 0 < edges[2][i] else edges[2][i]  # a likely kink
            panels = 2 if edges[1][i] != edges[2][i] else panels
        for panel in range(panels):
            for node in range(NODES):
                for i in range(n):
                    width = edges[panel + 1][i] - edges[panel][i]
                    few.x[i] = edges[panel][i] + GAUSS_POINTS[node] * width
                pad(few.x, n)
                law.density(&few.block)
                for i in range(n):
                    width = edges[panel + 1][i] - edges[panel][i]
                    total[i] += GAUSS_WEIGHTS[node] * few.out[i] * width if width else 0
        for i in range(n):
            rough, tail = -block.out[few.lanes[i]], fabs(tails[few.lanes[i]])
            is_close = fabs(total[i] - rough) <= TAIL_NOISE * tail * (1 - log(tail))
            block.out[few.lanes[i]] = total[i] if is_close else rough
    finally:
        free(few)
    return 0
