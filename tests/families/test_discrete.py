"""The named integer laws: exact tails and masses, quantiles beside steps, and extreme laws."""

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi

from .records import RECORDS

pytestmark = pytest.mark.kernels

LARGEST = 2**63 - 1


def log_choose(n, k):
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


LOG_MASS = {
    "Poisson": lambda k, lam: k * mp.log(lam) - lam - mp.loggamma(k + 1),
    "Binomial": lambda k, n, p: log_choose(n, k) + k * mp.log(p) + (n - k) * mp.log1p(-p),
    "NegativeBinomial": lambda k, n, p: log_choose(n + k - 1, k) + n * mp.log(p) + k * mp.log1p(-p),
    "Geometric": lambda k, p: mp.log(p) + (k - 1) * mp.log1p(-p),
    "Hypergeometric": lambda k, good, bad, n: (
        log_choose(good, k) + log_choose(bad, n - k) - log_choose(good + bad, n)
    ),
    "Zipf": lambda k, a: -a * mp.log(k) - mp.log(mp.zeta(a) - mp.zeta(a, 2**63)),
    "LogSeries": lambda k, p: k * mp.log(p) - mp.log(k) - mp.log(-mp.log1p(-p)),
}
LAWS = [
    *[("Poisson", lam) for lam in (1e-20, 0.3, 7.9, 41.5, 3e4)],
    *[("Binomial", *law) for law in ((1, 0.3), (17, 0.93), (900, 0.41), (10**5, 1e-3))],
    *[("Binomial", *law) for law in ((10**18, 1e-16), (10**18 + 77, 3e-14), (10**15, 1 - 1e-13))],
    *[("NegativeBinomial", *law) for law in ((1e-8, 0.3), (0.4, 1e-9), (3, 1e-15), (12.5, 0.07))],
    *[("NegativeBinomial", *law) for law in ((2000, 0.6), (1e12, 1 - 1e-10), (1e19, 1 - 2e-15))],
    *[("Geometric", p) for p in (1e-15, 0.02, 1 - 1e-9)],
    *[("Hypergeometric", *law) for law in ((5, 3, 6), (700, 90, 400), (3000, 4000, 3500))],
    *[("Hypergeometric", *law) for law in ((999_999_999, 40, 10**8), (10**6, 9 * 10**8, 10**6))],
    *[("Zipf", a) for a in (1 + 1e-13, 1.03, 2, 7.5, 40, 300)],
    *[("LogSeries", p) for p in (1e-12, 0.4, 0.96, 0.9999, 1 - 2.0**-52)],
]
SMALL_TAILS = np.array([1e-290, 1e-60, 1e-9, 0.02, 0.4])


def make(family, *parameters):
    return getattr(fi, family)(*parameters)


@pytest.mark.parametrize("law", LAWS, ids=str)
def test_tails_and_masses_match_mpmath(law):
    X, (family, *parameters) = make(*law), law
    counts = np.unique([X.ppf(SMALL_TAILS), X.isf(SMALL_TAILS)])
    with mp.workdps(70):
        parameters = [mpf(value) for value in parameters]
        for k in counts[counts < 2.0**63]:
            log_mass = LOG_MASS[family](mpf(k), *parameters)
            assert_allclose(X.logpmf(k), float(log_mass), rtol=1e-14, atol=2e-14)
            assert_allclose(X.pmf(k), float(mp.exp(log_mass)), rtol=1e-12, atol=1e-305)
            tails = (1, 0) if k == X.support()[1] else RECORDS[family].tails(mpf(k), *parameters)
            assert_allclose([X.cdf(k), X.sf(k)], np.float64(tails), rtol=1e-12, atol=1e-305)


