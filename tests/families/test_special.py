"""The truncated normal, Wald, von Mises and non-central laws, against mpmath."""

import math

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy.testing import assert_allclose, assert_array_equal

import fastinv as fi

from .records import RECORDS

pytestmark = pytest.mark.kernels
inf, nan, pi = math.inf, math.nan, math.pi


@pytest.fixture(scope="module")
def tails():
    """tails(X, x) is the exact (CDF, SF)."""

    def exact(X, x):
        with mp.workdps(70):
            return RECORDS[type(X).__name__].tails(mpf(x), *map(mpf, X.params.values()))

    return exact


def exact_density(X, x):
    x, p = mpf(x), [mpf(value) for value in X.params.values()]
    if isinstance(X, fi.TruncatedNormal):
        a, b, z = ((value - p[2]) / p[3] for value in (p[0], p[1], x))
        mass = mp.ncdf(b) - mp.ncdf(a) if a < 0 else mp.ncdf(-a) - mp.ncdf(-b)
        return mp.npdf(z) / (p[3] * mass)
    if isinstance(X, fi.Wald):
        return mp.sqrt(p[1] / x**3) * mp.npdf(mp.sqrt(p[1] / x) * (x / p[0] - 1))
    if isinstance(X, fi.VonMises):
        return mp.exp(p[1] * mp.cos(x - p[0])) / (2 * mp.pi * mp.besseli(0, p[1]))
    a, m = p[0] / 2, p[-1] / 2
    if isinstance(X, fi.NoncentralChiSquare):
        return (x / 2) ** a * mp.exp(-x / 2 - m) / mp.gamma(a) * mp.hyp0f1(a, m * x / 2) / x
    b, total = p[1] / 2, p[0] * x + p[1]
    y = p[0] * x / total
    return y**a * (p[1] / total) ** b / mp.beta(a, b) * mp.exp(-m) * mp.hyp1f1(a + b, a, m * y) / x


LAWS = [
    fi.TruncatedNormal(-1, 2),
    fi.TruncatedNormal(0, inf, 1.5, 2),
    fi.TruncatedNormal(0, 1, -500, 0.1),
    fi.TruncatedNormal(5, 5 + 1e-9),
    fi.TruncatedNormal(-inf, 0, -37.9),
    fi.TruncatedNormal(0, 1, 0.3, 1e12),
    fi.Wald(2, 3),
    fi.Wald(1e9, 2.25),
    fi.Wald(1e-3, 50),
    fi.VonMises(0, 1e-9),
    fi.VonMises(0, 18),
    fi.VonMises(5e-8, 0.4),
    fi.VonMises(2, 3),
    fi.VonMises(-3, 150),
    fi.VonMises(7, 0.7),
    fi.VonMises(7, 1e8),
    fi.VonMises(-3.141, 1e8),
    fi.VonMises(9.424, 1e8),
    fi.NoncentralChiSquare(3, 2),
    fi.NoncentralChiSquare(0.01, 12),
    fi.NoncentralChiSquare(5, 0),
    fi.NoncentralChiSquare(2e4, 70),
    fi.NoncentralChiSquare(1.5, 610),
    fi.NoncentralChiSquare(0.1, 21),
    fi.NoncentralChiSquare(27, 100),
    fi.NoncentralChiSquare(400, 900),
    fi.NoncentralChiSquare(78, 0),  # from here on, a contour integral
    fi.NoncentralChiSquare(60, 11),
    fi.NoncentralChiSquare(145, 1180),
    fi.NoncentralF(2.3, 1, 340),  # a series in moments
    fi.NoncentralF(400, 35, 0.5),
    fi.NoncentralF(12, 118, 2500),
    fi.NoncentralF(3, 8, 2),
    fi.NoncentralF(0.05, 0.06, 570),
    fi.NoncentralF(40, 1e5, 15),
    fi.NoncentralF(6, 30, 900),
    fi.NoncentralF(3.654e-6, 59.39, 33.8),
    fi.NoncentralF(3, 200, 410),  # from here on, a recurrence that skips the first counts
    fi.NoncentralF(50, 900, 2000),
    fi.NoncentralF(0.7, 4000, 9000),
]
PROBABILITIES = np.array([1e-280, 1e-40, 1e-9, 2e-3, 0.04, 0.3, 0.49])


