"""The non-central chi-square and F laws, by a bracketed iteration in log x."""

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, M_LN2, NAN, sqrt
from libc.stdint cimport int64_t

from ..engines.cell_tree cimport Finish
from ..engines.curve cimport MAX_DENSITY, Expand, new_curve
from ..engines.formula cimport LARGEST_DIRECT_TAIL, is_upper, parameter, signed_tail
from ..engines.law cimport CURVE, DIRECT, LOG_TABLE, NARROW_CURVE, TABLE, Engine, Law, fill_ends
from ..engines.normal cimport normal_quantiles
from ..engines.table cimport lazy_table
from ..special.elementary cimport absolute, vexp, vlog
from ..special.gamma_series cimport NEAR_ENOUGH, GammaPoint, sum_noncentral
from ..special.householder cimport householder_step
from ..special.incomplete cimport Point
from ..special.poisson_mixture cimport (
    Local, Mixture, is_flat_far_out, local_at, mixture_of, point_of, replace_local,
)
from ..vector.kernel cimport Block, Kernel, all_scalar
from ..vector.simd cimport (
    WIDTH, any_of, at_most, equal, less, load, maximum, minimum, splat, square_root, store, vd,
    vmask, where,
)
from .series_cells cimport Anchor, expand_cells

from ..vector.kernel import FINITE_POSITIVE, POSITIVE, Parameter, spread

CHI_SQUARE_PARAMETERS = Parameter("df", FINITE_POSITIVE, POSITIVE), spread("nonc")
F_PARAMETERS = (
    Parameter("dfnum", FINITE_POSITIVE, POSITIVE), Parameter("dfden", FINITE_POSITIVE, POSITIVE),
    spread("nonc"),
)

cdef enum:
    PATIENCE = 12  # after this many steps, every other one halves the bracket
    MAX_STEPS = 150
    FEW_DRAWS = 4  # whose cells fill a vector of AVX2
    NARROW_DENSITY = 4  # with more, the distance to the anchor would set the length of a series
    TABLE_SIZE = 65_536  # from here on a new table soon pays for itself

cdef double STIFFNESS_PER_CELL = 12  # beyond this, a series grows the rounding of its anchor


cdef void read_mixture(
    Mixture* mixture, bint is_f, const Block* block, Py_ssize_t i
) noexcept nogil:
    if i == 0 or not all_scalar(block):
        mixture[0] = mixture_of(
            is_f, parameter(block, 0, i), parameter(block, 1, i), parameter(block, 1 + is_f, i)
        )


cdef Local evaluate(const Mixture* mixture, vd x, vmask upper, vmask wanted) noexcept nogil:
    return local_at(mixture, x, upper, wanted)  # one copy of this long function


cdef inline vd first_guess(const Mixture* mixture, vd z, vd* variance) noexcept nogil:
    # The cube roots of numerator and denominator are nearly normal (Paulson, 1942).
    cdef vd mean = mixture.first.a + mixture.m
    cdef vd top = minimum(splat(0.5), (1.0 + mixture.m / mean) / (9.0 * mean))
    cdef vd bottom = minimum(splat(0.5), splat(1) / (9.0 * mixture.first.b))
    # That leaves the numerator too skewed, which one Cornish-Fisher term takes back.
    cdef vd share = mixture.m / (mean + mixture.m), weight = top / (top + bottom)
    cdef vd skew = share * share * weight * square_root(top * weight)
    z = z - skew * (minimum(z * z, splat(9)) - 1.0)
    cdef vd lead = maximum(splat(0.1), (1.0 - bottom) * (1.0 - bottom) - z * z * bottom)
    cdef vd width = square_root(lead * top + (1.0 - top) * (1.0 - top) * bottom)
    cdef vd root = maximum(splat(0.1), ((1.0 - top) * (1.0 - bottom) + z * width) / lead)
    variance[0] = top + bottom
    return root * root * root * (mean / mixture.unit)


cdef inline vd log_quotient(vd top, vd bottom) noexcept nogil:
    cdef vd quotient = top / bottom, result = vlog(quotient)
    cdef vmask lost = less(quotient, splat(DBL_MIN)) | less(splat(DBL_MAX), quotient)
    return where(lost, vlog(top) - vlog(bottom), result) if any_of(lost) else result


