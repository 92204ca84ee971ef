"""The methods of a frozen SciPy law, on every kind of distribution, and SciPy's own laws."""

import math
import pickle
import threading

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi
from fastinv._families.scipy_twins import family_of

# Ours, and the same law in SciPy.
PAIRS = {
    "family": lambda: (fi.Gamma(2.5, 2), stats.gamma(2.5, 0, 2)),
    "moved family": lambda: (fi.StudentT(9, 1, 3), stats.t(9, 1, 3)),
    "stretched beta": lambda: (fi.Beta(2, 3, -1, 4), stats.beta(2, 3, -1, 4)),
    "affine": lambda: (3 * fi.Weibull(1.5) + 1, stats.weibull_min(1.5, 1, 3)),
    "root": lambda: (np.sqrt(fi.ChiSquare(5)), stats.chi(5)),
    "truncated": lambda: (fi.Exponential().truncate(0, 3), stats.truncexpon(3)),
    "fold": lambda: (abs(fi.Normal()), stats.halfnorm()),
    "density": lambda: (fi.from_pdf(lambda x: x * np.exp(-x), (0, np.inf)), stats.gamma(2)),
    "counts": lambda: (fi.Poisson(3) + 2, stats.poisson(3, 2)),
    "categorical": lambda: (fi.Categorical([1, 3, 3, 1]), stats.binom(3, 0.5)),
    "halves": lambda: (
        fi.Binomial(9, 0.3) + 0.5,
        stats.rv_discrete(values=(np.arange(10) + 0.5, stats.binom(9, 0.3).pmf(range(10)))),
    ),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_summaries_match_scipy(kind):
    X, peer = PAIRS[kind]()
    assert_allclose(X.stats("mvsk"), peer.stats(moments="mvsk"), rtol=1e-8, atol=1e-10)
    assert X.stats("km") == (X.mean(), X.stats("k"))
    assert X.stats() == (X.expect(), X.var())
    assert_allclose([X.moment(k) for k in range(6)], [peer.moment(k) for k in range(6)], rtol=1e-7)
    assert_allclose(X.entropy(), peer.entropy(), rtol=1e-8)
    assert_allclose(X.interval([0, 0.9, 1])[1], peer.interval([0, 0.9, 1])[1], rtol=1e-9)
    assert_allclose(X.interval(0.9), peer.interval(0.9), rtol=1e-9)
    for options in ({}, {"lb": 1, "ub": 3}, {"lb": 2, "conditional": True}):
        if kind != "halves" or not options:
            expected = peer.expect(lambda x: np.cos(x / 3), **options)
            assert_allclose(X.expect(lambda x: math.cos(x / 3), **options), expected, rtol=1e-7)
    x = X.ppf([0.2, 0.7])
    assert_allclose([X.logcdf(x), X.logsf(x)], [peer.logcdf(x), peer.logsf(x)], rtol=1e-9)
    assert X.u_error < 1e-11


def test_summaries_broadcast():
    shapes, scales = np.array([[2.0], [5.0]]), np.array([1.0, 2.0, 3.0])
    for X in (fi.InverseGamma(shapes + 6, scales), scales / fi.Gamma(shapes + 6)):
        peer = stats.invgamma(shapes + 6, 0, scales)
        assert_allclose(X.stats("mvsk"), peer.stats("mvsk"), rtol=1e-8)
        assert_allclose(X.entropy(), peer.entropy(), rtol=1e-10)
        assert_allclose(X.moment(5), scales**5 / special.poch(shapes + 1, 5), rtol=1e-10)
        assert_allclose(X.expect(np.log), np.log(scales) - special.digamma(shapes + 6), rtol=1e-10)
    assert fi.InverseGamma(shapes, scales).u_error < 1e-13


def test_expectations_that_are_easy_to_miss():
    assert_allclose(
        fi.Poisson(1e4).expect(lambda k: k == 10_037), stats.poisson.pmf(10_037, 1e4), 1e-9
    )
    assert_allclose(fi.Zipf(2).expect(lambda k: k == 500), 6 / np.pi**2 / 500**2, rtol=1e-12)
    assert_allclose(fi.Poisson(2).expect(np.exp), np.exp(2 * (np.e - 1)), rtol=1e-13)
    assert_allclose(fi.Geometric(0.99).expect(lambda k: np.exp(4 * k)), 0.99 / (np.exp(-4) - 0.01))
    assert_allclose(fi.Normal().expect(np.exp), np.exp(0.5), rtol=1e-12)
    assert_allclose(fi.Normal().expect(lambda x: 1, lb=30), special.ndtr(-30), rtol=1e-10)
    assert_allclose(fi.Binomial(3, 0.5).expect(lambda k: [5, 1, 1, 5][k]), 2, rtol=1e-14)
    assert fi.Uniform().expect(lb=2) == 0
    mixed = fi.Mixture([fi.Normal(), fi.Categorical([1], values=[0.3])], [0.999, 0.001])
    assert_allclose(mixed.expect(lambda x: x == 0.3), 0.001, rtol=1e-10)
    assert_allclose(mixed.expect(lambda x: x != 0.3), 0.999, rtol=1e-10)
    clipped = fi.Uniform(-1, 1).clip(0)
    assert_allclose(clipped.expect(lambda x: x > 0), 0.5, rtol=1e-12)
    assert_allclose(clipped.expect(lambda x: x**-0.5 if x else 0), 1, rtol=1e-6)
    assert_allclose(
        fi.DiscreteUniform(0, 7 * 10**5).expect(lambda k: k % 7 == 0), 1 / 7, rtol=1e-13
    )
    assert_allclose(
        (10**9 * fi.Poisson(2)).expect(lambda k: k == 10**9), 2 * np.exp(-2), rtol=1e-13
    )
    with pytest.raises(ValueError, match="jump from one integer to the next"):
        fi.DiscreteUniform(0, 10**9).expect(lambda k: k % 2)


def test_rough_functions_of_many_integers_are_summed_or_refused():
    assert_allclose(fi.DiscreteUniform(0, 5 * 10**6).expect(lambda k: k % 1000 == 0), 1e-3, 1e-12)
    with pytest.raises(ValueError, match="jump from one integer to the next"):
        fi.DiscreteUniform(0, 10**9).expect(lambda k: k % 500 == 0)
    assert_allclose(fi.DiscreteUniform(0, 10**9).expect(lambda k: k < 3e8), 0.3, 1e-11)


def test_expectations_of_functions_with_poles():
    Z, U = fi.Normal(), fi.Uniform()
    mean_log = -(np.euler_gamma + math.log(2)) / 2
    inner_log = float(2 * mpmath.quad(lambda x: mpmath.log(x) * mpmath.npdf(x), [0, 1]))
    for X, func, expected in [
        (Z, lambda x: np.log(abs(x)), mean_log),
        (Z, lambda x: math.log(abs(x)), mean_log),
        (Z + 1000, lambda x: np.log(abs(x - 1000)), mean_log),
        (Z, lambda x: np.sin(x) / x, math.sqrt(math.pi / 2) * math.erf(0.5**0.5)),
        (Z, lambda x: abs(x) ** -0.5, math.gamma(0.25) / 2**0.25 / math.pi**0.5),
        (U, lambda u: np.log1p(-u), -1),
        (U, lambda u: (1 - u) ** -0.5, 2),
        (U, lambda u: u**-0.999, 1000),
        (U, lambda u: np.log(u / (1 - u)) ** 2, math.pi**2 / 3),
        (fi.Gamma(0.1), np.log, special.digamma(0.1)),
        (fi.Beta(0.5, 0.5), lambda p: -p * np.log(p) - (1 - p) * np.log(1 - p), math.log(4) - 1),
        (fi.Exponential(), lambda x: 1 / x, np.inf),
        (U, lambda u: 1 / (1 - u), np.inf),
        (Z + 1, lambda x: x**-2.0, np.inf),
        (Z, lambda x: (x - 0.3) ** -2.0, np.inf),
        (Z, lambda x: np.where(x > 1, np.inf, 0), np.inf),
        (Z, lambda x: 1 / x, np.nan),
        (Z + 1, lambda x: 1 / x, np.nan),
        (Z, np.log, np.nan),
        (Z.clip(-1), lambda x: np.log(abs(x)) * (abs(x) < 1), inner_log),
        (Z.clip(0), np.log, -np.inf),
    ]:
        assert_allclose(X.expect(func), expected, rtol=1e-11)
    assert_allclose((Z + 7).expect(lambda x: 1 / x), 2**0.5 * special.dawsn(7 / 2**0.5), 1e-8)
    hidden = fi.Mixture([Z, fi.Normal(0.02, 1e-7), fi.Normal(-0.02, 1e-7)], [98, 1, 1])
    for X, func in [(fi.Beta(0.1, 0.1), lambda p: np.log1p(-p)), (hidden, lambda x: x**-2.0)]:
        with pytest.raises(ValueError, match="func is not finite at"):
            X.expect(func)


@pytest.mark.parametrize("bounds", [{"lb": [0, 1]}, {"ub": np.nan}, {"lb": 2, "ub": 1}])
def test_bad_bounds_of_an_expectation_are_named(bounds):
    with pytest.raises(ValueError, match=r"[lu]b must be"):
        fi.Normal().expect(**bounds)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, np.uint64, np.float32])
