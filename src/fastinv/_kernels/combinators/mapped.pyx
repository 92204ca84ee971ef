"""The law of g(X), for a g that is monotone on each of a few pieces of the line."""

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, M_LN2, NAN, copysign, exp, fabs, fmax, fmin, isfinite, isnan, log
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from ..engines.cell_tree cimport Tolerance
from ..engines.formula cimport STEP_SLACK, is_upper, mirrored, signed_tail, smaller_tail
from ..engines.lanes cimport Subset, gather_missed, new_subset, scatter
from ..engines.law cimport fill_ends
from ..special.elementary cimport absolute, vlog
from ..special.ordinals cimport following, previous
from ..vector.kernel cimport PADDING, Block, pad
from ..vector.simd cimport (
    WIDTH, all_of, any_of, at_most, equal, is_nan, less, load, maximum, minimum, splat, store, vd,
    vmask, where,
)
from .composed cimport (
    ABOVE, BELOW, LOG_ATOMS, LOG_PDF, PYTHON_COST, QUANTILE, TAIL, Composed, Frame, ask_at, at,
    fill_row, map_at, row,
)
from .crossings cimport settle_crossings, values_on, within
from .formulas cimport DIRECTION, INVERSE, LOG_SLOPE, VALUE, Aspect, Function
from .masses cimport mass_between, mass_of_part
from .probabilities cimport ROUNDING_SLACK, log_add


cdef enum:
    APPROACHES = 6
# Where a density is 0 / 0, its limit is read at distances of 2**-k for these k.
cdef int[APPROACHES] APPROACH = [24, 36, 48, 96, 192, 384]
cdef double LEAST_POWER = 1e-7  # a smaller power of the distance is the rounding of a constant
# How far a formula's value may lie from numpy's, and g(inverse(y)) from y, relatively.
cdef double ROUNDING = 2.0 ** -49, ROUND_TRIP = 2.0 ** -40

# Rows of the frame that `add_up_densities` shares with `add_density`.
cdef enum:
    PREIMAGE = 4
    DENSITY  # the part's, as a log
    LOW_END  # of the part
    HIGH_END

# The tails at which the rounding error of a map is measured.
cdef double[PADDING] PROBES = [0.47, -0.47, 0.21, -0.21, 0.03, -0.03, 1e-4, -1e-4]


