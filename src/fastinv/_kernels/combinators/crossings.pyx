"""Where a function passes a level, to the last double: an inverse could round past an atom.

The level parts a piece in two. The *crossing* is the last x of the first part: inf if that is the
whole piece, and -inf if it is empty.
"""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, ceil, floor, nextafter
from libc.stdint cimport int64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from ..engines.inverter cimport (
    GUESS, HIGH, LANE, LOW, RESIDUAL, SLACK, TRIAL, Searches, begin_searches, close_searches,
    open_searches, propose, record, row_of,
)
from ..engines.lanes cimport Subset, gather_lanes, gather_missed, new_subset, scatter
from ..special.ordinals cimport following, previous
from ..vector.kernel cimport BLOCK, PADDING, Block, pad
from ..vector.simd cimport (
    WIDTH, at_most, equal, is_nan, less, load, maximum, round_down, splat, store, vd, vmask, where,
)
from .composed cimport at, fill_row
from .formulas cimport DIRECTION, INVERSE, VALUE, Function


cdef enum:
    TRIES = 4  # neighbours around the inverse, which nearly always hold the crossing


cdef int values_on(
    Function g, int piece, const Block* block, double* x, double* out, bint as_numpy
) except -1 nogil:
    """Move x onto a piece, and write g(x)."""
    cdef Block inner = at(block, x, out)
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        store(x + i, within(g, piece, load(x + i)))
    pad(x, block.n)
    return g.find_as_numpy(&inner) if as_numpy else g.find(VALUE, piece, &inner)


cdef inline vd excess(vd value, vd level, vd direction) noexcept nogil:
    # At least 0 in the second part. Nothing passes an infinite level.
    cdef vmask falls = less(direction, splat(0))
    cdef vd target = where(falls, level, following(level))
    cdef vd gap = where(equal(value, target), splat(0), direction * (value - target))
    return where(equal(level, splat(INFINITY)), -direction, gap)


cdef int settle_crossings(
    Function g, int piece, const Block* block, bint on_integers
) except -1 nogil:
    """Write the crossing of each level in block.x."""
    cdef Subset* few = new_subset()
    try:
        try_neighbours(g, piece, block, on_integers, few)
        if gather_missed(block, block.out, few):
            search(g, piece, &few.block, on_integers)
            scatter(few, block)
    finally:
        free(few)
    return 0


cdef int try_neighbours(
    Function g, int piece, const Block* block, bint on_integers, Subset* room
) except -1 nogil:
    """Write each crossing that lies beside the inverse, and NaN for the others."""
    cdef double* x = room.x
    cdef double* values = room.out
    cdef double* directions = room.arrays[0]
    cdef double* moved = room.arrays[1]
    cdef double* last_first = room.arrays[2]
    cdef Block inner = at(block, block.x, directions)
    cdef vd point, found
    cdef vmask second
    cdef Py_ssize_t i
    cdef int _
    g.find(DIRECTION, piece, &inner)
    inner.out = x
    g.find(INVERSE, piece, &inner)
    for i from 0 <= i < block.n by WIDTH:  # g rounds to the next level from halfway there
        point = load(block.x + i)
        store(moved + i, following(point))
    pad(moved, block.n)
    inner = at(block, moved, values)
    g.find(INVERSE, piece, &inner)
    for i from 0 <= i < block.n by WIDTH:
        point = within(g, piece, load(x + i) + (0.5 * load(values + i) - 0.5 * load(x + i)))
        point = where(is_nan(point), load(x + i), point)
        store(x + i, round_down(point) - 1.0 if on_integers else previous(previous(point)))
        store(block.out + i, splat(NAN))
        store(last_first + i, splat(NAN))
    for _ in range(TRIES - on_integers):
        memcpy(moved, x, ((block.n + PADDING - 1) & -PADDING) * sizeof(double))
        values_on(g, piece, block, moved, values, True)
        for i from 0 <= i < block.n by WIDTH:
            point, found = load(x + i), load(block.out + i)
            second = at_most(
                splat(0), excess(load(values + i), load(block.x + i), load(directions + i))
            )
            found = where(second & is_nan(found), load(last_first + i), found)
            found = where(second & at_most(point, splat(g.lows[piece])), splat(-INFINITY), found)
            found = where(~second & at_most(splat(g.highs[piece]), point), splat(INFINITY), found)
            store(block.out + i, found)
            store(last_first + i, where(second, splat(NAN), point))
            store(
                x + i, maximum(point + 1.0, following(point)) if on_integers else following(point)
            )
    return 0


cdef int search(Function g, int piece, const Block* block, bint on_integers) except -1 nogil:
    """Write the crossings, by a search for the first x of the second part."""
    cdef Searches s
    cdef Subset* few = new_subset()
    cdef Block points = at(block, block.x, NULL)
    cdef double[BLOCK] directions
    cdef double low = g.lows[piece], high = g.highs[piece]
    cdef vd x, crossing
    cdef Py_ssize_t i
    s.memory = NULL
    try:
        open_searches(&s, block.n, block.out)
        s.on_integers = on_integers
        points.out = row_of(&s, GUESS)
        g.find(INVERSE, piece, &points)
        fill_row(row_of(&s, SLACK), 0, s.n)
        fill_row(row_of(&s, LOW), ceil(low) if on_integers else low, s.n)
        fill_row(
            row_of(&s, HIGH), floor(high) + 1 if on_integers else nextafter(high, INFINITY), s.n
        )
        begin_searches(&s)
        points.n = 0
        while s.n:
            if s.n != points.n:
                for i in range(s.n):
                    few.lanes[i] = (<const int64_t*>row_of(&s, LANE))[i]
                gather_lanes(block, few, s.n)
                points = at(&few.block, few.x, directions)
                g.find(DIRECTION, piece, &points)
            propose(&s)
            memcpy(few.out, row_of(&s, TRIAL), s.n * sizeof(double))
            values_on(g, piece, &points, few.out, few.out, True)
            for i from 0 <= i < s.n by WIDTH:
                x = excess(load(few.out + i), load(few.x + i), load(directions + i))
                store(row_of(&s, RESIDUAL) + i, x)
            record(&s)
    finally:
        close_searches(&s)
        free(few)
    for i from 0 <= i < block.n by WIDTH:
        x = load(block.out + i)
        crossing = where(at_most(x, splat(min(high, DBL_MAX))), previous(x), splat(INFINITY))
        store(block.out + i, where(at_most(x, splat(low)), splat(-INFINITY), crossing))
    return 0