def test_scipys_parameters_may_have_any_dtype(dtype):
    one, hundred = dtype(1), np.array([100], dtype)
    assert_allclose(fi.from_scipy(stats.lognorm(one, scale=hundred)).median(), 100, rtol=1e-14)
    assert fi.from_scipy(stats.genextreme(one)) == fi.GEV(-1)
    assert fi.from_scipy(stats.invgauss(dtype(100), scale=dtype(100))).mean() == 10_000


def test_the_entropy_of_a_heavy_tail_of_integers():
    expected = mpmath.log(mpmath.zeta(2)) - 2 * mpmath.zeta(2, derivative=1) / mpmath.zeta(2)
    assert_allclose(fi.Zipf(2).entropy(), float(expected), rtol=1e-10)


def test_moments_that_do_not_exist():
    assert_array_equal(fi.Pareto([1.5, 2.5, 3.5]).stats("k"), [np.nan, np.inf, np.inf])
    assert_array_equal(fi.StudentT([0.5, 2.5, 3.5]).stats("s"), [np.nan, np.nan, 0])
    assert_array_equal(fi.GEV([0.3, 0.4, 0.6, 1.1]).stats("k"), [np.inf, np.inf, np.nan, np.nan])
    assert_array_equal(fi.GEV([0.6, 1.1]).var(), [np.inf, np.inf])
    assert_array_equal([fi.Cauchy().moment(k) for k in (1, 2, 3, 4)], 2 * [np.nan, np.inf])
    assert fi.Pareto(4.5).moment(5) == fi.Pareto(1.5).moment(3) == np.inf
    assert_array_equal(fi.Normal(3, 0).stats("mvsk"), [3, 0, np.nan, np.nan])
    assert fi.Normal(3, 0).moment(3) == 27


