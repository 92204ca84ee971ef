"""The gamma, chi-square, beta, F and t laws. Each quantile is a function of the beta solver's w.

The source of w depends on the call. A large one with scalar shapes has a table. Otherwise one
shape is served by a surface, two scalar shapes by a curve, and two arrays by the solver itself.
"""

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN
from libc.string cimport memset

from ..engines.cell_tree cimport Finish
from ..engines.curve cimport MAX_DENSITY, new_curve, solve_missed_with
from ..engines.formula cimport apply, apply_to_output, apply_twice, log_lower_probability, parameter
from ..engines.law cimport CURVE, DIRECT, LOG_TABLE, TABLE, Engine, Law, fill_ends
from ..engines.table cimport lazy_table
from ..special.elementary cimport absolute, flip_sign, vexp, vlog
from ..special.gamma_polynomials cimport log_gamma_series
from ..special.incomplete cimport Shapes, is_tiny
from ..vector.kernel cimport BLOCK, WORD_PAIRS, Block, Kernel, all_scalar
from ..vector.simd cimport (
    WIDTH, equal, lane, less, load, maximum, minimum, splat, store, vd, vmask, where,
)
from .beta_solver cimport expand, solve
from .gamma_beta_tails cimport (
    BETA_VARIABLE, F_VARIABLE, GAMMA_VARIABLE, T_VARIABLE, Scale, Variable, log_density_at,
    log_height, scale_for, shapes_for, signed_tail_at,
)
from .surface cimport BULK_SIZE, Surface, new_surface
from .word_pairs cimport split_words

from .beta_solver import SOLVER
from ..vector.kernel import NON_NEGATIVE, POSITIVE, Domain, Parameter, spread

cdef enum:
    TABLE_SIZE = 8192  # from here on a new table pays for itself
    FEW_VECTORS = 2  # of draws, which are solved sooner than a new curve is made

cdef double LARGEST_SMOOTH = 1e100  # beyond this parameter, the coefficients of x could overflow
cdef double SMOOTH_GAMMA = 0.15  # the least shape at which a gamma variable itself fits a table
cdef double MINUTE = 1e-170  # of two such shapes only the ratio matters, which the solver loses
cdef double LOG_ROUNDING = -37  # the log of an x that does not change 1 + x

ctypedef double Buffers[3][BLOCK]


cdef inline vd power_law(vd t, const vd* p) noexcept nogil:
    # The w of a gamma quantile so small that exp(-x) is 1, or else NaN.
    cdef vd log_x = log_lower_probability(t) / p[0] + log_gamma_series(p[0])
    cdef vmask holds = is_tiny(p[0]) & less(splat(MINUTE), p[0]) & less(log_x, splat(LOG_ROUNDING))
    return where(holds, log_x - vlog(p[0]), splat(NAN))


cdef int solve_gamma(const Block* block, double* slopes) except -1 nogil:
    """As `solve`. A tiny shape leaves most draws to this, with too large a w for any cell."""
    if slopes:
        return solve(block, slopes)
    apply(power_law, block)
    return solve_missed_with(solve, block)


cdef Surface GAMMA_SURFACE = new_surface(solve_gamma, expand)


cdef inline vd lift(vd a, vd b) noexcept nogil:
    return where(less(maximum(a, b), splat(MINUTE)), splat(1e120), splat(1))


cdef inline vd nonzero(vd a) noexcept nogil:
    # A shape of 0 makes x 0 whatever w is, so it takes the w of a shape that is quick.
    return where(equal(a, splat(0)), splat(1), a)


cdef inline void read_shapes(
    GammaRatio law, const Block* block, Py_ssize_t i, vd* p
) noexcept nogil:
    # The parameters that Variable describes. A chi-square is a gamma with a scale of 2.
    p[0] = law.shape_per_parameter * parameter(block, 0, i)
    p[1] = law.shape_per_parameter * parameter(block, 1, i)
    if law.variable == T_VARIABLE:
        p[0], p[1] = splat(0.5), p[0]
    elif law.variable == GAMMA_VARIABLE and law.shape_per_parameter != 1:
        p[1] = splat(2)


cdef inline vd zero(vd x, const vd* p) noexcept nogil:
    return splat(0)


cdef inline vd end_of_gamma(vd x, const vd* p) noexcept nogil:
    return where(less(splat(0), p[1]), splat(INFINITY), splat(0))