cdef class Mapped(Composed):
    """`constants` are the parameters of g. `integer` says that its values are whole."""

    def __init__(self, Composed part, Function g, tuple constants, bint integer):
        self.combine((part,), constants)
        self.part, self.g, self.integer = part, g, integer
        self.has_density &= g.has_slope
        self.has_atoms |= g.has_flats
        self.has_gaps |= g.has_jumps
        self.has_rough_density |= g.noise > 0
        self.calls_python |= g.is_users
        self.is_stepped = self.has_density and (self.is_stepped or g.is_stepped)
        self.sums_mass = not g.is_users  # whose crossings take a search
        self.is_direct &= g.count == 1
        self.leaves *= g.count
        self.cost += PYTHON_COST * (g.is_users or (g.calls_numpy and part.has_atoms))

    cdef int find_quantiles(self, Frame* frame) except -1 nogil:
        if self.g.count > 1:
            return Composed.find_quantiles(self, frame)
        cdef Block* block = &frame.block
        cdef double* tails = row(frame, 0)
        cdef double slack = ROUNDING_SLACK
        if self.part.has_atoms or self.part.depth:
            slack = 2 * STEP_SLACK  # which also undoes the part's own
        cdef vd t, mirror
        cdef Py_ssize_t i
        aspect(self, DIRECTION, 0, block, block.x, tails)
        for i from 0 <= i < frame.stride by WIDTH:
            t = load(block.x + i)
            mirror = mirrored(t)
            if self.part.has_gaps:  # on a step, the least y comes from the greatest x
                mirror = mirror + slack * absolute(t)
                mirror = signed_tail(absolute(mirror), is_upper(mirror))
            store(tails + i, where(less(load(tails + i), splat(0)), mirror, t))
        map_at(frame.sources[0], block, tails, row(frame, 1))
        values_on(self.g, 0, block, row(frame, 1), block.out, self.part.has_atoms)
        limits(self, block, row(frame, 0), row(frame, 1))
        for i from 0 <= i < block.n by WIDTH:
            t = maximum(load(row(frame, 0) + i), load(block.out + i))
            store(block.out + i, minimum(load(row(frame, 1) + i), t) + 0.0)
        return 0

    cdef int bracket(self, Frame* frame, double* low, double* high, double* guess) except -1 nogil:
        if self.part.is_direct:  # g at X's own quantile is at least of the right size
            map_at(frame.sources[0], &frame.block, frame.block.x, row(frame, 0))
            pad(row(frame, 0), frame.block.n)
            aspect(self, VALUE, 0, &frame.block, row(frame, 0), guess)
        return Composed.bracket(self, frame, low, high, guess)

    cdef int find_tail(self, Frame* frame) except -1 nogil:
        cdef Block* block = &frame.block
        cdef double* x = row(frame, 0)
        cdef double* directions = row(frame, 1)
        cdef double* low = row(frame, 2)
        cdef double* high = row(frame, 3)
        cdef vd y, t
        cdef Py_ssize_t i
        if self.g.count > 1:
            add_up_pieces(self, frame)
        else:
            aspect(self, DIRECTION, 0, block, block.x, directions)
            find_crossings(self, 0, frame, block.x, x)
            ask_at(self.part, TAIL, block, x, block.out)
        limits(self, block, low, high)
        for i from 0 <= i < block.n by WIDTH:
            y, t = load(block.x + i), load(block.out + i)
            if self.g.count == 1:
                t = where(less(load(directions + i), splat(0)), mirrored(t), t)
            # An inverse may round past an end.
            t = where(less(y if self.has_atoms else previous(y), load(low + i)), splat(0), t)
            t = where(equal(y, splat(-INFINITY)), splat(0), t)
            store(block.out + i, where(less(y, load(high + i)), t, splat(-0.0)))
        return 0

    cdef int find_log_density(self, Frame* frame) except -1 nogil:
        cdef Subset* few
        add_up_densities(self, &frame.block, frame)
        few = new_subset()
        try:
            if gather_missed(&frame.block, frame.block.out, few):
                take_limits(self, &few.block, frame)
                scatter(few, &frame.block)
        finally:
            free(few)
        return 0

    cdef int add_density(self, int piece, const Block* block, const Frame* frame) except -1 nogil:
        # A method is not inlined, which keeps these vectors off the stack of nested laws.
        cdef double* first = row(frame, 0)
        cdef double* last = row(frame, 1)
        cdef double* slope = row(frame, 2)
        cdef double* back = row(frame, 3)
        cdef double* x = row(frame, PREIMAGE)
        cdef double* density = row(frame, DENSITY)
        cdef vd y, least, most, term
        cdef vmask reached, underflows
        cdef Py_ssize_t i, n = block.n
        memcpy(back, row(frame, LOW_END), frame.stride * sizeof(double))
        values_on(self.g, piece, block, back, first, False)
        memcpy(back, row(frame, HIGH_END), frame.stride * sizeof(double))
        values_on(self.g, piece, block, back, last, False)
        aspect(self, LOG_SLOPE, piece, block, x, slope)
        aspect(self, VALUE, piece, block, x, back)
        for i from 0 <= i < n by WIDTH:
            y = load(block.x + i)
            least = minimum(load(first + i), load(last + i))
            most = maximum(load(first + i), load(last + i))
            least = least - ROUNDING * minimum(absolute(least), splat(DBL_MAX))
            most = most + ROUNDING * minimum(absolute(most), splat(DBL_MAX))
            if self.extent is None:
                least, most = maximum(splat(self.low), least), minimum(splat(self.high), most)
            reached = at_most(least, y) & at_most(y, most) & less(absolute(y), splat(INFINITY))
            reached = reached & less(load(row(frame, LOW_END) + i), splat(stop_of(self, piece)))
            reached = reached & less(splat(start_of(self, piece)), load(row(frame, HIGH_END) + i))
            term = load(density + i) - load(slope + i)
            if self.g.is_users:  # the search may have ended on a jump
                term = maximum(term, splat(-INFINITY))
            else:  # x has underflowed, beside a zero of g
                underflows = equal(load(x + i), splat(0)) & less(splat(0), absolute(y))
                term = where(underflows & equal(load(back + i), splat(0)), splat(NAN), term)
            store(density + i, where(reached, term, splat(-INFINITY)))
        if piece and not self.g.is_users and self.extent is not None:
            # Where an element's g does not turn, as x**1, its pieces share only the point between.
            aspect(self, DIRECTION, piece - 1, block, block.x, first)
            aspect(self, DIRECTION, piece, block, block.x, last)
            for i from 0 <= i < n by WIDTH:
                reached = equal(load(first + i), load(last + i))
                reached = reached & less(splat(-INFINITY), load(block.out + i))
                store(density + i, where(reached, splat(-INFINITY), load(density + i)))
        for i from 0 <= i < n by WIDTH:
            store(block.out + i, log_add(load(block.out + i), load(density + i)))
        return 0

    cdef int find_log_atoms(self, Frame* frame) except -1 nogil:
        cdef Block* block = &frame.block
        cdef double* before = row(frame, 0)
        cdef double* spare = row(frame, 1)
        cdef double* start = row(frame, 2)
        cdef double* stop = row(frame, 3)
        cdef double* flats = row(frame, 4)
        cdef double* term = row(frame, 5)
        cdef Block inner = at(block, block.x, flats)
        cdef bint has_flats = self.g.has_flats and self.part.has_density
        cdef vd a, y
        cdef Py_ssize_t i
        cdef int piece
        if has_flats:
            self.g.find_flats(&inner, frame.extra)
        for i from 0 <= i < frame.stride by WIDTH:
            store(before + i, previous(load(block.x + i)))
            store(block.out + i, splat(-INFINITY))
        for piece in range(self.g.count):  # the atoms come from the x in (start, stop]
            find_preimage(self, piece, frame, before, start, stop)
            for i from 0 <= i < frame.stride by WIDTH:
                store(spare + i, following(load(start + i)))
            inner = at(block, spare, term)
            self.part.ask(LOG_ATOMS, &inner, stop, NULL)
            if has_flats:
                inner = at(block, start, spare)
                ask_at(self.part, TAIL, block, start, row(frame, 6))
                ask_at(self.part, TAIL, block, stop, row(frame, 7))
                mass_between(self.part, &inner, stop, row(frame, 6), row(frame, 7))
            for i from 0 <= i < block.n by WIDTH:
                y = load(term + i)
                if has_flats:
                    a = maximum(vlog(load(spare + i)), y)
                    y = where(less(splat(0), load(flats + i)), a, y)
                y = where(less(load(start + i), load(stop + i)), y, splat(-INFINITY))
                y = where(at_most(load(block.x + i), load(frame.extra + i)), y, splat(-INFINITY))
                store(block.out + i, log_add(load(block.out + i), y))
        return 0

    cdef int find_mass(self, Frame* frame) except -1 nogil:
        cdef Block* block = &frame.block
        cdef Block inner = at(block, row(frame, 0), row(frame, 2))
        cdef vmask ordered
        cdef Py_ssize_t i
        cdef int piece
        fill_row(block.out, 0, block.n)
        for piece in range(self.g.count):
            find_preimage(self, piece, frame, block.x, row(frame, 0), row(frame, 1))
            mass_of_part(self.part, &inner, row(frame, 1), row(frame, 3), row(frame, 4))
            for i from 0 <= i < block.n by WIDTH:
                ordered = less(load(block.x + i), load(frame.extra + i))
                store(
                    block.out + i,
                    load(block.out + i) + where(ordered, load(inner.out + i), splat(0)),
                )
        return 0

    cdef int find_nearest(self, Frame* frame, bint upward) except -1 nogil:
        cdef Block* block = &frame.block
        cdef double* level = row(frame, 0)
        cdef double* x = row(frame, 1)
        cdef double* values = row(frame, 2)
        cdef double* beside = row(frame, 3)
        cdef double sign = 1 if upward else -1
        cdef bint is_smooth = self.has_density and not self.is_stepped
        cdef vd y, value, rounding
        cdef Py_ssize_t i
        cdef int piece
        for i from 0 <= i < frame.stride by WIDTH:
            y = load(block.x + i)
            store(level + i, previous(y) if upward else y)
            store(block.out + i, splat(sign * INFINITY))
        for piece in range(self.g.count):
            find_nearest_points(self, piece, frame, level, sign, x)
            for i from 0 <= i < frame.stride by WIDTH:
                store(values + i, where(is_nan(load(x + i)), splat(0), load(x + i)))
                store(beside + i, load(values + i) * (1 + ROUNDING))
            values_on(self.g, piece, block, values, values, True)
            if is_smooth:
                values_on(self.g, piece, block, beside, beside, False)
            for i from 0 <= i < block.n by WIDTH:
                y, value = load(block.x + i), load(values + i) + 0.0
                if is_smooth:  # y is in the support if g only misses it by rounding
                    rounding = splat(0) if self.g.is_users else absolute(load(beside + i) - value)
                    rounding = minimum(rounding + ROUND_TRIP * absolute(y), splat(DBL_MAX))
                    value = where(at_most(absolute(value - y), rounding + DBL_MIN), y, value)
                value = sign * maximum(sign * value, sign * y)
                value = where(is_nan(load(x + i)), load(block.out + i), value)
                store(block.out + i, sign * minimum(sign * value, sign * load(block.out + i)))
        return 0

    cdef int find_ends(self, Frame* frame) except -1 nogil:
        if self.g.count > 1:
            return Composed.find_ends(self, frame)
        cdef Block* block = &frame.block
        cdef Block inner = at(block, row(frame, 0), row(frame, 0))
        cdef vd a, b
        cdef Py_ssize_t i
        self.part.ends(&inner, row(frame, 1))
        for i from 0 <= i < block.n by WIDTH:
            store(row(frame, 0) + i, past_step(self, load(row(frame, 0) + i), splat(1)))
            store(row(frame, 1) + i, past_step(self, load(row(frame, 1) + i), splat(-1)))
        values_on(self.g, 0, block, row(frame, 0), block.out, True)
        values_on(self.g, 0, block, row(frame, 1), frame.extra, True)
        for i from 0 <= i < block.n by WIDTH:
            a, b = load(block.out + i) + 0.0, load(frame.extra + i) + 0.0
            store(block.out + i, minimum(a, b))
            store(frame.extra + i, maximum(a, b))
        return 0

    cdef Tolerance noise(self) except *:
        # The rounding of X, carried through g, where it is least: as 1e-16 is in 1 - X.
        cdef Tolerance total = Composed.noise(self)
        cdef double[PADDING] x, y, slopes
        cdef double carried, least = INFINITY
        cdef Block block
        cdef int k
        memset(&block, 0, sizeof(block))
        block.n, block.scalar[0] = PADDING, self.values[0].scalar
        block.scalar[1] = self.values[min(1, self.count)].scalar
        memset(x, 0, sizeof(x))
        aspect(self, DIRECTION, 0, &block, x, y)
        if self.shape or self.g.count > 1:
            total.tail_atol[0] = total.tail_atol[1] = max(total.tail_atol[0], total.tail_atol[1])
        elif y[0] < 0:
            total.tail_atol[0], total.tail_atol[1] = total.tail_atol[1], total.tail_atol[0]
        if self.shape or not self.has_density:
            return total
        ask_at(self.part, QUANTILE, &block, PROBES, x)
        aspect(self, VALUE, 0, &block, x, y)
        aspect(self, LOG_SLOPE, 0, &block, x, slopes)
        for k in range(PADDING):
            carried = exp(slopes[k]) * total.atol
            if self.g.count == 1:  # a search of the CDF does not round X
                carried += exp(slopes[k]) * ROUNDING / 2 * fabs(x[k])
                carried = fmax(carried, ROUNDING / 2 * fabs(y[k]))
            least = fmin(least, carried)
        total.atol = self.g.noise + (least if least < INFINITY else 0)
        if self.g.noise:
            total.rtol = max(total.rtol, 32 * ROUNDING)  # later steps may magnify that noise
        return total