@pytest.mark.parametrize("z", [-30.0, -2.5, 0.0, 1e-3, 4.0, 33.0])
def test_huge_laws_match_the_edgeworth_series(z):
    with mp.workdps(60):
        n, p, r = 2**62 + 12345, mpf(0.3), mpf(1e17)
        for X, mean, variance, third in [
            (fi.Poisson(3e18), mpf(3e18), mpf(3e18), 1),
            (fi.Binomial(n, 0.3), n * p, n * p * (1 - p), 1 - 2 * p),
            (fi.NegativeBinomial(1e17, 0.3), r * (1 - p) / p, r * (1 - p) / p**2, 2 / p - 1),
        ]:
            sigma = mp.sqrt(variance)
            k = float(mean + z * sigma)
            x = (k + mpf(0.5) - mean) / sigma
            skew, kurtosis = third / sigma, (3 * third**2 - 1) / (2 * variance)
            x -= (
                skew * (x * x - 1) / 6
                + kurtosis * (x**3 - 3 * x) / 24
                - skew**2 * (4 * x**3 - 7 * x) / 36
            )
            assert_allclose([X.cdf(k), X.sf(k)], [float(mp.ncdf(s * x)) for s in (1, -1)], 1e-12)


def random_parameters(family, rng, size):
    def spread(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high), size))

    def share():
        return special.expit(rng.normal(0, 3, size))

    if family == "Hypergeometric":
        good, bad = spread(2, 1e6).astype(int), spread(2, 1e6).astype(int)
        return good, bad, ((good + bad) * share()).astype(int)
    return {
        "Poisson": (spread(0.01, 1e3) ** rng.choice([1, 5], size),),
        "Binomial": ((spread(1, 1e4) ** rng.choice([1, 3], size)).astype(int), share()),
        "NegativeBinomial": (spread(0.01, 1e3), share() * spread(1e-6, 1) ** rng.choice(2, size)),
        "Geometric": (share() ** 2,),
        "Zipf": (1 + spread(0.01, 60),),
        "LogSeries": (1 - share() ** 2,),
    }[family]


def assert_exact_beside_steps(X, shape, rng):
    """Put u just either side of a step. A faulty error bound on an estimate shows here."""
    tail = rng.random(shape) ** rng.choice([1, 1, 5, 20, 200], shape) / 2 + 1e-280
    for quantile, step_at, sign in ((X.ppf, X.cdf, 1), (X.isf, X.sf, -1)):
        k = quantile(tail)
        step = step_at(k)
        gap = np.minimum(abs(step - step_at(k - 1)), abs(step_at(k + 1) - step))
        usable = (gap > 1e-11 * step) & (step > 1e-290) & (k < 2.0**53)
        offset = sign * np.maximum(2e-12 * step, gap * 10 ** rng.uniform(-9, -0.5, shape))
        for side, expected in ((-1, k), (1, k + 1)):
            got = quantile(np.where(usable, step + side * offset, 0.5))
            assert_array_equal(got[usable], expected[usable])


@pytest.mark.parametrize("family", LOG_MASS)
def test_quantiles_are_exact_beside_steps_with_array_parameters(family):
    rng = np.random.default_rng(0)
    assert_exact_beside_steps(make(family, *random_parameters(family, rng, 40_000)), 40_000, rng)


@pytest.mark.parametrize("family", LOG_MASS)
@pytest.mark.parametrize("size", [200, 10_000])
def test_quantiles_are_exact_beside_steps_with_scalar_parameters(family, size):
    rng = np.random.default_rng(size)
    for parameters in zip(*random_parameters(family, rng, 15), strict=True):
        assert_exact_beside_steps(make(family, *parameters), size, rng)


@pytest.mark.parametrize("law", LAWS, ids=str)
@pytest.mark.parametrize("copies", [1, 1000])
def test_a_probability_on_a_step_gives_that_count(law, copies):
    X = make(*law)
    k = np.tile(X.ppf(np.linspace(0.001, 0.99, 20)), copies)
    k = k[(X.sf(k) > 1e-3) & (X.pmf(k) > 1e-11) & (k < 2.0**53)]
    assert_array_equal(X.ppf(X.cdf(k)), k)
    assert_array_equal(X.isf(X.sf(k)), k)