cdef vd solve(
    const Mixture* mixture, vd t, vd z, vmask active, vd* speed, Local* near
) noexcept nogil:
    """Return the quantile, and set any `speed` to d log x / du there.

    Given `near`, stop at a point near it instead, and describe the law there.
    """
    cdef vd least = splat(DBL_MIN), most = splat(DBL_MAX), low = splat(0), high = splat(INFINITY)
    cdef vd variance, excess, slope, step, fall, proposal, x = first_guess(mixture, z, &variance)
    cdef vmask upper = is_upper(t), more, beyond, inside
    cdef Local local
    cdef int steps = 0
    if not mixture.is_f:
        proposal = square_root(mixture.first.a + mixture.m) + 30.0
        most = minimum(most, 2.0 * proposal * proposal / mixture.unit)
    active = active & less(splat(1e-21), variance)  # or else the guess is exact
    x = where(active, minimum(x, most), x)
    while any_of(active) and steps < MAX_STEPS:
        local = evaluate(mixture, x, upper, active)
        excess = log_quotient(local.tail, absolute(t)) + local.exponent
        more = is_flat_far_out(mixture) & less(absolute(excess), splat(1))
        if any_of(more):
            fall = vexp(0.5 * local.exponent)
            excess = where(more, vlog(local.tail * fall / absolute(t) * fall), excess)
        if near:
            more = active & less(absolute(excess), splat(NEAR_ENOUGH))
            replace_local(near, more, &local)
            active = active & ~more
            if not any_of(active):
                break
        slope = where(upper, -local.kernel, local.kernel) / local.tail
        beyond = less(splat(0), excess) ^ upper
        low, high = where(beyond, low, x), where(beyond, x, high)
        step = householder_step(excess, slope, local.score, local.bend, &more)
        proposal = x * vexp(step)
        if speed:  # two terms carry the density across the last step, if that is shorter still
            fall = step * (local.score + 0.5 * step * local.bend)
            speed[0] = where(active, vexp(-local.exponent - fall) / local.kernel, speed[0])
            more = more | less(splat(1e-9), step * step * (1.0 + absolute(local.bend)))
        inside = at_most(low, proposal) & at_most(proposal, high)
        # Past the ends of the doubles the tails are powers, so the step from there is final.
        more = (more | ~inside) & less(least, high) & less(low, most)
        steps += 1
        if steps > PATIENCE and steps & 1:
            inside = inside & ~more
        proposal = where(
            inside, proposal, square_root(maximum(low, least)) * square_root(minimum(high, most))
        )
        proposal = where(more, maximum(least, minimum(most, proposal)), proposal)
        x = where(active, proposal, x)
        active = active & more & less(low * (1 + 1e-15), high)
    return x


cdef inline vd degenerate(bint is_f, const Block* block, Py_ssize_t i) noexcept nogil:
    # Finite if all parameters are. Otherwise numpy's result: infinity, or in a ratio NaN.
    cdef vd df = 0.5 * parameter(block, 0, i), nonc = 0.5 * parameter(block, 1 + is_f, i)
    return nonc + 0.0 * df + 0.0 * parameter(block, 1, i) if is_f else df + nonc


cdef inline vd typical(bint is_f, const Block* block, Py_ssize_t i) noexcept nogil:
    cdef vd df = parameter(block, 0, i), mean = df + parameter(block, 1 + is_f, i)
    return minimum(splat(DBL_MAX), mean / df if is_f else mean)


cdef int solve_block(bint is_f, const Block* block, double* slopes, bint in_logs) except -1 nogil:
    """Fill block.out with x, or with w = log(x / typical), and any `slopes` with dw/du."""
    cdef Mixture mixture
    cdef Py_ssize_t i
    cdef vd x, special, slope
    cdef vmask finite
    normal_quantiles(block.x, block.out, block.n)
    for i from 0 <= i < block.n by WIDTH:
        read_mixture(&mixture, is_f, block, i)
        special = degenerate(is_f, block, i)
        finite = less(special, splat(INFINITY))
        x, slope = load(block.x + i), splat(NAN)
        x = solve(&mixture, x, load(block.out + i), finite, &slope if slopes else NULL, NULL)
        x = where(finite, x, special)
        store(block.out + i, log_quotient(x, typical(is_f, block, i)) if in_logs else x)
        if slopes:
            store(slopes + i, slope)
    return 0