cdef inline int aspect(
    Mapped law, Aspect wanted, int piece, const Block* block, const double* x, double* out
) except -1 nogil:
    cdef Block inner = at(block, x, out)
    return law.g.find(wanted, piece, &inner)


cdef int limits(Mapped law, const Block* block, double* low, double* high) except -1 nogil:
    """Write what no value may pass. With arrays, only a whole step is worth each element's ends."""
    cdef Block ends = at(block, low, low)
    if law.extent is None:
        return fill_ends(&ends, high, law.low, law.high)
    if law.g.has_slope or not law.part.has_density:
        return fill_ends(&ends, high, -INFINITY, INFINITY)
    return law.ends(&ends, high)


cdef inline double start_of(Mapped law, int piece) noexcept nogil:
    # A piece accounts for the x in (start, stop].
    return law.g.highs[piece - 1] if piece else -INFINITY


cdef inline double stop_of(Mapped law, int piece) noexcept nogil:
    return law.g.highs[piece] if piece < law.g.count - 1 else INFINITY


cdef inline vd past_step(Mapped law, vd x, vd direction) noexcept nogil:
    # Under a density, the very point at which a formula steps has no mass, so move off it.
    if law.g.has_slope or law.g.is_users or law.part.has_atoms:
        return x
    return x + direction * minimum(ROUNDING * absolute(x) + DBL_MIN, splat(DBL_MAX))