def points(X):
    x = np.concatenate([X.ppf(PROBABILITIES), X.isf(PROBABILITIES)])
    low, high = X.support()
    return x[(low < x) & (x < high) & (abs(x) > 1e-300)]


def assert_within_bound(tails, X, x, p, *, upper, loc=0):
    with mp.workdps(40):
        error = 1e-12 * max(abs(x), abs(loc))
        ends = sorted(tails(X, mpf(x) + k * error)[upper] for k in (-1, 1))
        assert ends[0] <= p * (1 + mpf(2) ** -49)
        assert ends[1] >= p * (1 - mpf(2) ** -49)


@pytest.mark.parametrize("X", LAWS, ids=repr)
def test_tails_and_densities_keep_their_digits(X, tails):
    x = points(X)
    with mp.workdps(60):
        densities = [exact_density(X, one) for one in x]
        logs = [float(mp.log(density)) for density in densities]
    assert_allclose(X.logpdf(x), logs, rtol=5e-14, atol=2e-13)
    assert_allclose(X.pdf(x), np.array(densities, float), rtol=1e-12, atol=1e-320)
    expected = np.array([tails(X, one) for one in x], float)
    assert_allclose(np.transpose([X.cdf(x), X.sf(x)]), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("X", "u"),
    [
        (fi.TruncatedNormal(-1, 2), 0.41698875142898584),
        (fi.TruncatedNormal(-0.01, inf), 0.007915557),
        (fi.TruncatedNormal(0, inf, 3, 1), 1e-7),
        (fi.VonMises(1, 0.5), 0.36),
        (fi.VonMises(2, 12), 0.0003),
        (fi.NoncentralChiSquare(2e-4, 1), 0.6),
        (fi.NoncentralChiSquare(1e-8, 1e-6), 1 - 1e-6),
        (fi.NoncentralF(0.05, 0.06, 570), 0.41),
        (fi.NoncentralF(5.9e-222, 43.25, 34.8), 0.9420911546505987),
        (fi.NoncentralF(0.01, 10, 1200), 1e-261),  # just below the weight of a count of 0
        (fi.NoncentralChiSquare(0.01, 1200), 1e-261),
        (fi.NoncentralF(1.0222894589030513, 0.0014472546802033423, 153.58567220787893), 0.382092),
        (fi.NoncentralF(0.0021285700560599277, 0.002075190753847693, 0.13098903), 0.472314711131),
        (fi.NoncentralChiSquare(100, 100), 0.4815),  # at the mean, where the contour meets its pole
        (fi.Wald(1, 1e-30), 1 - 1e-15),
    ],
    ids=repr,
)
@pytest.mark.parametrize("size", [1, 100, 100_000])
def test_ill_conditioned_quantiles_meet_the_bound(X, u, size, tails):
    x = X.ppf(np.full(size, u))[0]
    assert_within_bound(tails, X, x, min(u, 1 - u), upper=u > 0.5)


@pytest.mark.parametrize(
    ("mu", "kappa"), [(2, 200), (-1.9, 900), (0.6, 300), (25.9, 230), (28.276, 3.5e6), (-4e7, 150)]
)
def test_quantiles_in_the_gap_opposite_a_von_mises_mode_meet_the_bound(mu, kappa, tails):
    X, mode = fi.VonMises(mu, kappa), math.atan2(math.sin(mu), math.cos(mu))
    upper = mode < 0
    before_gap = float(tails(X, mode - math.copysign(pi, mode))[upper])
    for p in before_gap * (1 + np.array([-1e-12, 0, 1e-12])):
        for size in (1, 5000):
            x = (X.isf if upper else X.ppf)(np.full(size, p))[0]
            assert_within_bound(tails, X, x, p, upper=upper)


@pytest.mark.parametrize(
    ("X", "loc"), [(fi.VonMises(0.3, 3000), 0.3), (fi.TruncatedNormal(-1, 50, 20), 20)], ids=repr
)
def test_where_a_tail_crosses_zero_the_bound_is_relative_to_the_location(X, loc, tails):
    for near_zero in (-1e-4, 0, 1e-9):
        p = float(tails(X, near_zero)[0])
        assert_within_bound(tails, X, X.ppf(p), p, upper=False, loc=loc)