@pytest.mark.parametrize("law", [*LAWS, ("Binomial", 9, 0.5), ("Binomial", 2**62, 1.0)], ids=str)
def test_very_large_calls_agree_with_small_ones(law):
    """They read most quantiles from equal cells, so try the borders of those, and every step."""
    X = make(*law)
    borders = np.arange(1, 2**19) / 2**19
    steps = X.cdf(np.unique(X.ppf(borders[::64])))
    u = np.concatenate([borders, steps * (1 - 3e-12), steps * (1 + 3e-12), [1e-300, 1 - 1e-16]])
    u = u[u < 1]
    small = np.concatenate([X.ppf(part) for part in np.array_split(u, 600)])
    # Where steps are under 1e-12 apart, every u is that near to one.
    assert_allclose(X.ppf(u), small, rtol=1e-12 if X.std() > 1e12 else 0)


@pytest.mark.parametrize("copies", [1, 2000, 100_000])
def test_exact_ties(copies):
    for X, u, expected in [
        (fi.Binomial(1, 0.5), [0.5], [0]),
        (fi.Binomial(3, 0.5), [0.125, 0.5, 0.875], [0, 1, 2]),
        (fi.Binomial(121, 0.5), [0.5], [60]),
        (fi.Geometric(0.5), 1 - 0.5 ** np.arange(1, 53), np.arange(1, 53)),
        (fi.NegativeBinomial(2, 0.5), [0.25, 0.5], [0, 1]),
        (fi.Hypergeometric(2, 2, 1), [0.5], [0]),
    ]:
        assert_array_equal(X.ppf(np.tile(u, copies)), np.tile(expected, copies))


def test_inputs_that_other_samplers_get_wrong():
    assert (fi.Poisson(3).isf(1e-20), fi.Poisson(3).ppf(0)) == (30, 0)
    assert fi.Binomial(5e10, 5e-17).ppf(1 - 1e-7) == 1
    low, high = (fi.default_rng(0).binomial(20, p, 10_000) for p in (0.49, 0.51))
    assert np.all(low <= high)
    assert np.corrcoef(low, high)[0, 1] > 0.97


@pytest.mark.parametrize(
    ("method", "parameters", "mean", "variance"),
    [
        ("poisson", (1e16,), 10**16, 1e16),
        ("poisson", (9.2e18,), 92 * 10**17, 9.2e18),
        ("binomial", (10**18, 1e-16), 100, 100),
        ("binomial", (LARGEST, 0.5), 2**62, 2.0**61),
        ("binomial", (LARGEST, 1 - 2.0**-53), LARGEST - 1024, 1024),
        ("binomial", (2**55 + 1, 1 - 2.0**-53), 2**55 - 3, 4),
        ("negative_binomial", (1e18, 0.5), 10**18, 2e18),
        ("hypergeometric", (9 * 10**8, 9 * 10**8, 9 * 10**8), 45 * 10**7, 1.125e8),
    ],
)
@pytest.mark.parametrize("as_arrays", [False, True])
def test_huge_counts_keep_their_last_digits(method, parameters, mean, variance, as_arrays):
    size = 50_000
    parameters = [np.full(size, value) if as_arrays else value for value in parameters]
    x = getattr(fi.default_rng(1), method)(*parameters, size)
    z = (x - mean) / np.sqrt(variance)
    assert abs(z.mean()) < 4 / np.sqrt(size)
    assert abs(z.var() - 1) < 0.03
    assert abs((x & 1).mean() - 0.5) < 0.01