cdef int find_nearest_points(
    Mapped law, int piece, const Frame* frame, const double* level, double sign, double* x
) except -1 nogil:
    """Write the point of a piece with mass at which g first passes a level, upward if `sign` is
    1 and else downward, or NaN if there is none. It takes rows 4 to 6."""
    cdef const Block* block = &frame.block
    cdef double* ways = row(frame, 4)  # 1 where x must go up
    cdef double* above = row(frame, 5)
    cdef double* under = row(frame, 6)
    cdef vd start = splat(start_of(law, piece)), stop = splat(stop_of(law, piece)), way, point
    cdef vmask up, used
    cdef bint any_up = False, any_down = False
    cdef Py_ssize_t i
    # A support that starts at a pole, which has no mass, does not reach into the piece before it.
    cdef bint stops_at_pole = law.g.has_jumps and not (law.g.is_users or piece)
    cdef vd last = previous(stop) if stops_at_pole else stop
    aspect(law, DIRECTION, piece, block, block.x, ways)
    find_crossings(law, piece, frame, level, x)
    for i from 0 <= i < frame.stride by WIDTH:
        way = sign * load(ways + i)
        up = less(splat(0), way)
        # The whole piece lies beyond an infinite level, also where g reaches that.
        used = equal(load(block.x + i), splat(-sign * INFINITY))
        point = where(used, where(up, start, stop), past_step(law, load(x + i), way))
        point = minimum(point, last)
        store(x + i, where(up & less(splat(-INFINITY), point), following(point), point))
        store(ways + i, way)
        any_up, any_down = any_up or any_of(up), any_down or not all_of(up)
    if any_up:
        ask_at(law.part, ABOVE, block, x, above)
    if any_down:
        ask_at(law.part, BELOW, block, x, under)
    for i from 0 <= i < frame.stride by WIDTH:
        way = load(ways + i)
        point = where(less(splat(0), way), load(above + i), load(under + i))
        used = less(way * point, splat(INFINITY)) & at_most(point, last)
        point = where(equal(point, last), stop, point)
        if piece:
            used = used & less(start, point)
            if law.part.has_density and not law.g.is_users:  # the support goes on to the start
                point = where(equal(point, following(start)), start, point)
        store(x + i, where(used, past_step(law, point, way), splat(NAN)))
    return 0