@pytest.mark.parametrize(
    ("X", "cuts"),
    [
        (fi.TruncatedNormal(1000, inf), [1000, 1000.002, 1000.01, 1000.06]),
        (fi.TruncatedNormal(5, 5 + 1e-9), [5, 5 + 1e-9]),
        (fi.TruncatedNormal(-inf, 1, 0.5, 2), [-25, -8, -2, 1]),
        (fi.VonMises(0.5, 0), [-pi, pi]),
        (fi.VonMises(-2.5, 4), [-pi, -1, 1, pi]),
        (fi.VonMises(pi, 50), [-pi, -2.5, -1.5, 1.5, 2.5, pi]),
        (fi.VonMises(1, 1e6), [0.988, 0.997, 1.003, 1.012]),
    ],
    ids=repr,
)
def test_moments_match_quadrature(X, cuts):
    with mp.workdps(35):
        moments = [
            mp.quad(lambda x, k=k: exact_density(X, x) * x**k, cuts, method="gauss-legendre")
            for k in range(3)
        ]
        mean = moments[1] / moments[0]
        std = mp.sqrt(moments[2] / moments[0] - mean**2)
    assert_allclose(X.mean(), float(mean), rtol=1e-13, atol=1e-13 * float(std))
    assert_allclose(X.std(), float(std), rtol=1e-12)


def wide_parameters(family, rng, decades, n):
    def magnitude():
        return 10 ** rng.uniform(-decades, decades, n)

    if family == "VonMises":
        return rng.uniform(-4, 4, n) * rng.integers(2, size=n), magnitude()
    if family == "TruncatedNormal":
        low, loc = (magnitude() * rng.integers(-1, 2, n) for _ in range(2))
        high = np.where(rng.random(n) < 0.2, inf, np.nextafter(low + magnitude(), inf))
        return low, high, loc, magnitude()
    return [magnitude() for _ in range(3 if family == "NoncentralF" else 2)]


FAMILIES = ["TruncatedNormal", "Wald", "VonMises", "NoncentralChiSquare", "NoncentralF"]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("decades", [2, 12, 80])
def test_quantiles_invert_the_tails_at_any_parameters(family, decades):
    rng, n = np.random.default_rng(decades), 600
    parameters = wide_parameters(family, rng, decades, n)
    X = getattr(fi, family)(*parameters)
    p = 0.5 * 10 ** (-300 * rng.random(n) ** 6)
    slack = 2e-15 * (8 - np.log(p))
    for x, tail, sign in [(X.ppf(p), X.cdf, 1), (X.isf(p), X.sf, -1)]:
        inside = np.minimum(x, 1e308)
        step = sign * (1e-12 * abs(inside) + 3e-308)
        before, after = (np.where(s > 0, x, inside) + s for s in (-step, step))
        assert np.all(tail(before) <= p * (1 + slack))
        assert np.all(tail(after) >= p * (1 - slack))
        assert not np.isnan(X.logpdf(x)).any()
    order = rng.permutation(n)
    shuffled = getattr(fi, family)(*(values[order] for values in parameters))
    assert_array_equal(shuffled.ppf(p[order]), X.ppf(p)[order])


@pytest.mark.parametrize("nonc", [1e4, 1e12, 1e17, 1e19, 1e200])
def test_a_huge_noncentrality_with_one_degree_is_a_squared_normal(nonc):
    u = np.append(np.linspace(0.01, 0.99, 99), [1e-200, 1e-12])
    expected = fi.Normal(math.sqrt(nonc)).ppf(u) ** 2
    assert_allclose(fi.NoncentralChiSquare(1, nonc).ppf(u), expected, rtol=1e-13)
    assert_allclose(fi.NoncentralF(1, 1e40, nonc).ppf(u), expected, rtol=1e-13)


def test_the_least_subnormal_is_an_ordinary_argument():
    assert fi.Wald(1e300, 1e-20).isf(5e-324) == inf
    assert_allclose(fi.NoncentralChiSquare(1e-60, 1).cdf(5e-324), math.exp(-0.5), rtol=1e-14)


def test_values_that_other_samplers_get_wrong():
    assert_allclose(fi.TruncatedNormal(9, inf).ppf(0.5), 9.0757870654918, rtol=1e-14)
    rng = fi.default_rng(0)
    for mu, size in [(100, 9), (100, 10_000), ([100] * 1000, None)]:
        x = rng.vonmises(mu, 1e7, size)
        assert_allclose(x, 100 - 32 * pi, atol=2e-3)
    assert_allclose(rng.vonmises(1e22, inf), float(mp.arg(mp.expj(mpf(1e22)))), rtol=1e-15)
    assert not np.isnan(rng.noncentral_f(1e-3, 1e-3, 1.0, 1000)).any()
    assert not np.isnan(rng.noncentral_f(1e-3, 1e-3, np.ones(1000))).any()
    assert_allclose(rng.noncentral_chisquare(0.5, np.full(1000, 1e20)), 1e20, rtol=2e-9)