cdef class GammaRatio(Law):
    """Its `finish` turns w into x."""

    cdef Kernel source  # of w, for any shapes
    cdef Kernel in_bulk  # for a large call with an array of its one shape
    cdef Variable variable
    cdef double shape_per_parameter
    cdef bint is_reused  # whether single draws tend to repeat their parameters, and so their cells
    cdef double fixed_b  # 0 if the second parameter sets b
    cdef double[2] smooth_from  # the least parameters at which x itself can be tabulated

    cdef void set_shapes(self, const Block* block, Block* inner, Buffers buffers) noexcept nogil:
        """Turn the block of a call into one for a source of w."""
        cdef vd a, b, factor
        cdef Py_ssize_t i
        inner[0] = block[0]
        if self.fixed_b:
            inner.array[1], inner.scalar[1] = NULL, self.fixed_b / self.shape_per_parameter
        if not (inner.array[0] or inner.array[1]):
            factor = self.shape_per_parameter * lift(splat(inner.scalar[0]), splat(inner.scalar[1]))
            inner.scalar[0] = lane(factor * nonzero(splat(inner.scalar[0])), 0)
            inner.scalar[1] *= lane(factor, 0)
            return
        for i from 0 <= i < block.n by WIDTH:
            a, b = parameter(inner, 0, i), parameter(inner, 1, i)
            factor = self.shape_per_parameter * lift(a, b)
            store(buffers[0] + i, nonzero(a) * factor)
            store(buffers[1] + i, b * factor)
        inner.array[0], inner.array[1], inner.scalar[1] = buffers[0], buffers[1], self.fixed_b

    cdef int map_through(self, Kernel source, const Block* block) except -1 nogil:
        cdef Buffers buffers
        cdef Block inner
        cdef Py_ssize_t i
        self.set_shapes(block, &inner, buffers)
        if self.variable == T_VARIABLE:
            for i from 0 <= i < block.n by WIDTH:
                store(buffers[2] + i, both_tails(load(block.x + i)))
            inner.x = buffers[2]
        source.map(&inner)
        return self.finish(block)

    cdef int map(self, const Block* block) except -1 nogil:
        return self.map_through(self.source, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        cdef Shapes shapes
        cdef Scale scale
        cdef vd[2] p
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            if i == 0 or not all_scalar(block):
                read_shapes(self, block, i, p)
                shapes = shapes_for(self.variable, p[0], p[1])
                scale = scale_for(p[0], p[1])
            store(block.out + i, signed_tail_at(self.variable, &shapes, load(block.x + i), &scale))
        return 0

    cdef int log_density(self, const Block* block) except -1 nogil:
        cdef Shapes shapes
        cdef Scale scale
        cdef vd[2] p
        cdef vd x, height = splat(0)
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            if i == 0 or not all_scalar(block):
                read_shapes(self, block, i, p)
                shapes = shapes_for(self.variable, p[0], p[1])
                height = log_height(self.variable, &shapes, p[1])
                scale = scale_for(p[0], p[1])
            x = load(block.x + i)
            store(block.out + i, log_density_at(self.variable, &shapes, height, x, &scale))
        return 0

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        if self.variable == GAMMA_VARIABLE and self.shape_per_parameter == 1:
            return apply_twice(zero, end_of_gamma, block, high)
        return fill_ends(
            block, high, -INFINITY if self.variable == T_VARIABLE else 0,
            1 if self.variable == BETA_VARIABLE else INFINITY,
        )

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if size >= BULK_SIZE and self.fixed_b and block.array[0]:
            return self.in_bulk
        return Law.plan(self, block, size)

    cdef Engine ladder(self, const Block* block, Py_ssize_t size, double* key) noexcept:
        cdef int which
        if block.array[0] or (block.array[1] and not self.fixed_b):
            return DIRECT
        if size < TABLE_SIZE:
            if self.fixed_b:
                return DIRECT
            if size == 1 and self.is_reused:
                return CURVE
            return DIRECT if size <= FEW_VECTORS * WIDTH else CURVE
        for which in range(2):
            if block.array[which] or not self.smooth_from[which] <= key[which] < LARGEST_SMOOTH:
                if self.fixed_b:
                    key[1] = 0  # every scale shares it
                return LOG_TABLE
        return TABLE

    cdef int cells_per_unit(self, const Block* block) noexcept:
        # A small shape gives w a bend, about as wide in z as the shape itself.
        cdef double least = self.shape_per_parameter * min(block.scalar[0], block.scalar[1])
        if least > 0.45:
            return 1
        return 1 + <int>(0.45 / least) if least * MAX_DENSITY > 0.46 else MAX_DENSITY

    cdef Kernel build(self, Engine engine, const Block* block):
        cdef Buffers unused
        cdef Block inner
        cdef Planned planned = with_source(self, self.source, 2)
        if not self.fixed_b:
            planned.source = new_curve(solve, expand, self.cells_per_unit(block), NULL)
        if engine == TABLE:
            return lazy_table(planned, block.scalar, NULL, False)
        if engine == LOG_TABLE:
            self.set_shapes(block, &inner, unused)
            planned.source = lazy_table(planned.source, inner.scalar, NULL, True)
        return planned


@cython.final
@cython.no_gc
cdef class Planned(Kernel):
    """A family with a source of w for one pair of shapes."""

    cdef GammaRatio family
    cdef Kernel source

    cdef int map(self, const Block* block) except -1 nogil:
        return self.family.map_through(self.source, block)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        cdef Kernel source = self.source.plan(block, size)
        return self if source is self.source else with_source(self.family, source, self.cost)


cdef Planned with_source(GammaRatio family, Kernel source, double cost):
    cdef Planned planned = Planned.__new__(Planned)
    planned.family, planned.source, planned.cost = family, source, cost
    return planned


cdef Kernel plan_log_gamma(bint varies, double shape, Py_ssize_t size):
    if varies or shape < MINUTE:  # which may be lifted in some lanes only
        return GAMMA_SURFACE.in_bulk if size >= BULK_SIZE else GAMMA_SURFACE
    if size < TABLE_SIZE:
        return GAMMA_SURFACE
    return (<Planned?>plan_shape(ALPHA_LOG_GAMMA, shape, size)).source


cdef Kernel plan_shape(Kernel law, double shape, Py_ssize_t size):
    cdef Block block
    memset(&block, 0, sizeof(block))
    block.scalar[0] = shape
    return law.plan(&block, size)


cdef inline bint are_smooth(double a, double b) noexcept:
    return SMOOTH_GAMMA <= a < LARGEST_SMOOTH and SMOOTH_GAMMA <= b < LARGEST_SMOOTH


@cython.final
cdef class TwoGammas(Kernel):
    """Draws of a two-shape family that invert two gamma laws, which is quicker for arrays."""

    cdef GammaRatio family
    cdef Kernel top, bottom  # sources of w
    cdef bint is_plain  # whether they give the gamma variables themselves instead

    def __init__(self, GammaRatio family):
        Kernel.__init__(self, *family.parameters, cost=10.0)
        self.family, self.input = family, WORD_PAIRS
        self.top = self.bottom = GAMMA_SURFACE

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if size < BULK_SIZE:
            return self
        cdef TwoGammas planned = TwoGammas(self.family)
        cdef double share = self.family.shape_per_parameter
        cdef double a = share * block.scalar[0], b = share * block.scalar[1]
        planned.is_plain = size >= TABLE_SIZE and all_scalar(block) and are_smooth(a, b)
        if planned.is_plain:
            planned.top = plan_shape(ALPHA_GAMMA, a, size)
            planned.bottom = plan_shape(ALPHA_GAMMA, b, size)
        else:
            planned.top = plan_log_gamma(block.array[0] != NULL, a, size)
            planned.bottom = plan_log_gamma(block.array[1] != NULL, b, size)
        return planned

    cdef int map(self, const Block* block) except -1 nogil:
        cdef Buffers buffers
        cdef double[2][BLOCK] tails
        cdef Block shapes
        cdef Py_ssize_t i
        split_words(block, tails[0], tails[1], NULL)
        self.family.set_shapes(block, &shapes, buffers)
        cdef Block gamma = shapes
        gamma.x, gamma.array[1], gamma.scalar[1] = tails[0], NULL, INFINITY
        self.top.map(&gamma)
        gamma.x, gamma.out = tails[1], buffers[2]
        gamma.array[0], gamma.scalar[0] = shapes.array[1], shapes.scalar[1]
        self.bottom.map(&gamma)
        if self.is_plain:
            return divide_gammas(self.family.variable, block, buffers[2])
        for i from 0 <= i < block.n by WIDTH:
            store(block.out + i, load(block.out + i) - load(buffers[2] + i))
        return self.family.finish(block)


cdef int divide_gammas(Variable variable, const Block* block, const double* bottoms) noexcept nogil:
    cdef double factor = block.scalar[1] / block.scalar[0]
    cdef double* out = block.out
    cdef vd top, bottom
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        top, bottom = load(out + i), load(bottoms + i)
        store(out + i, top / (top + bottom) if variable == BETA_VARIABLE else top / bottom * factor)
    return 0


cdef inline vd scaled_exp(vd w, vd first, vd second) noexcept nogil:
    # In halves, since exp(w) alone may be out of range.
    cdef vd root = vexp(0.5 * w)
    return (first * root) * (second * root)


cdef inline vd nan_unless_finite(vd x) noexcept nogil:
    # Zero otherwise. Where numpy divides by an infinite gamma variable, it gives NaN.
    return 0.0 * x


cdef inline vd gamma(vd w, const vd* p) noexcept nogil:
    # With a shape of 0, a huge scale must not overflow in its half of the product.
    return scaled_exp(w, p[0], where(equal(p[0], splat(0)), 0.0 * p[1], p[1]))


cdef int finish_gamma(const Block* block) noexcept nogil:
    return apply_to_output(gamma, block)


cdef inline vd log_gamma_variable(vd w, const vd* p) noexcept nogil:
    return w + vlog(p[0])


cdef int finish_log_gamma(const Block* block) noexcept nogil:
    return apply_to_output(log_gamma_variable, block)


cdef inline vd gamma_of_mean(vd w, const vd* p) noexcept nogil:
    return scaled_exp(w, p[0], splat(1))


cdef int finish_gamma_of_mean(const Block* block) noexcept nogil:
    return apply_to_output(gamma_of_mean, block)


cdef inline vd beta(vd w, const vd* p) noexcept nogil:
    cdef vd part = minimum(splat(DBL_MAX), scaled_exp(w, p[0], splat(1)))
    return part / (part + p[1]) + nan_unless_finite(p[0])


cdef int finish_beta(const Block* block) noexcept nogil:
    return apply_to_output(beta, block)


cdef inline vd fisher(vd w, const vd* p) noexcept nogil:
    return vexp(w) + (nan_unless_finite(p[0]) + nan_unless_finite(p[1]))


cdef int finish_fisher(const Block* block) noexcept nogil:
    return apply_to_output(fisher, block)


cdef inline vd both_tails(vd t) noexcept nogil:
    # 1 / t**2 has the F law with df and 1 degrees of freedom, whose lower tail holds both of t's.
    cdef vd v = 2.0 * absolute(t)
    return where(less(splat(0.5), v), minimum(v - 1.0, splat(-1e-18)), v)


cdef int finish_student(const Block* block) noexcept nogil:
    cdef vd t, x
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        t = load(block.x + i)
        x = flip_sign(-vexp(-0.5 * load(block.out + i)), t)
        x = where(equal(absolute(t), splat(0.5)), splat(0), x)
        store(block.out + i, x + nan_unless_finite(parameter(block, 0, i)))
    return 0


cdef GammaRatio family(
    Variable variable, tuple parameters, Finish finish, double shape_per_parameter,
    tuple smooth_from, bint is_reused=True,
):
    cdef bint has_one_shape = variable == GAMMA_VARIABLE or variable == T_VARIABLE
    cdef GammaRatio law = GammaRatio(
        *parameters, cost=4.0 if has_one_shape else 40.0,
        plan_from=TABLE_SIZE if has_one_shape else 0,
    )
    law.variable, law.finish, law.shape_per_parameter = variable, finish, shape_per_parameter
    law.smooth_from, law.source, law.is_reused = smooth_from, SOLVER, is_reused
    if variable == GAMMA_VARIABLE:
        law.source, law.fixed_b = GAMMA_SURFACE, INFINITY
    elif variable == T_VARIABLE:
        law.source, law.fixed_b = new_surface(solve, expand), 0.5
    if has_one_shape:
        law.in_bulk = with_source(law, (<Surface>law.source).in_bulk, law.cost)
    return law


cdef GammaRatio for_new_parameters(GammaRatio law):
    return family(
        law.variable, law.parameters, law.finish, law.shape_per_parameter, tuple(law.smooth_from),
        False,
    )


SHAPES = Domain("in [1e-150, 1e150]", 1e-150, 1e150)


def shape(name):
    return Parameter(name, SHAPES, POSITIVE)


SHAPE = Parameter("shape", SHAPES, NON_NEGATIVE)
ALPHA = Parameter("alpha", Domain(">= 0", 0, INFINITY, takes_nan=True))

GAMMA = family(GAMMA_VARIABLE, (SHAPE, spread("scale")), finish_gamma, 1, (SMOOTH_GAMMA, 1e-100))
CHI_SQUARE = family(
    GAMMA_VARIABLE, (shape("df"),), finish_gamma_of_mean, 0.5, (2 * SMOOTH_GAMMA, 0)
)
BETA = family(BETA_VARIABLE, (shape("a"), shape("b")), finish_beta, 1, (0.2, 0.2))
FISHER = family(F_VARIABLE, (shape("dfnum"), shape("dfden")), finish_fisher, 0.5, (0.4, 1))
STUDENT = family(T_VARIABLE, (shape("df"),), finish_student, 0.5, (0.5, 0))

# These serve the Generator, and only draw.
ALPHA_GAMMA = family(GAMMA_VARIABLE, (ALPHA,), finish_gamma_of_mean, 1, (SMOOTH_GAMMA, 0))
ALPHA_LOG_GAMMA = family(GAMMA_VARIABLE, (ALPHA,), finish_log_gamma, 1, (INFINITY, 0))
BETA_OF_SCALARS = for_new_parameters(BETA)
FISHER_OF_SCALARS = for_new_parameters(FISHER)
BETA_OF_ARRAYS = TwoGammas(BETA)
FISHER_OF_ARRAYS = TwoGammas(FISHER)