cdef int find_crossings(
    Mapped law, int piece, const Frame* frame, const double* y, double* x
) except -1 nogil:
    """Write the x that parts a piece into g <= y and g > y, itself in whichever part is first."""
    cdef vd start = splat(start_of(law, piece)), stop = splat(stop_of(law, piece)), point
    cdef Py_ssize_t i
    cdef Block levels = at(&frame.block, y, x)
    if law.part.has_atoms and not law.g.is_users:  # a user's function is searched anyway
        settle_crossings(law.g, piece, &levels, law.part.integer)
    else:
        law.g.find(INVERSE, piece, &levels)
    for i from 0 <= i < frame.block.n by WIDTH:
        point = load(x + i)
        store(x + i, minimum(maximum(point, start), stop))
    pad(x, frame.block.n)
    return 0


cdef int find_preimage(
    Mapped law, int piece, const Frame* frame, const double* y, double* start, double* stop
) except -1 nogil:
    """Write the (start, stop] of a piece that g maps into (y, Frame.extra]."""
    cdef vd a, b
    cdef Py_ssize_t i
    find_crossings(law, piece, frame, y, start)
    find_crossings(law, piece, frame, frame.extra, stop)
    for i from 0 <= i < frame.stride by WIDTH:
        a, b = load(start + i), load(stop + i)
        store(start + i, minimum(a, b))
        store(stop + i, maximum(a, b))
    return 0