@pytest.mark.parametrize(
    ("method", "parameters", "expected"),
    [
        ("wald", (2, inf), 2),
        ("wald", (inf, 2), nan),
        ("wald", (nan, 2), nan),
        ("wald", (2, nan), nan),
        ("vonmises", (2, inf), 2),
        ("vonmises", (inf, 2), nan),
        ("vonmises", (nan, 2), nan),
        ("vonmises", (2, nan), nan),
        ("noncentral_chisquare", (inf, 2), inf),
        ("noncentral_chisquare", (2, inf), inf),
        ("noncentral_chisquare", (nan, 2), nan),
        ("noncentral_chisquare", (2, nan), nan),
        ("noncentral_f", (2, 2, inf), inf),
        ("noncentral_f", (inf, 2, 2), nan),
        ("noncentral_f", (2, inf, 2), nan),
        ("noncentral_f", (2, nan, 2), nan),
        ("noncentral_f", (2, 2, nan), nan),
    ],
)
def test_infinite_and_nan_parameters_give_what_numpy_gives(method, parameters, expected):
    if np.lib.NumpyVersion(np.__version__) >= "2.4.0":  # earlier versions have another wald
        assert_array_equal(getattr(np.random.default_rng(0), method)(*parameters), expected)
    draw = getattr(fi.default_rng(0), method)
    for size in (None, 100, 70_000):
        assert_array_equal(draw(*parameters, size), expected)
    x = draw(*(np.tile([value, 1.5], 500) for value in parameters))
    assert_array_equal(x[::2], expected)
    assert np.isfinite(x[1::2]).all()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ((1, 1), "low must be < high"),
        ((inf, inf), "low must be < high"),
        ((np.arange(20), 16.5), r"low must be < high.* at index \[17\]"),
        ((nan, 1), "low is nan"),
        ((0, 1, inf), "loc is inf"),
        ((0, 1, 0, [1, -1]), r"scale\[1\] is -1"),
        ((1, 1, 0, 5e-324), "low must be < high"),
        ((0, 1e-200, 0, 1e200), "in units of scale"),
        ((1e200, inf, 0, 1e-200), "in units of scale"),
    ],
)
def test_truncated_normal_is_strict(parameters, message):
    rng = fi.default_rng(0)
    for function in (rng.truncated_normal, fi.TruncatedNormal):
        with pytest.raises(ValueError, match=message):
            function(*parameters)
    assert rng.random() == fi.default_rng(0).random()


@pytest.mark.parametrize("size", [1, 200_000])
def test_a_truncated_normal_of_scale_zero_draws_the_point_nearest_to_loc(size):
    rng = fi.default_rng(0)
    for loc, expected in [(-3, 1), (1, 1), (1.5, 1.5), (2, 2), (9, 2)]:
        assert (rng.truncated_normal(1, 2, loc, 0, size) == expected).all()
    x = rng.truncated_normal(0, inf, [1, 2], [0, 1], (size, 2))
    assert (x[:, 0] == 1).all()
    assert (x[:, 1] != 2).all()
    with pytest.raises(ValueError, match="scale is 0"):
        fi.TruncatedNormal(0, 1, 0, 0)


def test_tables_that_differ_only_in_scale_are_kept_apart():
    u = np.full(200_000, 0.3)
    for scale in (1, 2, 1):
        X = fi.TruncatedNormal(0, 5, 1, scale)
        assert_allclose(X.ppf(u)[0], X.ppf(0.3), rtol=1e-12)


@pytest.mark.parametrize("size", [600, 60_000])
def test_von_mises_quantiles_from_the_surface_meet_the_bound(size):
    rng = np.random.default_rng(0)
    kappa = np.append(0, 10 ** rng.uniform(-4, 4, size - 1))
    u = np.where(
        rng.random(size) < 0.5, rng.uniform(0, 0.499, size), 2 ** rng.uniform(-53, -2, size)
    )
    X = fi.VonMises(0, kappa)
    x = X.ppf(u)
    assert (X.cdf(x * (1 + 1e-12)) <= u).all()
    assert (X.cdf(x * (1 - 1e-12)) >= u).all()


