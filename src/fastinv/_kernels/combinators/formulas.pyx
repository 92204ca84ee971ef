"""The functions that a law can be mapped by: formulas with known pieces, and a user's own."""

cimport cython
cimport numpy as cnp
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, M_LN2, isfinite, nextafter

from ..engines.callbacks cimport call_on_block
from ..engines.formula cimport parameter
from ..special.elementary cimport (
    absolute, flip_sign, product_error, vexp, vexpm1, vlog, vlog1p, vpow,
)
from ..special.incomplete cimport product_less
from ..vector.kernel cimport BLOCK, PADDING, Block, pad
from ..vector.simd cimport (
    WIDTH, all_of, equal, less, load, maximum, minimum, round_down, splat, square_root, store, vd,
    vmask, where,
)

cnp.import_array()


cdef copied(const double* values, cnp.npy_intp n):
    return cnp.PyArray_SimpleNewFromData(1, &n, cnp.NPY_FLOAT64, <void*>values).copy()


# `side` is -1 on a piece left of zero, and else 1. p holds the constants.
ctypedef vd (*Rule)(Aspect aspect, double side, vd x, const vd* p) noexcept nogil


cdef inline vd sign_of(vd x) noexcept nogil:
    return where(less(x, splat(0)), splat(-1), splat(1))


cdef inline vd unless_flat(
    Aspect aspect, vmask flat, double level, vd x, vd otherwise
) noexcept nogil:
    # Where `flat`, g is `level` everywhere.
    if aspect == INVERSE:
        x = where(less(x, splat(level)), splat(-INFINITY), splat(INFINITY))
    else:
        x = splat(level if aspect == VALUE else 1 if aspect == DIRECTION else INFINITY)
    return where(flat, x, otherwise)


cdef inline vd pick(Aspect aspect, vd value, vd inverse, vd direction) noexcept nogil:
    # For a g whose slope is 1 or -1.
    if aspect == LOG_SLOPE:
        return splat(0)
    return value if aspect == VALUE else inverse if aspect == INVERSE else direction