@pytest.mark.parametrize("h", [1e-12, 1e-4, 0.02, 0.099, 0.101, 0.2])
def test_moments_near_the_limiting_cases(h):
    with mpmath.workdps(120):
        x = mpmath.mpf(h)
        for X, raw, shift, stretch in [
            (fi.GEV(h), lambda k: mpmath.gamma(1 - k * x), -1, 1 / x),
            (fi.GEV(-h), lambda k: mpmath.gamma(1 + k * x), -1, -1 / x),
            (fi.Weibull(1 / h), lambda k: mpmath.gamma(1 + k * x), 0, 1),
            (fi.LogLogistic(1 / h), lambda k: 1 / mpmath.sincpi(k * x), 0, 1),
            (
                fi.LogUniform(1, high := math.exp(6.3 * h)),
                lambda k: (mpmath.mpf(high) ** k - 1) / (k * mpmath.log(high)),
                0,
                1,
            ),
        ]:
            m = [raw(k) / raw(1) ** k for k in (2, 3, 4)]
            v, third, fourth = m[0] - 1, m[1] - 3 * m[0] + 2, m[2] - 4 * m[1] + 6 * m[0] - 3
            expected = [stretch * (raw(1) + shift), (stretch * raw(1)) ** 2 * v]
            expected += [mpmath.sign(stretch) * third / v**1.5, fourth / v**2 - 3]
            assert_allclose(X.stats("mv"), np.array(expected[:2], float), rtol=1e-12)
            assert_allclose(X.stats("sk"), np.array(expected[2:], float), rtol=1e-9)
    assert_allclose(fi.LogLogistic(1e120).stats("vk"), [np.pi**2 / 3e240, 1.2], rtol=1e-14)
    assert_allclose(fi.GEV(0).stats("mvsk"), fi.Gumbel().stats("mvsk"), rtol=1e-14)