@pytest.mark.parametrize(
    ("method", "parameters", "value"),
    [
        ("poisson", (0,), 0),
        ("poisson", (5e-324,), 0),
        ("binomial", (0, 0.3), 0),
        ("binomial", (9, 0), 0),
        ("binomial", (LARGEST, 1), LARGEST),
        ("negative_binomial", (3, 1), 0),
        ("negative_binomial", (np.inf, 1), 0),
        ("negative_binomial", (5e-324, 1e-100), 0),
        ("geometric", (1,), 1),
        ("geometric", (5e-324,), LARGEST),
        ("geometric", (1e-40,), LARGEST),
        ("hypergeometric", (0, 0, 0), 0),
        ("hypergeometric", (4, 0, 3), 3),
        ("hypergeometric", (4, 5, 9), 4),
        ("zipf", (1e4,), 1),
        ("zipf", (np.inf,), 1),
        ("logseries", (0,), 1),
        ("logseries", (5e-324,), 1),
    ],
)
@pytest.mark.parametrize("size", [None, 9, 5000])
def test_degenerate_laws_use_their_words(method, parameters, value, size):
    rng, twin = fi.default_rng(2), fi.default_rng(2)
    assert_array_equal(getattr(rng, method)(*parameters, size), value)
    twin.random(size)
    assert rng.random() == twin.random()


@pytest.mark.parametrize(
    ("law", "value"),
    [
        (("Poisson", 0), 0),
        (("Binomial", 7, 1), 7),
        (("Binomial", 7, 0), 0),
        (("NegativeBinomial", 2, 1), 0),
        (("Geometric", 1), 1),
        (("Hypergeometric", 0, 0, 0), 0),
        (("Hypergeometric", 1, 0, 1), 1),
        (("LogSeries", 0), 1),
    ],
    ids=str,
)
def test_degenerate_laws_are_one_atom(law, value):
    X, x = make(*law), value + np.array([-1, -0.5, 0, 0.5, 1])
    assert (*X.support(), X.mean(), X.std()) == (value, value, value, 0)
    assert_array_equal(X.ppf([0, 1e-300, 0.5, 1 - 1e-16, 1]), value)
    assert_array_equal([X.pmf(x), X.cdf(x), X.sf(x)], [x == value, x >= value, x < value])


@pytest.mark.parametrize("size", [None, 100, 300, 50_000])
def test_overflow_raises_and_leaves_the_generator(size):
    rng = fi.default_rng(3)
    with pytest.raises(OverflowError, match="does not fit int64, with p = 1e-30"):
        fi.Geometric(1e-30).sample(size, rng)
    assert rng.random() == fi.default_rng(3).random()


def test_far_quantiles_raise_beyond_int64():
    for X in (fi.Poisson(9.223372e18), fi.NegativeBinomial(2, 1e-17)):
        assert X.isf(1e-9) < 2.0**63
        with pytest.raises(OverflowError):
            X.isf(1e-300)


@pytest.mark.parametrize("p", [1e-17, 1e-30, 1e-300, 1e-310, 5e-324])
def test_geometric_quantiles_may_lie_beyond_int64(p):
    X, u = fi.Geometric(p), np.array([np.pi * 1e-300, 1e-20, 0.3, 0.999])
    assert_array_equal(X.ppf([0, np.nan, 2, 1]), [1, np.nan, np.nan, np.inf])
    with mp.workdps(30):
        for got, log_tail in ((X.ppf(u), lambda v: mp.log1p(-v)), (X.isf(u), mp.log)):
            expected = [float(mp.ceil(log_tail(mpf(v)) / mp.log1p(-mpf(p)))) for v in u]
            assert_allclose(got, expected, rtol=1e-12)


def test_zipf_is_conditioned_on_int64():
    x = fi.default_rng(4).zipf(1 + 1e-13, 100_000)
    assert x.min() == 1
    harmonic = (special.digamma(x + 1.0) + np.euler_gamma) / (63 * np.log(2) + np.euler_gamma)
    assert stats.kstest(harmonic[x > 1000], stats.uniform(7.4855 / 44.2455, 0.83082).cdf)[1] > 1e-3
    assert fi.Zipf(1.5).isf(1e-300) == 2.0**63


@pytest.mark.parametrize("a", [1.2, 2.5, 3.1, 60])
def test_zipf_moments(a):
    with mp.workdps(60):
        powers, end = [mpf(a) - j for j in range(3)], mpf(2**63) - 0.5
        total, first, second = (mp.zeta(s) + end ** (1 - s) / (1 - s) for s in powers)
        expected = float(first / total), float(mp.sqrt(second / total - (first / total) ** 2))
    assert_allclose([fi.Zipf(a).mean(), fi.Zipf(a).std()], expected, rtol=1e-12)


