"""The logarithm of either tail of any law. Where the tail underflows, it comes from the density.

That is integrated outward, in units of the distance over which it falls by a factor of e. The
masses of an integer law are summed if that distance is short, and else joined up and integrated.
A monotone map with atoms, such as rounding, passes the question on to the law that it maps.
"""

cimport cython
from libc.math cimport INFINITY, M_PI_2, NAN, cosh, exp, log, sinh
from libc.stdlib cimport free

from ..engines.formula cimport log_lower_probability, log_upper_probability
from ..engines.lanes cimport Subset, gather_missed
from ..engines.law cimport LOG_DENSITY, LOG_MASS, LOWER_END, UPPER_END, Law, Quantity, find_quantity
from ..special.elementary cimport absolute, vexp, vexpm1, vlog
from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, Block, Kernel, pad
from ..vector.memory cimport allocate
from ..vector.simd cimport (
    WIDTH, any_of, at_most, equal, is_nan, less, load, minimum, round_down, splat, store,
    times_power_of_two, vd, vmask, where,
)
from .composed cimport at, fill_row, items_of
from .crossings cimport settle_crossings, within
from .formulas cimport DIRECTION, INVERSE
from .mapped cimport Mapped
from .probabilities cimport log_add


cdef enum:
    NODES_PER_UNIT = 12  # of the exp-sinh rule, which is then good to about 1e-13
    HALF_NODES = 46
    SHORT = 256  # a longer distance makes the error of joining up masses less than 1e-9
    RUN = 32  # masses between two tests for the end of a sum
    LONGEST_SUM = 1 << 16

cdef double LEAST_LOG_TAIL = -713  # a subnormal tail has lost too many digits below this
cdef double NEGLIGIBLE = -36  # the log of a share of a sum that does not change it


cdef inline vd plus(vd a, vd b) noexcept nogil:
    """Add in logs. A `b` that is not finite adds nothing."""
    return where(less(absolute(b), splat(INFINITY)), log_add(a, b), a)


# The lanes whose tail is wanted, and where it lies.
cdef struct Ray:
    const Block* block
    double sign  # the direction of the tail
    double start[BLOCK]
    double end[BLOCK]
    double unit[BLOCK]
    double top[BLOCK]  # the log-density or log-mass at the start
    double points[BLOCK]
    double heights[BLOCK]  # the same at the points

# On the heap, since a user's density is called from here, and Python needs the stack.
cdef struct Work:
    Subset few
    Ray ray
    double signs[BLOCK]  # 1 for an upper tail of the base, and -1 for a lower one
    double found[BLOCK]
    double constants[MAX_PARAMETERS][BLOCK]


cdef inline vd length(const Ray* ray, Py_ssize_t i) noexcept nogil:
    return ray.sign * (load(ray.end + i) - load(ray.start + i))


cdef int find_at(Law law, Quantity quantity, Ray* ray, double* x, double* out) except -1 nogil:
    cdef Block block = ray.block[0]
    block.x, block.out = x, out
    pad(x, block.n)
    return find_quantity(law, quantity, &block)


cdef int measure(Law law, Ray* ray) except -1 nogil:
    """Fill ray.heights. Between two integers, the log of the mass runs straight."""
    cdef double[BLOCK] counts, following
    cdef vd share, y
    cdef Py_ssize_t i
    if not law.integer:
        return find_at(law, LOG_DENSITY, ray, ray.points, ray.heights)
    for i from 0 <= i < ray.block.n by WIDTH:
        store(counts + i, round_down(load(ray.points + i)))
    find_at(law, LOG_MASS, ray, counts, ray.heights)
    for i from 0 <= i < ray.block.n by WIDTH:
        store(counts + i, load(counts + i) + 1.0)
    find_at(law, LOG_MASS, ray, counts, following)
    for i from 0 <= i < ray.block.n by WIDTH:
        share, y = load(ray.points + i) - round_down(load(ray.points + i)), load(ray.heights + i)
        store(ray.heights + i, where(
            less(splat(0), share), (1.0 - share) * y + share * load(following + i), y
        ))
    return 0


cdef int find_units(Law law, Ray* ray) except -1 nogil:
    """Find the largest power of two, short of the end, over which the log falls by 1 at most."""
    cdef Py_ssize_t i, n = ray.block.n
    cdef vd trial
    cdef vmask holds
    cdef int bit
    for i from 0 <= i < n by WIDTH:
        store(ray.unit + i, splat(5e-324))
    for bit in range(11, -1, -1):
        for i from 0 <= i < n by WIDTH:
            trial = times_power_of_two(load(ray.unit + i), splat(1 << min(bit, 10)))
            trial = where(less(trial, length(ray, i)), trial, splat(0))
            store(ray.points + i, load(ray.start + i) + ray.sign * trial)
        measure(law, ray)
        for i from 0 <= i < n by WIDTH:
            trial = times_power_of_two(load(ray.unit + i), splat(1 << min(bit, 10)))
            holds = less(trial, length(ray, i))
            holds = holds & at_most(load(ray.top + i) - 1.0, load(ray.heights + i))
            store(ray.unit + i, where(holds, trial, load(ray.unit + i)))
    return 0