@pytest.mark.parametrize("a", [1e-5, 99.0, 101.0, 1e12])
def test_entropy_keeps_its_digits_at_any_shape(a):
    with mpmath.workdps(50):
        a = mpmath.mpf(a)
        expected = a + mpmath.loggamma(a) + (1 - a) * mpmath.digamma(a)
    assert_allclose(fi.Gamma(float(a)).entropy(), float(expected), rtol=1e-13)


def test_bad_requests_are_refused():
    for message, call in [
        ("letters of 'mvsk'", lambda: fi.Normal().stats("mx")),
        ("whole number", lambda: fi.Normal().moment(1.5)),
        ("whole number", lambda: fi.Normal().moment(-1)),
        (r"confidence must be in \[0, 1\]", lambda: fi.Normal().interval(95)),
        ("atoms and a density", lambda: fi.Normal().clip(0).entropy()),
        ("rounds to an end", lambda: np.sqrt(fi.Gamma(0.001)).entropy()),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def log_normal_tail(z):
    return mpmath.log(mpmath.ncdf(-z))


def log_sum(log_mass, counts):
    return mpmath.log(mpmath.fsum(mpmath.exp(log_mass(k)) for k in counts))


def log_poisson(lam):
    return lambda k: k * mpmath.log(lam) - lam - mpmath.loggamma(k + 1)


FAR_TAILS = [
    (lambda: fi.Normal().logsf, [37.6, 37.8, 38.5, 100, 1e5, 1e9, 1e150], log_normal_tail),
    (lambda: fi.Normal(0, 2**-600).logcdf, [-(2**-590)], lambda x: log_normal_tail(1024)),
    (lambda: fi.Exponential(2).logsf, [1500, 1e6, 1e300], lambda x: -x / 2),
    (lambda: fi.Exponential(1e100).logcdf, [1e-300], lambda x: mpmath.log(x / 1e100)),
    (lambda: fi.LogNormal().logcdf, [1e-20, 1e-250], lambda x: log_normal_tail(-mpmath.log(x))),
    (lambda: fi.LogNormal().logsf, [1e20, 1e250], lambda x: log_normal_tail(mpmath.log(x))),
    (lambda: fi.Gumbel().logcdf, [-7, -300], lambda x: -mpmath.exp(-x)),
    (lambda: fi.Weibull(0.5, 4).logsf, [1e7, 1e99], lambda x: -mpmath.sqrt(x / 4)),
    (lambda: fi.Pareto(2).logsf, [1e200], lambda x: -2 * mpmath.log1p(x)),
    (lambda: fi.Power(900).logcdf, [0.1, 1e-200], lambda x: 900 * mpmath.log(x)),
    (lambda: fi.Beta(1, 2000).logsf, [0.5, 0.999], lambda x: 2000 * mpmath.log1p(-x)),
    (lambda: fi.Gamma(3).logsf, [800, 1e8], lambda x: mpmath.log(1 + x + x * x / 2) - x),
    (lambda: (5 - 2 * fi.Exponential()).logcdf, [-3000], lambda x: (x - 5) / 2),
    (lambda: (fi.Normal() ** 2).logsf, [1e4], lambda x: log_normal_tail(100) + mpmath.ln2),
    (lambda: fi.Normal().truncate(0).logsf, [50], lambda x: log_normal_tail(x) + mpmath.ln2),
    (lambda: fi.Normal().clip(0).logsf, [50], log_normal_tail),
    (lambda: fi.Mixture([fi.Normal(), fi.Exponential()]).logsf, [900], lambda x: -x - mpmath.ln2),
    (lambda: fi.Exponential().clip(0, 1001).logsf, [1000], lambda x: -x),
    (lambda: fi.Normal().round().logsf, [50], lambda x: log_normal_tail(x + 0.5)),
    (lambda: fi.Normal().round(1).logcdf, [-50], lambda x: log_normal_tail(-x - 0.05)),
    (lambda: (fi.Exponential() // 2).logsf, [1000], lambda x: -2 * (x + 1)),
    (lambda: (fi.Geometric(0.5) / 4).logsf, [1000], lambda x: -4 * x * mpmath.ln2),
    (lambda: (100 * fi.Geometric(0.5)).logsf, [2e5], lambda x: -x / 100 * mpmath.ln2),
    (lambda: (0.5 - fi.Geometric(1e-9)).logcdf, [-1e12], lambda x: -x * mpmath.log1p(-1e-9)),
    (lambda: fi.Geometric(0.3).logsf, [3000], lambda x: x * mpmath.log1p(-0.3)),
    (lambda: fi.Geometric(0.003).logsf, [3e5], lambda x: x * mpmath.log1p(-0.003)),
    (lambda: fi.Geometric(1e-9).logsf, [1e12], lambda x: x * mpmath.log1p(-1e-9)),
    (lambda: fi.Poisson(3).logsf, [400.5], lambda x: log_sum(log_poisson(3), range(401, 440))),
    (
        lambda: fi.Poisson(999).logcdf,
        [0, 5],
        lambda x: log_sum(log_poisson(999), range(int(x) + 1)),
    ),
]


@pytest.mark.kernels
@pytest.mark.parametrize(("method", "points", "truth"), FAR_TAILS)
def test_log_tails_beyond_underflow(method, points, truth):
    with mpmath.workdps(40):
        expected = [float(truth(mpmath.mpf(x))) for x in points]
    assert_allclose(method()(points), expected, rtol=1e-11)
    assert_allclose(method()(points[0]), expected[0], rtol=1e-11)


def test_log_tails_with_array_parameters_and_outside_the_support():
    loc, x = np.linspace(-100, 100, 700), np.array([[0.0], [70.0]])
    assert_allclose(fi.Normal(loc).logcdf(x), special.log_ndtr(x - loc), rtol=1e-12, atol=1e-300)
    assert_allclose((fi.Exponential() + loc).logsf(1000), loc - 1000, rtol=1e-12)
    turned = (np.array([1, -1]) * fi.Logistic(5).round()).logsf(1000)
    assert_allclose(turned, [-995.5, -1005.5], rtol=1e-12)
    assert_array_equal(fi.Uniform().logsf([-1, 1, 2]), [0, -np.inf, -np.inf])
    assert_array_equal(fi.Binomial(5, 0.5).logcdf([-0.5, 5]), [-np.inf, 0])


def test_rvs_takes_what_scipy_takes():
    X = fi.Gamma(2)
    assert type(X.rvs()) is float
    assert type(fi.Poisson(3).rvs()) is int
    assert_array_equal(X.rvs((2, 3), 7), X.sample((2, 3), 7))
    for make in (np.random.RandomState, np.random.default_rng):
        state = make(1)
        drawn = [X.rvs(random_state=state) for _ in range(5)]
        assert_allclose(drawn, stats.gamma(2).ppf(make(1).random(5)), rtol=1e-12)
    assert fi.Categorical([0, 1], values=["no", "yes"]).rvs() == "yes"
    before = np.random.get_state()
    for size in (3, 10**4):
        np.random.seed(5)
        first, second = X.rvs(size), X.rvs(size)
        np.random.seed(5)
        assert_array_equal(X.rvs(size, np.random), first)
        assert not np.any(first == second)
    np.random.set_state(before)


def test_scipy_takes_our_laws():
    X, peer = fi.InverseGamma(4.5, 2), stats.invgamma(4.5, 0, 2)
    data = X.rvs(200, 0)
    assert_allclose(stats.kstest(data, X.cdf).pvalue, stats.kstest(data, peer.cdf).pvalue)
    assert_allclose(stats.probplot(data, dist=X)[1], stats.probplot(data, dist=peer)[1])


def test_scikit_learn_takes_our_laws():
    selection = pytest.importorskip("sklearn.model_selection")
    from sklearn.tree import DecisionTreeRegressor

    space = {"ccp_alpha": fi.LogUniform(1e-5, 1e-2), "max_depth": fi.DiscreteUniform(1, 4)}
    x = np.linspace(0, 1, 30)[:, None]
    search = selection.RandomizedSearchCV(
        DecisionTreeRegressor(), space, n_iter=6, cv=2, random_state=0
    )
    first, again = (search.fit(x, x.ravel()).cv_results_["params"] for _ in range(2))
    assert first == again
    assert len({tried["ccp_alpha"] for tried in first}) == 6
    assert {tried["max_depth"] for tried in first} <= {1, 2, 3}


def test_the_cdf_of_a_variable_is_a_law():
    for X in (fi.Gamma(2), np.exp(fi.Logistic()), fi.from_cdf(special.ndtr)):
        assert X.cdf(X) == X.sf(X) == fi.Uniform()
    assert fi.Normal([0, 1]).cdf(fi.Normal([0, 1])).shape == (2,)
    X = fi.Binomial(2, 0.5)
    assert_allclose(X.cdf(X).cdf([0.24, 0.26, 0.76, 1]), [0, 0.25, 0.75, 1], rtol=1e-12)
    assert_allclose(fi.Normal().cdf(fi.Normal(1)).mean(), special.ndtr(0.5**0.5), rtol=1e-9)
    with pytest.raises(TypeError, match="x must be real"):
        X.cdf("1")


@pytest.mark.parametrize(
    ("family", "shapes", "added"),
    [
        (fi.Weibull, (1.5,), {"scale": 3.0}),
        (fi.Pareto, (6.0,), {"scale": 3.0}),
        (fi.StudentT, (6.0,), {"loc": -2.0, "scale": 3.0}),
        (fi.StudentT, (6.0,), {"loc": [-2.0, 0.0]}),
        (fi.Beta, (2.0, 0.7), {"loc": -2.0, "scale": [1.0, 3.0]}),
    ],
)
def test_loc_and_scale_of_the_families_that_numpy_has_without_them(family, shapes, added):
    X, plain = family(*shapes, **added), family(*shapes)
    peer, u = getattr(stats, family._twin.name)(*shapes, **added), np.array([[0.01], [0.6]])
    for name, x in [("ppf", u), ("isf", u), ("cdf", X.ppf(u)), ("logpdf", X.ppf(u))]:
        assert_allclose(getattr(X, name)(x), getattr(peer, name)(x), rtol=1e-10)
    assert_allclose(X.stats("mvsk"), np.broadcast_arrays(*peer.stats("mvsk")), rtol=1e-10)
    assert_allclose([X.entropy(), *X.support()], [peer.entropy(), *peer.support()], rtol=1e-10)
    assert_allclose(X.sample((4, 2), 0), X.ppf(fi.default_rng(0).random((4, 2))), rtol=1e-12)
    assert_allclose((1 - X).cdf(1 - X.ppf(u)), np.broadcast_to(1 - u, X.ppf(u).shape), rtol=1e-9)
    assert pickle.loads(pickle.dumps(X)) == X == family(**X.params) == family_of(peer) != plain
    assert tuple(plain.params.values()) == shapes
    assert plain.params["scale"] == 1
    assert "scale" not in repr(plain)
    with pytest.raises(ValueError, match="scale must be finite and > 0"):
        family(*shapes, scale=-1)


def test_only_exact_twins_are_recognised():
    class Mine(type(stats.norm)):
        def _cdf(self, x):
            return special.expit(x)

    for other in (
        Mine()(),
        type(stats.norm)(a=0)(),
        stats.zipf(2),
        stats.vonmises(2),
        stats.norm(0, -1),
        stats.t(np.inf),
        stats.levy(),
        object(),
    ):
        assert family_of(other) is None
    assert family_of(stats.gamma(scale=[1, 2], a=3)) == fi.Gamma(3, [1, 2])
    for peer in (stats.chi2(3, [0, 5], 2), stats.poisson(4, -2), stats.vonmises_line(2, 1, 3)):
        assert_allclose(family_of(peer).ppf(0.3), peer.ppf(0.3), rtol=1e-9)
    assert type(family_of(stats.poisson(4, -2)).rvs()) is int
    if hasattr(stats, "Normal"):
        assert family_of(stats.Normal()) == fi.Normal()
        assert family_of(stats.Normal(mu=[1, 2], sigma=[3, 4])) == fi.Normal([1, 2], [3, 4])


def test_far_log_tails_fit_a_small_stack():
    laws, found = [fi.Skellam(900, 800), fi.BetaBinomial(10**4, 900, 900) / 2, fi.SkewNormal(2)], []
    before = threading.stack_size(128 * 1024)
    try:
        thread = threading.Thread(
            target=lambda: found.extend(X.logcdf(X.ppf(1e-300) - 200) for X in laws)
        )
        thread.start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert len(found) == 3
    assert all(-np.inf < y < -713 for y in found)


def test_an_expectation_sees_a_narrow_window():
    for low in np.linspace(-2, 2, 21):
        found = fi.Normal().expect(lambda x, low=low: (x > low) & (x < low + 0.001))
        assert found == pytest.approx(np.diff(stats.norm.cdf([low, low + 0.001]))[0], rel=1e-9)


def test_our_legacy_module_is_a_random_state():
    fi.random.seed(3)
    first = fi.Gamma(2).rvs(3, random_state=fi.random)
    fi.random.seed(3)
    assert first.tolist() == fi.Gamma(2).rvs(3, random_state=fi.random).tolist()