cdef int add_up_pieces(Mapped law, Frame* frame) except -1 nogil:
    """Write the tail. Cuts part the line into intervals that lie by turns below and above y."""
    cdef Block* block = &frame.block
    cdef double* directions = row(frame, 0)
    cdef double* is_above = row(frame, 1)  # 1 or -1, for the interval that begins at the last cut
    cdef double* cut = row(frame, 2)
    cdef bint turns
    cdef Py_ssize_t i, n = block.n
    cdef int piece
    fill_row(row(frame, LAST_CUT), -INFINITY, n)
    for i in range(LAST_TAIL, UPPER_SUM + 1):
        fill_row(row(frame, i), 0, n)
    for piece in range(law.g.count):
        aspect(law, DIRECTION, piece, block, block.x, directions)
        turns = not (piece and law.g.is_users)  # a density may have a kink where g turns
        for i in range(n if piece else 0):
            turns &= directions[i] != is_above[i]
        if not turns:  # or g has jumped back; then the end of the last piece is a cut too
            fill_row(cut, start_of(law, piece), n)
            add_interval(law, frame, cut, is_above)
        for i from 0 <= i < frame.stride by WIDTH:
            store(is_above + i, -load(directions + i))
        find_crossings(law, piece, frame, block.x, cut)
        add_interval(law, frame, cut, is_above)
        memcpy(is_above, directions, frame.stride * sizeof(double))
    add_interval(law, frame, NULL, is_above)
    for i from 0 <= i < n by WIDTH:
        store(block.out + i, smaller_tail(
            load(row(frame, LOWER_SUM) + i), load(row(frame, UPPER_SUM) + i)
        ))
    return 0


# Rows of the frame that `add_up_pieces` shares with `add_interval`.
cdef enum:
    LAST_CUT = 3
    LAST_TAIL
    LOWER_SUM
    UPPER_SUM
    NEW_TAIL
    NEW_MASS
    LINE_END


