"""The probability of an interval, also where it is a small part of either tail."""

from libc.math cimport INFINITY, ceil, exp, fabs, floor, log, signbit
from libc.stdlib cimport free
from libc.string cimport memset

from ..engines.lanes cimport Subset, gather_lanes, new_subset
from ..special.elementary cimport absolute
from ..vector.kernel cimport BLOCK, Block, pad
from ..vector.simd cimport WIDTH, any_of, less, load, maximum, splat, store, vd, vmask, where
from .composed cimport MASS, TAIL, Composed, ask_at, at
from .probabilities cimport mass_of_tails

# A difference of tails has cancelled when it is below this share of them. A density from a
# numerical derivative beats only one that has lost many more digits.
cdef double NARROW = 2.0 ** -5, VERY_NARROW = 2.0 ** -16
# Among integers, the masses of such an interval change by too little for their bend to matter.
cdef double NARROW_RUN = 2.0 ** -20
cdef double MOST_RISE = 1.05  # of a density over an interval, for the rule to be right to rounding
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
    cdef bint is_smooth = law.has_density or (law.integer and not law.depth)
    cdef vd a, b, mass
    cdef vmask ordered, narrow, any_narrow = less(splat(0), splat(0))
    cdef Py_ssize_t i
    if not law.has_density:
        share = VERY_NARROW if law.sums_mass else NARROW_RUN
    for i from 0 <= i < block.n by WIDTH:
        a, b = load(low_tails + i), load(high_tails + i)
        ordered = less(load(block.x + i), load(high + i))
        mass = where(ordered, mass_of_tails(a, b), splat(0))
        narrow = ordered & less(mass, share * maximum(absolute(a), absolute(b)))
        any_narrow = any_narrow | narrow
        store(block.out + i, where(narrow, -mass, mass))  # the sign marks what may be improved
    if any_of(any_narrow):
        if is_smooth:
            integrate_narrow(law, block, high, low_tails)
        if law.sums_mass:
            sum_over_parts(law, block, high, low_tails)
        for i from 0 <= i < block.n by WIDTH:
            store(block.out + i, absolute(load(block.out + i)))
    pad(block.out, block.n)
    return 0


cdef int mass_of_part(
    Composed law, const Block* block, const double* high, double* low_tails, double* high_tails
) except -1 nogil:
    """Write P(x < X <= high), for a combinator's MASS. The tails are scratch rows."""
    if law.sums_mass:
        return law.ask(MASS, block, <double*>high, NULL)
    ask_at(law, TAIL, block, block.x, low_tails)
    ask_at(law, TAIL, block, high, high_tails)
    return mass_between(law, block, high, low_tails, high_tails)


cdef inline bint is_close(double mass, double rough, double tail) noexcept nogil:
    # Whether a mass agrees with the difference of tails of this size.
    return fabs(mass - fabs(rough)) <= TAIL_NOISE * fabs(tail) * (1 - log(fabs(tail)))


cdef int sum_over_parts(
    Composed law, const Block* block, const double* high, const double* tails
) except -1 nogil:
    """Improve the marked masses, such as those in a valley between two parts."""
    cdef Subset* few = new_subset()
    cdef Block sums = at(block, block.x, few.out)
    cdef Py_ssize_t i, marked = 0
    try:
        for i in range(block.n):
            marked += signbit(block.out[i]) != 0
        if marked:
            law.ask(MASS, &sums, <double*>high, NULL)
        for i in range(block.n):
            if signbit(block.out[i]) and is_close(sums.out[i], block.out[i], tails[i]):
                block.out[i] = sums.out[i]
    finally:
        free(few)
    return 0


cdef int integrate_narrow(
    Composed law, const Block* block, const double* high, const double* tails
) except -1 nogil:
    """Improve the marked masses. A kink or an atom shows as a mismatch, and keeps its mark."""
    cdef Subset* few = new_subset()
    cdef Block inputs = block[0]
    cdef Py_ssize_t i, n = 0
    cdef int node
    cdef double width
    cdef bint must_be_flat = law.sums_mass or not law.has_density
    cdef double* edges[3]
    cdef double* total = few.arrays[3]
    cdef double[2][BLOCK] extremes  # the least and the greatest density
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
            if not law.has_density:
                edges[0][i], edges[2][i] = floor(edges[0][i]), floor(edges[2][i])
            extremes[0][i], extremes[1][i] = INFINITY, 0
            edges[1][i] = 0 if edges[0][i] < 0 < edges[2][i] else edges[2][i]  # a likely kink
            panels = 2 if edges[1][i] != edges[2][i] else panels
        for panel in range(panels):
            for node in range(NODES):
                for i in range(n):
                    width = edges[panel + 1][i] - edges[panel][i]
                    few.x[i] = edges[panel][i] + GAUSS_POINTS[node] * width
                pad(few.x, n)
                if law.has_density:
                    law.density(&few.block)
                else:
                    spread_masses(law, &few.block)
                for i in range(n):
                    width = edges[panel + 1][i] - edges[panel][i]
                    if width:
                        total[i] += GAUSS_WEIGHTS[node] * few.out[i] * width
                        extremes[0][i] = min(extremes[0][i], few.out[i])
                        extremes[1][i] = max(extremes[1][i], few.out[i])
        for i in range(n):
            if must_be_flat and not extremes[1][i] < MOST_RISE * extremes[0][i]:
                continue
            if is_close(total[i], block.out[few.lanes[i]], tails[few.lanes[i]]):
                block.out[few.lanes[i]] = total[i]
    finally:
        free(few)
    return 0


cdef int spread_masses(Composed law, const Block* block) except -1 nogil:
    """Write a density that spreads the mass of each k over (k - 1, k), the mean at a step."""
    cdef double[2][BLOCK] rows
    cdef Block integers = at(block, rows[0], rows[1])
    cdef Py_ssize_t i
    cdef int side
    for side in range(2):
        for i in range(block.n):
            rows[0][i] = floor(block.x[i]) + 1 if side else ceil(block.x[i])
        pad(rows[0], block.n)
        law.log_mass(&integers)
        for i in range(block.n):
            block.out[i] = exp(rows[1][i]) / 2 + (block.out[i] if side else 0)
    return 0