cdef int integrate(Law law, Ray* ray, double* totals) except -1 nogil:
    """Write the log of the integral, less ray.top. A finite end is approached exponentially."""
    cdef double[BLOCK] log_slopes
    cdef Py_ssize_t i, n = ray.block.n
    cdef double node, log_weight
    cdef vd reach, unit, depth, gone, term
    cdef int j
    for i from 0 <= i < n by WIDTH:
        store(totals + i, splat(-INFINITY))
    for j in range(-HALF_NODES, HALF_NODES + 1):
        node = exp(M_PI_2 * sinh(<double>j / NODES_PER_UNIT))
        log_weight = log(node * cosh(<double>j / NODES_PER_UNIT) * (M_PI_2 / NODES_PER_UNIT))
        for i from 0 <= i < n by WIDTH:
            reach, unit = length(ray, i), load(ray.unit + i)
            depth = node * (unit / reach)
            gone = where(less(depth, splat(1e-17)), node * unit, -reach * vexpm1(-depth))
            store(log_slopes + i, -depth)
            store(ray.points + i, where(
                less(depth, splat(1)), load(ray.start + i) + ray.sign * gone,
                load(ray.end + i) - ray.sign * reach * vexp(-depth),
            ))
        measure(law, ray)
        for i from 0 <= i < n by WIDTH:
            term = (load(ray.heights + i) - load(ray.top + i)) + load(log_slopes + i) + log_weight
            store(totals + i, plus(load(totals + i), term))
    for i from 0 <= i < n by WIDTH:
        store(totals + i, load(totals + i) + vlog(load(ray.unit + i)))
    return 0


cdef int add_masses(Law law, Ray* ray, double* totals) except -1 nogil:
    """Write the log of the sum of the masses from the start on."""
    cdef double[BLOCK] runs, is_open
    cdef Py_ssize_t i, n = ray.block.n
    cdef vd total, first, fall
    cdef vmask is_short, is_gap, goes_on
    cdef bint again = False
    cdef int step = 0
    for i from 0 <= i < n by WIDTH:
        again |= any_of(at_most(splat(SHORT), load(ray.unit + i)))
    if again:
        integrate(law, ray, totals)
    for i from 0 <= i < n by WIDTH:
        store(ray.points + i, load(ray.start + i) + ray.sign)
    measure(law, ray)
    for i from 0 <= i < n by WIDTH:
        # Euler and Maclaurin's first two corrections turn the integral into the sum.
        is_short, first = less(load(ray.unit + i), splat(SHORT)), load(ray.top + i)
        fall = minimum(splat(1), first - load(ray.heights + i))
        total = first + plus(load(totals + i), vlog(0.5 + fall * (1.0 / 12)))
        store(totals + i, where(is_short, splat(-INFINITY), total))
        store(is_open + i, where(is_short, splat(1), splat(0)))
        store(runs + i, splat(-INFINITY))
    again = True
    while again and step < LONGEST_SUM:
        for i from 0 <= i < n by WIDTH:
            store(ray.points + i, load(ray.start + i) + ray.sign * step)
        find_at(law, LOG_MASS, ray, ray.points, ray.heights)
        step += 1
        for i from 0 <= i < n by WIDTH:
            store(runs + i, plus(load(runs + i), load(ray.heights + i)))
        if step % RUN:
            continue
        again = False
        for i from 0 <= i < n by WIDTH:
            total, goes_on = load(totals + i), less(splat(0), load(is_open + i))
            store(totals + i, where(goes_on, plus(total, load(runs + i)), total))
            # A run with no mass is a gap, if there has been some and the end lies further on.
            is_gap = less(splat(-INFINITY), total) & equal(load(runs + i), splat(-INFINITY))
            is_gap = is_gap & at_most(splat(step), length(ray, i))
            goes_on = goes_on & (is_gap | less(total + NEGLIGIBLE, load(runs + i)))
            store(is_open + i, where(goes_on, splat(1), splat(0)))
            store(runs + i, splat(-INFINITY))
            again |= any_of(goes_on)
    return 0