def test_a_lone_von_mises_quantile_has_the_bits_that_it_has_among_others():
    rng = np.random.default_rng(1)
    mu, kappa, u = rng.uniform(-4, 4, 500), 10 ** rng.uniform(-3, 6, 500), rng.random(500) ** 9
    alone = [fi.VonMises(*row[:2]).ppf(row[2]) for row in zip(mu, kappa, u, strict=True)]
    assert_array_equal(fi.VonMises(mu, kappa).ppf(u), alone)


@pytest.mark.parametrize("family", [fi.NoncentralChiSquare, fi.NoncentralF])
def test_noncentral_curves_match_the_solver(family):
    rng = np.random.default_rng(6)
    for _ in range(300):
        dfs = 10 ** rng.uniform(-0.5, 3.5, 1 + (family is fi.NoncentralF))
        nonc, z = 10 ** rng.uniform(-2, 5), np.linspace(-5, 5, 41) + rng.uniform(0, 0.25)
        solved = family(*dfs, np.full(z.shape, nonc)).from_normal(z)
        assert_allclose(family(*dfs, nonc).from_normal(z), solved, rtol=2e-13)
        few = rng.integers(z.size, size=4)  # these get narrower cells
        assert_allclose(family(*dfs, nonc).from_normal(z[few]), solved[few], rtol=2e-13)


@pytest.mark.parametrize(
    ("family", "values"),
    [(fi.NoncentralChiSquare, [0.7, 90]), (fi.NoncentralF, [3, 0.9, 40]), (fi.Beta, [0.2, 30])],
)
def test_a_cell_has_the_same_bits_whichever_cells_come_with_it(family, values):
    def evict():
        for a in range(1, 1000):
            fi.Beta(a, 1.0).ppf(0.5)

    X, z = family(*values), np.linspace(-8, 8, 40)
    together = X.from_normal(z)
    evict()
    assert_array_equal([X.from_normal(np.full(40, each))[0] for each in z], together)


@pytest.mark.parametrize("size", [1, 500, 5000])
def test_wald_quantiles_on_and_off_the_surface_meet_the_bound(size, tails):
    rng = np.random.default_rng(7)
    for shape in [1.63e-5, 1.64e-5, 0.00404, 1e19, 1e21, *10 ** rng.uniform(-6, 6, 40)]:
        mean, z = 10 ** rng.uniform(-100, 100), 3 * rng.normal()
        X = fi.Wald(mean, mean * shape)
        scales = np.full(size, mean * shape) if size > 1 else mean * shape
        x = np.ravel(fi.Wald(mean, scales).from_normal(z))[0]
        low, high = (tails(X, x * (1 + sign * 1e-12))[0] for sign in (-1, 1))
        with mp.workdps(70):
            assert low <= mp.ncdf(z) <= high


@pytest.mark.parametrize("family", [fi.Beta, fi.F, fi.NoncentralChiSquare, fi.NoncentralF])
def test_curves_of_tiny_shapes_match_the_solver(family):
    rng, z = np.random.default_rng(8), np.linspace(-3, 3, 400)
    for _ in range(150):
        values = [*rng.permutation([10 ** rng.uniform(-2.7, -1), 10 ** rng.uniform(-2, 4.5)])]
        values += [10 ** rng.uniform(-1, 2)] * (family is fi.NoncentralF)
        X = family(*values[:-1], np.full(z.shape, values[-1]))
        x, solved = family(*values).from_normal(z), X.from_normal(z)
        inside = (solved > 1e-80) & (solved < (0.5 if family is fi.Beta else 1e80))
        # Half of the promised bound, of which the solver may take the other half.
        shift = 2.0**-49 * np.minimum(X.cdf(solved), X.sf(solved))[inside] / X.pdf(solved)[inside]
        assert np.all(abs(x[inside] - solved[inside]) <= 0.5 * (1e-12 * solved[inside] + shift))


def test_a_noncentral_f_with_a_tiny_denominator_meets_the_bound(tails):
    X = fi.NoncentralF(23000, 0.034, 4.9)
    assert abs(tails(X, X.isf(0.13))[1] / 0.13 - 1) < 0.017 * 1e-12 + 2.0**-49