def test_counts_that_are_not_whole_have_no_mass():
    X = fi.Poisson(4.0)
    assert_array_equal(X.pmf([2.5, -1, 1e300]), 0)
    assert_array_equal(X.cdf([2.5, -0.5, 1e30, 1e300]), [X.cdf(2), 0, 1, 1])


@pytest.mark.parametrize(
    "call",
    [
        "poisson(-1)",
        "poisson(nan)",
        "poisson(9.223372006484772e18)",
        "poisson([1,inf])",
        "binomial(-1,.5)",
        "binomial(2,nan)",
        "binomial(2,1.01)",
        "binomial(2**63,.5)",
        "binomial(array([2.]),.5)",
        "geometric(0)",
        "negative_binomial(0,.5)",
        "negative_binomial(nan,.5)",
        "negative_binomial(1,0)",
        "logseries(1)",
        "negative_binomial(1,1.1e-18)",
        "negative_binomial([1,inf],.5)",
        "hypergeometric(3,4,8)",
        "zipf(1)",
        "hypergeometric(10**9,4,2)",
        "hypergeometric(3,[4,-1],2)",
        "zipf(nan)",
        "logseries(-1e-9)",
    ],
)
def test_refuses_what_numpy_refuses(call):
    with pytest.raises((ValueError, TypeError, OverflowError)) as theirs:
        eval(f"rng.{call}", {**vars(np), "rng": np.random.default_rng(0)})
    with pytest.raises(theirs.type):
        eval(f"rng.{call}", {**vars(np), "rng": fi.default_rng(0)})


def test_the_tails_at_a_count_of_zero_beside_other_counts():
    tiny, k = np.array([1e-300, 1e-20, 1e-3, 0.5] * 4), np.repeat([0, 0, 0, 1], 4)
    for X, log_mass in [
        (fi.Poisson(600 * tiny), -600 * tiny),
        (fi.Binomial(900, tiny), 900 * np.log1p(-tiny)),
        (fi.NegativeBinomial(900 * np.maximum(tiny, 1e-200), 0.5), None),
    ]:
        log_mass = X.params["n"] * np.log(0.5) if log_mass is None else log_mass
        assert_allclose(X.cdf(0), np.exp(log_mass), rtol=1e-12)
        assert_allclose(X.sf(0), -np.expm1(log_mass), rtol=1e-14)
        assert_array_equal(X.sf(k)[:12], X.sf(0)[:12])


def test_one_trial_and_rare_events_are_exact_beside_their_step():
    p = np.geomspace(1e-300, 0.999, 500)
    for X in (fi.Binomial(1, p), fi.Binomial(3, p / 3), fi.Poisson(p)):
        assert (X.isf(X.sf(0) * (1 + 2e-12)) == 0).all()
        assert (X.isf(X.sf(0) * (1 - 2e-12)) == 1).all()
    assert_array_equal(fi.Binomial(1, [0, 0.5, 1]).median(), [0, 0, 1])


@pytest.mark.parametrize("share", [0.02, 0.45, 0.6])
@pytest.mark.parametrize("family", ["Poisson", "Binomial", "NegativeBinomial"])
def test_arrays_that_give_mostly_zeros_match_scipy(family, share):
    rng, size = np.random.default_rng(3), 3001
    rare = 10 ** rng.uniform(-9, -0.5, size)
    mean = np.where(rng.random(size) < share, 10 ** rng.uniform(-1, 3, size), rare)
    n, u = rng.integers(1000, 2000, size), rng.random(size)
    values, peer = {
        "Poisson": ((mean,), stats.poisson),
        "Binomial": ((n, mean / n), stats.binom),
        "NegativeBinomial": ((n, n / (n + mean)), stats.nbinom),
    }[family]
    assert_array_equal(getattr(fi, family)(*values).ppf(u), peer.ppf(u, *values))