cdef int solve_chi_square(const Block* block, double* slopes) except -1 nogil:
    return solve_block(False, block, slopes, True)


cdef int solve_f(const Block* block, double* slopes) except -1 nogil:
    return solve_block(True, block, slopes, True)


cdef inline int finish(bint is_f, const Block* block) noexcept nogil:
    cdef vd root, scale = typical(is_f, block, 0)
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        root = vexp(0.5 * load(block.out + i))  # exp(w) alone may be out of range
        store(block.out + i, scale * root * root)
    return 0


cdef int finish_chi_square(const Block* block) noexcept nogil:
    return finish(False, block)


cdef int finish_f(const Block* block) noexcept nogil:
    return finish(True, block)


cdef int64_t expand_near(
    const Mixture* mixture, vd x, const Local* local, vd typical, vd centre, double radius,
    double** rows, Py_ssize_t count
) except -1 nogil:
    cdef Point point = point_of(mixture, &mixture.first, x)
    cdef vd direct = local.tail * vexp(local.exponent)
    cdef vd t = signed_tail(direct, less(splat(0), centre))
    cdef vd ratio = local.tail / local.kernel * (absolute(t) / direct)
    cdef vd mean = (local.score + point.excess) / point.y
    cdef Anchor anchor = Anchor(log_quotient(x, typical), t, ratio)
    cdef GammaPoint start = GammaPoint(
        &mixture.first, point.x, point.y, point.excess, mixture.m, mean
    )
    return expand_cells(sum_noncentral, &start, &anchor, centre, radius, rows, count)


cdef int64_t expand(
    bint is_f, const Block* block, const double* centres, double radius, double** rows
) except -1 nogil:
    cdef Mixture mixture
    cdef Local local
    cdef vd x, z, unknown = splat(NAN)
    cdef int64_t passed = 0
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        read_mixture(&mixture, is_f, block, i)
        z, local = load(centres + i), Local(unknown, unknown, unknown, unknown, unknown)
        x = solve(&mixture, load(block.x + i), z, equal(z, z), NULL, &local)
        passed |= expand_near(
            &mixture, x, &local, typical(is_f, block, i), z, radius, rows + i, block.n - i
        ) << i
    return passed


cdef int64_t expand_chi_square(
    const Block* block, const double* centres, double radius, double** rows
) except -1 nogil:
    return expand(False, block, centres, radius, rows)


cdef int64_t expand_f(
    const Block* block, const double* centres, double radius, double** rows
) except -1 nogil:
    return expand(True, block, centres, radius, rows)


cdef inline int cells_to_expand(bint is_f, const double* p) noexcept:
    """Return how dense the cells must be for their series, or 0 if they cannot be.

    This is the `stiffness` of gamma_series.pxd near the median, where dw/dz is about the root of
    the variance of w.
    """
    cdef double a = 0.5 * p[0], m = 0.5 * p[1 + is_f], per_b = 2 / p[1] if is_f else 0
    cdef double y = 1 / (1 + (a + m) * per_b), variance = (a + 2 * m) / ((a + m) * (a + m)) + per_b
    cdef double cells = y * (a + m + m * y) * sqrt(variance) * (1 / STIFFNESS_PER_CELL)
    return 1 + <int>cells if cells < MAX_DENSITY else 0


cdef inline int cells_to_bend(bint is_f, const double* p) noexcept:
    cdef double fewest = min(p[0], p[is_f])  # few degrees of freedom bend the curve
    return 4 if fewest < 1 else 2 if fewest < 3 else 1


cdef inline vd inside(vd x) noexcept nogil:
    # The sums need a finite x, half of which is not 0.
    return where(less(splat(0), x) & less(x, splat(INFINITY)), maximum(splat(1e-323), x), splat(1))