cdef int far_tails(Law law, bint upper, const Block* block, Ray* ray) except -1 nogil:
    cdef Py_ssize_t i
    cdef vd x
    ray.block, ray.sign = block, 1 if upper else -1
    find_quantity(law, UPPER_END if upper else LOWER_END, block)
    for i from 0 <= i < block.n by WIDTH:
        x = load(block.x + i)
        store(ray.start + i, round_down(x) + <double>upper if law.integer else x)
        store(ray.end + i, load(block.out + i))
    find_at(law, LOG_MASS if law.integer else LOG_DENSITY, ray, ray.start, ray.top)
    find_units(law, ray)
    if law.integer:
        return add_masses(law, ray, block.out)
    integrate(law, ray, block.out)
    find_at(law, LOG_MASS, ray, ray.end, ray.heights)  # a clipped law has an atom there
    for i from 0 <= i < block.n by WIDTH:
        x = load(block.out + i) + load(ray.top + i)
        store(block.out + i, plus(plus(splat(-INFINITY), x), load(ray.heights + i)))
    return 0


cdef int pull_back(Mapped law, Work* work) except -1 nogil:
    """Replace each x by the point of the part that maps there, and turn `signs` where g falls."""
    cdef const Block* block = &work.few.block
    cdef double* x = work.few.x
    cdef double* found = work.found
    cdef Block inner = at(block, x, found)
    cdef Py_ssize_t i
    cdef int which
    for which in range(MAX_PARAMETERS):
        law.bind(min(which, law.count), &inner, which, work.constants[which])
    law.g.find(DIRECTION, 0, &inner)
    for i in range(block.n):
        work.signs[i] *= found[i]
    if law.part.has_atoms and not law.g.is_users:
        settle_crossings(law.g, 0, &inner, law.part.integer)
    else:
        law.g.find(INVERSE, 0, &inner)
    for i from 0 <= i < block.n by WIDTH:
        store(x + i, within(law.g, 0, load(found + i)))
    pad(x, block.n)
    return 0


@cython.final
cdef class LogTail(Kernel):
    """log P(X > x) if `upper`, and else log P(X <= x). It takes the parameters of the law."""

    cdef Law law
    cdef bint upper
    cdef list maps  # the monotone ones with atoms, from the outermost in
    cdef Py_ssize_t map_count
    cdef Law base  # what they map

    def __init__(self, Law law, bint upper):
        self.law, self.upper = law, upper
        self.parameters, self.extent, self.cost = law.parameters, law.extent, 3 * law.cost
        self.maps = []
        while isinstance(law, Mapped) and law.has_atoms and (<Mapped>law).g.count == 1:
            self.maps.append(law)
            law = (<Mapped>law).part
        self.base, self.map_count = law, len(self.maps)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef vd x, t, y
        cdef bint underflows = False
        cdef Py_ssize_t i
        self.law.tail(block)
        for i from 0 <= i < block.n by WIDTH:
            x, t = load(block.x + i), load(block.out + i)
            y = log_upper_probability(t) if self.upper else log_lower_probability(t)
            store(block.out + i, where(is_nan(x), x, y))
            underflows |= any_of(less(y, splat(LEAST_LOG_TAIL)))
        if not underflows:
            return 0
        cdef Work* work = <Work*>allocate(sizeof(Work))
        try:
            return self.mend(block, work)
        finally:
            free(work)

    cdef int mend(self, const Block* block, Work* work) except -1 nogil:
        """Replace the tails that have underflowed short of the end of the support."""
        cdef double* marks = work.found
        cdef Block ends = block[0]
        cdef vd x
        cdef vmask inside
        cdef Py_ssize_t i
        ends.out = marks
        find_quantity(self.law, UPPER_END if self.upper else LOWER_END, &ends)
        for i from 0 <= i < block.n by WIDTH:
            x = load(block.x + i)
            inside = less(x, load(marks + i)) if self.upper else less(load(marks + i), x)
            if self.law.has_atoms and not self.upper:
                inside = at_most(load(marks + i), x)
            inside = inside & less(absolute(x), splat(INFINITY))
            inside = inside & less(load(block.out + i), splat(LEAST_LOG_TAIL))
            store(marks + i, where(inside, splat(NAN), splat(0)))
        return self.replace(work, block) if gather_missed(block, marks, &work.few) else 0

    cdef int replace(self, Work* work, const Block* block) except -1 nogil:
        cdef Subset* few = &work.few
        cdef double* signs = work.signs
        cdef Py_ssize_t n = few.block.n, i
        cdef bint is_wanted
        cdef int sign
        fill_row(signs, 1 if self.upper else -1, n)
        for i in range(self.map_count):
            pull_back(<Mapped>items_of(self.maps)[i], work)
        for sign in range(-1, 2, 2):
            is_wanted = False
            for i in range(n):
                is_wanted |= signs[i] == sign
            if is_wanted:
                far_tails(self.base, sign > 0, &few.block, &work.ray)
            for i in range(n):
                if signs[i] == sign and few.out[i] > -INFINITY:  # or else the density is lost too
                    block.out[few.lanes[i]] = few.out[i]
        return 0