cdef int add_interval(
    Mapped law, Frame* frame, const double* cut, const double* is_above
) except -1 nogil:
    """Add the mass from the last cut to this one, or to the end of the line if it is NULL."""
    cdef Block masses = at(&frame.block, row(frame, LAST_CUT), row(frame, NEW_MASS))
    cdef double* tails = row(frame, NEW_TAIL)
    cdef double* lower = row(frame, LOWER_SUM)
    cdef double* upper = row(frame, UPPER_SUM)
    cdef vd mass
    cdef vmask above
    cdef Py_ssize_t i
    if cut:
        ask_at(law.part, TAIL, &frame.block, cut, tails)
    else:
        cut = row(frame, LINE_END)
        fill_row(row(frame, LINE_END), INFINITY, masses.n)
        fill_row(tails, -0.0, masses.n)
    mass_between(law.part, &masses, cut, row(frame, LAST_TAIL), tails)
    for i from 0 <= i < frame.stride by WIDTH:
        mass, above = load(masses.out + i), less(splat(0), load(is_above + i))
        store(lower + i, load(lower + i) + where(above, splat(0), mass))
        store(upper + i, load(upper + i) + where(above, mass, splat(0)))
        store(row(frame, LAST_CUT) + i, load(cut + i))
        store(row(frame, LAST_TAIL) + i, load(tails + i))
    return 0


cdef int add_up_densities(Mapped law, const Block* block, const Frame* frame) except -1 nogil:
    """Write the log-density, or NaN where only a limit can tell it. It takes rows 0 to 7."""
    cdef double* x = row(frame, PREIMAGE)
    cdef double* low = row(frame, LOW_END)
    cdef double* high = row(frame, HIGH_END)
    cdef Py_ssize_t i, n = block.n
    cdef int piece
    cdef vd point
    fill_row(block.out, -INFINITY, n)
    cdef Block inner = at(block, low, low)
    law.part.ends(&inner, high)
    for piece in range(law.g.count):
        aspect(law, INVERSE, piece, block, block.x, x)
        for i from 0 <= i < n by WIDTH:
            point = load(x + i)
            if law.g.has_slope and not law.g.has_flats:  # an inverse may round past an end
                point = minimum(load(high + i), maximum(load(low + i), point))
            store(x + i, within(law.g, piece, following(point) if law.g.is_users else point))
        pad(x, n)
        inner.x, inner.out = x, row(frame, DENSITY)
        law.part.ask(LOG_PDF, &inner, NULL, NULL)
        law.add_density(piece, block, frame)
    return 0


cdef int take_limits(Mapped law, const Block* block, const Frame* frame) except -1 nogil:
    """Where x is 0 or infinite, continue the density as a power of the distance from there."""
    cdef double* level = row(frame, 8)
    cdef double* depth = row(frame, 9)
    cdef double* power = row(frame, 10)
    cdef double* bend = row(frame, 11)
    cdef Block closer = at(block, row(frame, 12), block.out)
    cdef double y, end, slope
    cdef Py_ssize_t i, n = block.n
    cdef int k
    for k in range(8, 12):
        fill_row(row(frame, k), NAN, n)
    for k in APPROACH:
        for i in range(n):
            y = block.x[i]
            end = end_near(y)
            row(frame, 12)[i] = end + copysign(2.0 ** -k, y if y != end else law.high - y or -1)
        pad(row(frame, 12), n)
        add_up_densities(law, &closer, frame)
        for i in range(n):
            if isfinite(closer.out[i]) and closer.x[i] != end_near(block.x[i]):
                slope = (level[i] - closer.out[i]) / ((k - depth[i]) * M_LN2)
                bend[i], power[i], level[i], depth[i] = slope - power[i], slope, closer.out[i], k
    for i in range(n):
        y = level[i]
        if not fabs(power[i]) < LEAST_POWER:
            y += power[i] * (log(fabs(block.x[i] - end_near(block.x[i]))) + depth[i] * M_LN2)
        # A power that keeps growing, as a lognormal's does, ends at zero.
        block.out[i] = -INFINITY if bend[i] > LEAST_POWER or isnan(y) else y
    return 0


cdef inline double end_near(double y) noexcept nogil:
    return 0 if fabs(y) < 2.0 ** -APPROACH[0] else y