cdef vd add(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    return pick(aspect, x + p[0], x - p[0], splat(1))


cdef vd subtract_from(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    return pick(aspect, p[0] - x, p[0] - x, splat(-1))


cdef vd fold(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    return pick(aspect, absolute(x), side * maximum(x, splat(0)), splat(side))


cdef vd clip(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    cdef vd inverse = where(
        less(x, p[0]), splat(-INFINITY), where(less(x, p[1]), x, splat(INFINITY))
    )
    return pick(aspect, minimum(p[1], maximum(p[0], x)), inverse, splat(1))


cdef vd multiply(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    cdef vd y = sign_of(p[0])
    if aspect == VALUE:
        y = x * p[0]
    elif aspect == INVERSE:
        y = x / p[0]
    elif aspect == LOG_SLOPE:
        y = vlog(absolute(p[0]))
    return unless_flat(aspect, equal(p[0], splat(0)), 0, x, y)


cdef vd divide(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    if aspect == VALUE:
        return x / p[0]
    if aspect == INVERSE:
        return x * p[0]
    return -vlog(absolute(p[0])) if aspect == LOG_SLOPE else sign_of(p[0])


cdef vd divide_into(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    if aspect == VALUE:
        return p[0] / x
    if aspect == INVERSE:
        return side * (absolute(p[0]) / maximum(side * sign_of(p[0]) * x, splat(0)))
    return vlog(absolute(p[0])) - 2.0 * vlog(absolute(x)) if aspect == LOG_SLOPE else -sign_of(p[0])


cdef inline vd any_power(vd x, vd exponent) noexcept nogil:
    # Of an x >= 0. The commonest powers are rounded correctly.
    cdef vmask is_square = equal(exponent, splat(2)), is_root = equal(exponent, splat(0.5))
    cdef vd y = x * x if all_of(is_square) else where(is_square, x * x, square_root(x))
    return y if all_of(is_square | is_root) else where(is_square | is_root, y, vpow(x, exponent))


cdef vd power(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    cdef vd exponent = p[0], y, root, log_x
    cdef vmask is_odd = equal(exponent - 2.0 * round_down(0.5 * exponent), splat(1))
    if aspect == VALUE:
        y = any_power(absolute(x), exponent)
        y = where(is_odd, flip_sign(y, x), y)
    elif aspect == INVERSE:
        # An odd power above 0 needs no fold, and then has one piece for the whole line.
        y = where(is_odd, side * x, x) if side else absolute(x)
        y = maximum(y, splat(0))
        root = any_power(y, splat(1) / exponent)
        # Put back what rounding the reciprocal has lost, which log(y) would magnify.
        y = product_less(splat(1) / exponent, exponent, splat(1)) * vlog(root)
        root = where(less(absolute(y), splat(1)), root - root * y, root)
        y = side * root if side else flip_sign(root, x)
    elif aspect == LOG_SLOPE:
        log_x = where(equal(exponent, splat(1)), splat(0), (exponent - 1.0) * vlog(absolute(x)))
        y = vlog(absolute(exponent)) + log_x
    else:
        y = sign_of(exponent) * where(is_odd, splat(1), splat(side or 1))
    return unless_flat(aspect, equal(exponent, splat(0)), 1, x, y)


cdef vd raise_base(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    cdef vd rate = vlog(p[0]), y = sign_of(rate)
    if aspect == VALUE:
        y = vpow(p[0], maximum(splat(-DBL_MAX), minimum(splat(DBL_MAX), x)))
    elif aspect == INVERSE:
        y = vlog(maximum(x, splat(0))) / rate
    elif aspect == LOG_SLOPE:
        y = vlog(absolute(rate)) + rate * x
    return unless_flat(aspect, equal(p[0], splat(1)), 1, x, y)


cdef vd exp(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    if aspect == VALUE:
        return vexp(x)
    if aspect == INVERSE:
        return vlog(maximum(x, splat(0)))
    return x if aspect == LOG_SLOPE else splat(1)


cdef vd expm1(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    if aspect == VALUE:
        return vexpm1(x)
    if aspect == INVERSE:
        return vlog1p(maximum(x, splat(-1)))
    return x if aspect == LOG_SLOPE else splat(1)


cdef vd logarithm(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    # p[0] is the base, or 0 for e, and p[1] the reciprocal of its log.
    if aspect == VALUE:
        return vlog(x) * p[1]
    if aspect == INVERSE:
        return vexp(x) if all_of(equal(p[0], splat(0))) else raise_base(VALUE, side, x, p)
    return vlog(p[1]) - vlog(x) if aspect == LOG_SLOPE else splat(1)


cdef vd log1p(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    if aspect == VALUE:
        return vlog1p(x)
    if aspect == INVERSE:
        return vexpm1(x)
    return -vlog1p(x) if aspect == LOG_SLOPE else splat(1)


cdef vd tanh(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    cdef vd size = absolute(x), y
    if aspect == VALUE:
        y = vexpm1(2.0 * minimum(splat(20), size))  # from here on it rounds to 1
        return flip_sign(where(less(size, splat(1)), y / (y + 2.0), 1.0 - splat(2) / (y + 2.0)), x)
    if aspect == INVERSE:
        size = minimum(splat(1), size)
        return flip_sign(0.5 * vlog1p(2.0 * size / (1.0 - size)), x)
    return 2.0 * (M_LN2 - size - vlog1p(vexp(-2.0 * size))) if aspect == LOG_SLOPE else splat(1)


cdef inline vd step(Aspect aspect, vd value, vd inverse) noexcept nogil:
    return splat(INFINITY) if aspect == LOG_SLOPE else pick(aspect, value + 0.0, inverse, splat(1))


cdef vd floor_of(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    return step(aspect, round_down(x), round_down(x) + 1.0)


cdef vd ceiling_of(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    return step(aspect, -round_down(-x), round_down(x))


cdef vd whole_part(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    cdef vd inverse = round_down(x) + where(less(x, splat(0)), splat(0), splat(1))
    return step(aspect, flip_sign(round_down(absolute(x)), x), inverse)


cdef inline vd nearest_whole(vd x) noexcept nogil:
    # Halves go to even. From 2**52 on, every double is whole.
    cdef vd size = absolute(x)
    return flip_sign(where(less(size, splat(2.0 ** 52)), (size + 2.0 ** 52) - 2.0 ** 52, size), x)


cdef vd round_to(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    # To multiples of p[1] / p[0], one of which is 1: as numpy.round, which overflows instead on
    # numbers that need no rounding.
    cdef vd k = nearest_whole(x * p[0] / p[1]), value = k * p[1] / p[0]
    cdef vd inverse = (k + where(less(x, value), splat(-0.5), splat(0.5))) * p[1] / p[0]
    cdef vmask rounds = less(absolute(k), splat(2.0 ** 53))
    return step(aspect, where(rounds, value, x), where(rounds, inverse, x))


cdef vd floor_divide(Aspect aspect, double side, vd x, const vd* p) noexcept nogil:
    if aspect == DIRECTION:
        return sign_of(p[0])
    # The quotient may have rounded up onto a whole number, which the exact product shows.
    cdef vd k = round_down(x / p[0]), product = maximum(k * p[0], splat(-INFINITY))
    cdef vd rest = flip_sign((x - product) - product_error(k, p[0]), p[0])
    return step(aspect, where(less(rest, splat(0)), k - 1.0, k), (round_down(x) + 1.0) * p[0])


cdef class Function:
    cdef int find(self, Aspect aspect, int piece, const Block* block) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int find_as_numpy(self, const Block* block) except -1 nogil:
        return self.find(VALUE, 0, block)

    cdef int find_flats(self, const Block* block, const double* high) except -1 nogil:
        with gil:
            raise NotImplementedError


cdef int set_pieces(Function g, pieces) except -1:
    g.count = len(pieces)
    for k in range(g.count):
        g.lows[k], g.highs[k] = pieces[k][0], pieces[k][1]
    return 0


cdef dict RULES = {}


cdef void name_rule(str name, Rule rule):
    RULES[name] = <size_t>rule


name_rule("add", add)
name_rule("subtract_from", subtract_from)
name_rule("multiply", multiply)
name_rule("divide", divide)
name_rule("divide_into", divide_into)
name_rule("fold", fold)
name_rule("clip", clip)
name_rule("power", power)
name_rule("raise_base", raise_base)
name_rule("exp", exp)
name_rule("expm1", expm1)
name_rule("logarithm", logarithm)
name_rule("log1p", log1p)
name_rule("tanh", tanh)
name_rule("floor", floor_of)
name_rule("ceil", ceiling_of)
name_rule("trunc", whole_part)
name_rule("round", round_to)
name_rule("floor_divide", floor_divide)


@cython.final
cdef class Formula(Function):
    """A rule of this module, on `pieces`: pairs of ends, none but the whole line around zero.

    `in_numpy` takes x and the first constant, for a rule that may not round as numpy does.
    """

    cdef Rule rule
    cdef object in_numpy

    def __init__(
        self, name, pieces=((-INFINITY, INFINITY),), *, in_numpy=None, has_slope=True,
        has_flats=False, has_jumps=False,
    ):
        self.rule, self.in_numpy = <Rule><size_t>RULES[name], in_numpy
        self.calls_numpy = in_numpy is not None
        self.has_slope, self.has_flats = has_slope, has_flats or not has_slope
        self.has_jumps = has_jumps or not has_slope
        set_pieces(self, pieces)

    cdef int find(self, Aspect aspect, int piece, const Block* shared) except -1 nogil:
        cdef Block block = shared[0]
        cdef Rule rule = self.rule
        cdef double side = (self.highs[piece] > 0) - (self.lows[piece] < 0)
        cdef vd[2] p
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            p[0], p[1] = parameter(&block, 0, i), parameter(&block, 1, i)
            store(block.out + i, rule(aspect, side, load(block.x + i), p))
        pad(block.out, block.n)
        return 0

    cdef int find_as_numpy(self, const Block* block) except -1 nogil:
        if self.in_numpy is None:
            return self.find(VALUE, 0, block)
        with gil:
            return self.call_numpy(block)

    cdef int call_numpy(self, const Block* block) except -1:
        constant = copied(block.array[0], block.n) if block.array[0] else block.scalar[0]
        function = self.in_numpy
        return call_on_block(lambda x: function(x, constant), block)

    cdef int find_flats(self, const Block* block, const double* high) except -1 nogil:
        # A formula with a slope is flat only all the way to an end of the line.
        cdef Block inverse = block[0]
        cdef double[2][BLOCK] x
        cdef Py_ssize_t i
        for i in range((block.n + PADDING - 1) & -PADDING):
            x[0][i] = nextafter(block.x[i], -INFINITY)
        inverse.x, inverse.out = x[0], x[1]
        self.find(INVERSE, 0, &inverse)
        inverse.x, inverse.out = high, x[0]
        self.find(INVERSE, 0, &inverse)
        for i in range(block.n):
            block.out[i] = not (self.has_slope and isfinite(x[0][i] - x[1][i]))
        return 0


@cython.final
cdef class UsersFunction(Function):
    """A function in Python, as a survey has described it.

    Each piece is (low, high, rising, inverse). `log_slope` is None for a step function, and
    `is_flat` for one with no flats.
    """

    cdef object function, pieces, log_slope, is_flat

    def __init__(self, function, pieces, log_slope, is_flat, *, noise, is_stepped):
        self.function, self.pieces = function, pieces
        self.log_slope, self.is_flat = log_slope, is_flat
        self.has_slope, self.has_flats = log_slope is not None, is_flat is not None
        self.noise, self.is_stepped = noise, is_stepped
        self.has_jumps = self.is_users = True
        set_pieces(self, pieces)

    cdef int find(self, Aspect aspect, int piece, const Block* block) except -1 nogil:
        cdef Py_ssize_t i
        cdef double direction
        with gil:
            if aspect == DIRECTION:
                direction = 1 if self.pieces[piece][2] else -1
                for i in range((block.n + PADDING - 1) & -PADDING):
                    block.out[i] = direction
            elif aspect == INVERSE:
                call_on_block(self.pieces[piece][3], block)
            else:
                call_on_block(self.function if aspect == VALUE else self.log_slope, block)
        return 0

    cdef int find_flats(self, const Block* block, const double* high) except -1 nogil:
        with gil:
            return self.call_is_flat(block, high)

    cdef int call_is_flat(self, const Block* block, const double* high) except -1:
        is_flat, highs = self.is_flat, copied(high, block.n)
        return call_on_block(lambda lows: is_flat(lows, highs), block)