cdef inline vmask beyond_mean(const Mixture* mixture, vd x) noexcept nogil:
    return less(mixture.first.a + mixture.m, x * mixture.unit)


cdef inline vd probability(const Mixture* mixture, vd x, vmask upper, vmask wanted) noexcept nogil:
    cdef Local local = evaluate(mixture, x, upper, wanted)
    cdef vd root = vexp(0.5 * local.exponent)
    return minimum(splat(1), local.tail * root * root)


cdef class Noncentral(Law):
    cdef bint is_f

    def __init__(self, tuple parameters):
        Law.__init__(self, *parameters, cost=100.0, plan_from=0)
        self.is_f = len(parameters) == 3

    cdef int map(self, const Block* block) except -1 nogil:
        return solve_block(self.is_f, block, NULL, False)

    cdef int tail(self, const Block* block) except -1 nogil:
        cdef Mixture mixture
        cdef Py_ssize_t i
        cdef vd given, x, tail
        cdef vmask upper, large
        for i from 0 <= i < block.n by WIDTH:
            read_mixture(&mixture, self.is_f, block, i)
            given = load(block.x + i)
            x = inside(given)
            upper = beyond_mean(&mixture, x)
            tail = probability(&mixture, x, upper, equal(x, x))
            large = less(splat(LARGEST_DIRECT_TAIL), tail)
            if any_of(large):
                tail = where(large, probability(&mixture, x, ~upper, large), tail)
            tail = signed_tail(tail, upper ^ large)
            tail = where(less(given, splat(INFINITY)), tail, splat(-0.0))
            store(block.out + i, where(less(splat(0), given), tail, splat(0)))
        return 0

    cdef int log_density(self, const Block* block) except -1 nogil:
        cdef Mixture mixture
        cdef Local local
        cdef Py_ssize_t i
        cdef vd given, x, df, y, at_zero
        for i from 0 <= i < block.n by WIDTH:
            read_mixture(&mixture, self.is_f, block, i)
            given, df = load(block.x + i), parameter(block, 0, i)
            x = inside(given)
            local = evaluate(&mixture, x, beyond_mean(&mixture, x), equal(x, x))
            y = log_quotient(local.kernel, x) + local.exponent
            y = where(less(splat(0), given) & less(given, splat(INFINITY)), y, splat(-INFINITY))
            at_zero = -0.5 * parameter(block, 1 + self.is_f, i) - splat(0 if self.is_f else M_LN2)
            at_zero = where(equal(df, splat(2)), at_zero, (2.0 - df) * <double>INFINITY)
            store(block.out + i, where(equal(given, splat(0)), at_zero, y))
        return 0

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return fill_ends(block, high, 0, INFINITY)

    cdef Engine ladder(self, const Block* block, Py_ssize_t size, double* key) noexcept:
        if not all_scalar(block) or not key[0] + key[1] + key[2] < INFINITY:
            return DIRECT
        if size < TABLE_SIZE:
            return NARROW_CURVE if size <= FEW_DRAWS else CURVE
        # With under half a degree of freedom, x is too steep a power of u for the table's cells.
        return TABLE if min(key[0], key[self.is_f]) >= 0.5 else LOG_TABLE

    cdef Kernel build(self, Engine engine, const Block* block):
        cdef const double* p = &block.scalar[0]
        cdef int expanded = cells_to_expand(self.is_f, p)
        cdef int least = NARROW_DENSITY if engine == NARROW_CURVE else cells_to_bend(self.is_f, p)
        cdef Expand quicker = expand_f if self.is_f else expand_chi_square
        cdef Finish to_x = finish_f if self.is_f else finish_chi_square
        cdef Kernel curve = new_curve(
            solve_f if self.is_f else solve_chi_square,
            quicker if expanded else NULL,
            max(expanded, least),
            NULL if engine == LOG_TABLE else to_x,
        )
        if engine == CURVE or engine == NARROW_CURVE:
            return curve
        return lazy_table(curve, p, to_x if engine == LOG_TABLE else NULL, engine == LOG_TABLE)


NONCENTRAL_CHI_SQUARE = Noncentral(CHI_SQUARE_PARAMETERS)
NONCENTRAL_F = Noncentral(F_PARAMETERS)
