"""The gamma, chi-square, beta, F and t laws, against mpmath and against each other's paths."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fastinv as fi

pytestmark = pytest.mark.kernels

TABLE_SIZE = 10_000  # a call of this size is served by a table


def log_uniform(rng, low, high, size):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def exact_beta_tails(a, b, x, y):
    """Sum the hypergeometric series, whose terms are positive, from the nearer end."""
    if x * (b + 1) > y * (a + 1):
        return exact_beta_tails(b, a, y, x)[::-1]
    total, term, n = 0, mp.one, 0
    while term > total * 1e-40:
        total, term, n = total + term, term * (a + b + n) / (a + 1 + n) * x, n + 1
    lower = total * x**a * y**b / (a * mp.beta(a, b))
    return lower, 1 - lower


@mp.workdps(60)
def exact(law, x):
    """Return the CDF, the survival function and the log density."""
    x, (first, *rest) = mpf(x), map(mpf, law.params.values())
    if isinstance(law, fi.Gamma | fi.ChiSquare):
        a, scale = (first, rest[0]) if rest else (first / 2, 2)
        x /= scale
        tails = mp.gammainc(a, 0, x, regularized=True), mp.gammainc(a, x, regularized=True)
        return *tails, (a - 1) * mp.log(x) - x - mp.loggamma(a) - mp.log(scale)
    if isinstance(law, fi.Beta):
        a, b, top, bottom, jacobian = first, rest[0], x, 1 - x, x * (1 - x)
    elif isinstance(law, fi.F):
        a, b, top, bottom, jacobian = first / 2, rest[0] / 2, first * x, rest[0], x
    else:
        a, b, top, bottom, jacobian = mpf(0.5), first / 2, x * x, first, abs(x)
    p, q = top / (top + bottom), bottom / (top + bottom)
    lower, upper = exact_beta_tails(a, b, p, q)
    if isinstance(law, fi.StudentT):
        lower, upper = (upper / 2, 1 - upper / 2)[:: 1 if x < 0 else -1]
    return lower, upper, a * mp.log(p) + b * mp.log(q) - mp.log(mp.beta(a, b) * jacobian)


LAWS = [
    *(fi.Gamma(a, 0.3) for a in (1e-8, 0.03, 0.2, 1, 5.43, 11.9, 12.1, 700)),
    fi.ChiSquare(3),
    *(fi.Beta(*p) for p in [(1e-8, 3e-8), (0.05, 40), (1, 1), (0.5, 0.5), (30, 45), (200, 0.7)]),
    *(fi.F(*p) for p in [(0.01, 0.3), (2, 7), (90, 400), (3, 1e3)]),
    *(fi.StudentT(df) for df in (0.05, 1, 3, 250)),
]


@pytest.mark.parametrize("law", LAWS, ids=repr)
def test_tails_and_density_match_mpmath(law):
    p = np.array([1e-300, 1e-40, 1e-9, 1e-3, 0.1, 0.3, 0.45])
    x = np.concatenate([law.ppf(p), law.isf(p), [1e-200, 1e-5, 0.4, 0.9]])
    x = x[(abs(x) > 1e-300) & (abs(x) < min(1e300, law.support()[1]))]
    for point, cdf, sf, logpdf in zip(x, law.cdf(x), law.sf(x), law.logpdf(x), strict=True):
        lower, upper, log_density = exact(law, point)
        for value, truth in (cdf, lower), (sf, upper):
            if truth > 1e-305:
                assert abs(value / truth - 1) < 2e-14 - 1e-15 * mp.log(truth), point
        assert abs(logpdf - log_density) < 2e-14 + 2e-15 * abs(log_density), point


def test_the_tails_are_smooth_where_the_fraction_changes_sides():
    law, x = fi.Gamma(5.43), 6.43 + np.array([-1e-4, -1e-9, -1e-15, 0, 1e-15, 1e-9])
    assert_allclose(law.cdf(x), [float(exact(law, point)[0]) for point in x], rtol=1e-14)


@pytest.mark.parametrize("shape", [1e12, 1e18])
@mp.workdps(60)
def test_a_huge_shape_keeps_the_digits_that_dividing_by_the_scale_rounds(shape):
    # Edgeworth's series, whose next term is of order shape**-1.5.
    x = 0.3 * (shape + shape**0.5 * np.array([-2.0, 0.1, 1.5]))
    for point, value in zip(x, fi.Gamma(shape, 0.3).cdf(x), strict=True):
        z = (mpf(point) / 0.3 - shape) / mp.sqrt(shape)
        second = (z**3 - 3 * z) / 4 + (z**5 - 10 * z**3 + 15 * z) / 18
        truth = mp.ncdf(z) - mp.npdf(z) * ((z * z - 1) / 3 / mp.sqrt(shape) + second / shape)
        assert abs(value / truth - 1) < 1e-14


@pytest.mark.parametrize(("low", "high"), [(1e-150, 1e150), (1e-20, 1e20), (1e-3, 1e3), (0.5, 30)])
def test_the_solver_brackets_its_probability(low, high):
    rng = np.random.default_rng(1)
    law = fi.F(*log_uniform(rng, low, high, (2, 20_000)))
    p = 0.5 * 10 ** -(rng.random(20_000) * rng.choice([1, 3, 20, 300], 20_000))
    x = law.ppf(p)
    assert np.all((law.cdf(np.minimum(x, 1e300) * (1 - 5e-13)) <= p * (1 + 1e-13)) | (x < 1e-300))
    assert np.all((law.cdf(np.maximum(x, 1e-300) * (1 + 5e-13)) >= p * (1 - 1e-13)) | (x > 1e300))


def assert_close(x, truth):
    ordinary = (abs(truth) > 1e-300) & (abs(truth) < 1e300)
    value, wanted = x[ordinary], truth[ordinary]
    # Both come from a logarithm, which each rounds.
    assert np.all(abs(value / wanted - 1) < 3e-13 + 1e-15 * abs(np.log(abs(wanted))))
    assert_allclose(*(np.clip(abs(y[~ordinary]), 1e-299, 1e299) for y in (x, truth)))


@pytest.mark.parametrize(("low", "high"), [(1e-3, 0.1), (0.1, 10), (10, 1e12)])
def test_the_surfaces_match_the_solver(low, high):
    rng = np.random.default_rng(2)
    a, z = log_uniform(rng, low, high, 20_000), 3 * rng.normal(size=20_000)
    assert_close(fi.Gamma(a).from_normal(z), a * fi.F(2 * a, 1e100).from_normal(z))
    q = stats.norm.sf(abs(z))
    squares = fi.F(1, a).isf(2 * q)
    finite = squares < 1e300
    assert_close(fi.StudentT(a).isf(q)[finite], np.sqrt(squares[finite]))


@pytest.mark.parametrize("size", [1, 30, 500, TABLE_SIZE])
@pytest.mark.parametrize("family", [fi.Gamma, fi.Beta, fi.F, fi.StudentT])
def test_curves_and_tables_match_arrays_of_parameters(family, size):
    rng = np.random.default_rng(3)
    for values in log_uniform(rng, 5e-3, 1e3, (12, 1 if family is fi.StudentT else 2)):
        z = 3 * rng.normal(size=size)
        arrays = family(*np.outer(values, [1, 1])[:, :, None])
        assert_close(family(*values).from_normal(z), arrays.from_normal(z)[0])


@pytest.mark.parametrize("family", [fi.Gamma, fi.Beta])
def test_a_value_ignores_its_neighbours(family):
    rng = np.random.default_rng(4)
    a, b = log_uniform(rng, 1e-4, 1e4, (2, 5000))
    u, order = rng.random(5000) ** 5, rng.permutation(5000)
    law, shuffled = family(a, b), family(a[order], b[order])
    x = law.ppf(u)
    assert_array_equal(shuffled.ppf(u[order]), x[order])
    assert_array_equal(shuffled.sf(x[order]), law.sf(x)[order])


@pytest.mark.parametrize("size", [1, 30, 1000, TABLE_SIZE])
def test_the_bits_do_not_depend_on_the_cache_or_on_other_threads(size):
    def draw(_):
        rng = fi.default_rng(5)
        return [rng.beta(0.3, 2.125, size), rng.standard_t(0.777, size)]

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(draw, range(4))
    for a in range(1, 1000):  # evicts every plan
        fi.Beta(a, 1.0).ppf(0.5)
    for other in [*others, draw(0)]:
        assert_array_equal(other, first)


def test_inputs_that_other_samplers_get_wrong():
    assert fi.StudentT(3).ppf(1e-250) == pytest.approx(-2.22576982382244e83, rel=1e-12)
    for dfnum in 1e-3, np.full(TABLE_SIZE, 1e-3):
        assert not np.isnan(fi.default_rng(0).f(dfnum, 1e-3, TABLE_SIZE)).any()
    law = fi.Gamma(2)
    assert abs(exact(law, law.from_normal(8.3))[1] / mp.ncdf(-8.3) - 1) < 1e-12


def test_a_large_scale_rescues_a_quantile_that_would_underflow():
    law = fi.Gamma(0.5, 1e90)
    for size in 1, TABLE_SIZE:
        assert_allclose(law.ppf(np.full(size, 1e-170)), np.pi / 4 * 1e-250, rtol=1e-12)
    assert law.cdf(np.pi / 4 * 1e-250) == pytest.approx(1e-170, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("law", "peer"),
    [
        *((fi.Gamma(a, 2), stats.gamma(a, scale=2)) for a in (0.5, 1, 3)),
        (fi.ChiSquare(2), stats.chi2(2)),
        *((fi.Beta(a, b), stats.beta(a, b)) for a, b in [(0.5, 1), (1, 3), (2, 0.5)]),
        *((fi.F(m, n), stats.f(m, n)) for m, n in [(1, 2), (2, 3), (5, 9)]),
        *((fi.StudentT(df), stats.t(df)) for df in (1.5, 5)),
    ],
    ids=lambda value: repr(value) if isinstance(value, fi.Distribution) else "",
)
def test_ends_and_moments_match_scipy(law, peer):
    x = np.array([-np.inf, -1, -0.0, 0, 1, 2, np.inf, np.nan])
    with np.errstate(all="ignore"):
        density = np.where(np.isinf(x), 0, peer.pdf(x))
        assert_allclose([law.cdf(x), law.sf(x)], [peer.cdf(x), peer.sf(x)], rtol=1e-13)
    assert_allclose(law.pdf(x), density, rtol=1e-13)
    assert_allclose([law.mean(), law.std()], [peer.mean(), peer.std()], rtol=1e-14)
    assert law.support() == peer.support()


def test_a_scale_of_zero_is_a_point_mass():
    law, x = fi.Gamma(2, 0), [-1, 0, 1]
    assert_array_equal([law.cdf(x), law.sf(x), law.pdf(x)], [[0, 1, 1], [1, 0, 0], [0, np.inf, 0]])
    assert_array_equal(law.ppf([0, 0.3, 1]), 0)


@pytest.mark.parametrize("shape", [0, -1, np.inf, np.nan, 1e-200, 1e200])
def test_classes_refuse_shapes_out_of_range(shape):
    with pytest.raises(ValueError, match=r"b must be in \[1e-150, 1e150\]"):
        fi.Beta(1, shape)


@pytest.mark.parametrize("size", [3, TABLE_SIZE])
@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize(
    ("method", "values"),
    [
        *(("gamma", p) for p in [(0, 1), (np.inf, 1), (np.nan, 1), (2, 0), (2, np.nan)]),
        *(("gamma", p) for p in [(0, np.inf), (1e-300, 1), (1e300, 1)]),
        *((name, (df,)) for name in ("chisquare", "standard_t") for df in (np.inf, np.nan)),
        *((name, p) for name in ("beta", "f") for p in [(np.inf, 1), (1, np.inf), (1, np.nan)]),
        ("beta", (1e300, 3e300)),
        ("f", (1e150, 3e150)),
    ],
)
def test_degenerate_parameters_give_what_numpy_gives(method, values, as_array, size):
    values = [np.full(size, value) if as_array else value for value in values]
    ours, theirs = (getattr(m.default_rng(0), method)(*values, size) for m in (fi, np.random))
    assert_allclose(ours, theirs, rtol=1e-15)


@pytest.mark.parametrize("unit", [1e-8, 1e-200, 1e-310])
def test_minute_shapes_keep_their_ratio(unit):
    rng, n = fi.default_rng(6), 40_000
    for x in (
        rng.beta(unit, 3 * unit, n),
        rng.beta(np.full(n, unit), 3 * unit),
        rng.dirichlet([unit, 3 * unit], n)[:, 0],
    ):
        assert abs(x.mean() - 0.25) < 0.01


@pytest.mark.parametrize("bits", [fi.Xoshiro256x16, np.random.PCG64])
@pytest.mark.parametrize(("method", "family"), [("beta", fi.Beta), ("f", fi.F)])
def test_draws_from_two_gammas_fit_their_law(method, family, bits):
    a, b = log_uniform(np.random.default_rng(7), 0.3, 300, (2, 100_001))
    x = getattr(fi.Generator(bits(7)), method)(a, b)
    assert stats.kstest(family(a, b).cdf(x), "uniform").pvalue > 1e-3


@pytest.mark.parametrize(("method", "degrees"), [("beta", 1), ("f", 2)])
def test_long_rows_of_two_gammas_are_the_ratio_of_their_inversions(method, degrees):
    a, b = np.array([[0.14, 0.15, 0.15, 2, 1e9, 3], [3, 0.15, 1e6, 5, 1e9, 0.14]])[:, :, None]
    x = getattr(fi.default_rng(7), method)(degrees * a, degrees * b, (6, TABLE_SIZE))
    u = fi.default_rng(7).random((6, TABLE_SIZE, 2))
    top, bottom = fi.Gamma(a).ppf(u[..., 0]), fi.Gamma(b).ppf(u[..., 1])
    assert_allclose(x, top / (top + bottom) if method == "beta" else top / bottom * b / a, 3e-12)


@pytest.mark.parametrize("size", [7, 600, TABLE_SIZE])
def test_gamma_shapes_of_zero_give_zero_and_leave_the_others_alone(size):
    shape = log_uniform(np.random.default_rng(1), 0.05, 50, size)
    kept = np.arange(size) % 3 > 0
    x = fi.default_rng(2).gamma(shape * kept, 2.0)
    assert_array_equal(x, fi.default_rng(2).gamma(shape, 2.0) * kept)
    for zero in (0, np.zeros(size)):
        assert_array_equal(fi.default_rng(2).gamma(zero, 1.7e308, size), 0)


@pytest.mark.parametrize("alpha", [[0.5, 2, 30], [0.02, 0.03, 0.04], [0.3, 0, 0.01]])
def test_dirichlet_has_beta_margins(alpha):
    x, alpha = fi.default_rng(8).dirichlet(alpha, 100_000), np.array(alpha)
    assert_allclose(x.sum(axis=1), 1, rtol=1e-15)
    assert_array_equal(x[:, alpha == 0], 0)
    edges = np.array([1e-30, 1e-5, 0.01, 0.05, 0.5, 0.9, 0.999])
    for a, column in zip(alpha[alpha > 0], x.T[alpha > 0], strict=True):
        shares = (column[:, None] <= edges).mean(axis=0)
        assert_allclose(shares, stats.beta.cdf(edges, a, alpha.sum() - a), atol=6e-3)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_dirichlet_fills_out(dtype, order):
    alpha, out = [1, 2, 3], np.empty((300, 300, 3), dtype, order)
    assert fi.default_rng(9).dirichlet(alpha, out=out) is out
    assert_array_equal(out, fi.default_rng(9).dirichlet(alpha, (300, 300)).astype(dtype))


@pytest.mark.parametrize(
    "alpha", [[], [0, 0], [np.nan, 0.01], [np.inf, 1], [0, 0.01], [4], [-0.0, 1], [0.01, -0.0]]
)
@pytest.mark.parametrize("size", [None, 0, (2, 1)])
def test_degenerate_dirichlet_gives_what_numpy_gives(alpha, size):
    ours, theirs = (m.default_rng(0).dirichlet(alpha, size) for m in (fi, np.random))
    assert_allclose(ours, theirs, rtol=1e-15, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_dirichlet_refuses_bad_input_without_drawing(dtype):
    rng = fi.default_rng(10)
    with pytest.raises(ValueError, match=r"alpha\[1\] is -0.01"):
        rng.dirichlet([0.05, -0.01], 2, dtype=dtype)
    with pytest.raises(ValueError, match="one dimension"):
        rng.dirichlet([[1, 2]], dtype=dtype)
    with pytest.raises(ValueError, match="size must match"):
        rng.dirichlet([1, 2], out=np.empty((4, 3), dtype))
    assert rng.random() == fi.default_rng(10).random()


@pytest.mark.parametrize("size", [3000, 100_000])
def test_both_kinds_of_cells_of_a_surface_meet_the_bound(size):
    rng = np.random.default_rng(0)
    shape = 10 ** rng.uniform(-1.2, 4, size)
    u = np.where(
        rng.random(size) < 0.5, rng.uniform(0, 0.49, size), 2 ** rng.uniform(-53, -2, size)
    )
    for X in (fi.Gamma(shape), fi.StudentT(4 * shape)):
        for quantile, tail in ((X.ppf, X.cdf), (X.isf, X.sf)):
            x = quantile(u)
            ends = np.sort([tail(x * (1 - 1e-12)), tail(x * (1 + 1e-12))], axis=0)
            assert ((ends[0] <= u) & (u <= ends[1])).all()
