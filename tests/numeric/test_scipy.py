"""from_scipy, judged by SciPy's CDFs. tools/check_scipy.py also runs the slow distributions."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete

import fastinv as fi

from .checks import u_error

SLOW = {"ksone", "kstwo", "levy_stable", "studentized_range"}
SHIPPED = [row for row in distcont + distdiscrete if isinstance(row[0], str) and row[0] not in SLOW]
U = np.array([1e-9, 1e-3, 0.11, 0.4999, 0.83, 1 - 1e-5])

newer_objects = pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")


@pytest.mark.parametrize(("name", "parameters"), SHIPPED, ids=[row[0] for row in SHIPPED])
def test_every_quick_distribution(name, parameters):
    dist = getattr(stats, name)(*parameters)
    law = fi.from_scipy(dist)
    assert law.u_error < 1e-9
    with warnings.catch_warnings(action="ignore"):  # some of SciPy's CDFs are quadratures
        if isinstance(law, fi.Discrete):
            assert_array_equal(law.ppf(U), dist.ppf(U))
        else:
            assert u_error(law, dist.cdf, u=U) < 1e-12


@pytest.mark.parametrize(
    "dist",
    [
        stats.norm(123456.789, 1e-3),
        stats.norm(0, 1e-12),
        stats.gamma(0.3, loc=2, scale=1e6),
        stats.beta(0.05, 0.05),
        stats.t(0.1),
        stats.lognorm(20),
        stats.vonmises(2, loc=1),
        stats.rv_histogram(([1, 0, 2], [0, 1, 2, 4]), density=False),
        stats.expon,
    ],
)
@pytest.mark.parametrize("as_family", [False, True])
def test_harder_parameters(dist, as_family, monkeypatch):
    if not as_family:
        monkeypatch.setattr("fastinv._numeric.scipy_laws.family_of", lambda dist: None)
    assert u_error(fi.from_scipy(dist), dist.cdf) < 1e-12


def test_tails_are_right_where_scipys_inverse_is_not():
    assert fi.from_scipy(stats.t(3)).ppf(1e-200) == pytest.approx(-4.795275720469223e66, rel=1e-10)
    assert fi.from_scipy(stats.poisson(3)).isf(1e-20) == 30


def test_a_named_family_is_recognised():
    law = fi.from_scipy(stats.gamma([1, 2], scale=3))
    assert type(law) is fi.Gamma
    assert_array_equal(law.mean(), [3, 6])


def test_subclasses_with_one_method():
    class ByPdf(stats.rv_continuous):
        def _pdf(self, x):
            return (stats.norm.pdf(x) + stats.norm.pdf(x, 777, 0.1)) / 2

    class ByCdf(stats.rv_continuous):
        def _cdf(self, x):
            return x**3

    class Unnormalised(stats.rv_continuous):
        def _pdf(self, x):
            return x

    assert_allclose(fi.from_scipy(ByPdf()).ppf([0.25, 0.75]), [0, 777], atol=1e-12)
    assert fi.from_scipy(ByCdf(a=0, b=1)).ppf(0.125) == pytest.approx(0.5, rel=1e-14)
    with pytest.raises(ValueError, match=r"integrates to 0\.[45]"):
        fi.from_scipy(Unnormalised(a=0, b=1))


@pytest.mark.parametrize(
    "dist",
    [
        stats.poisson(4, loc=-7),
        stats.poisson(4, 0.5),
        stats.poisson(1e7),
        stats.geom(1e-8),
        stats.binom(10, 1.0),
        stats.rv_discrete(values=([-1.5, 2, 7], [0.2, 0.0, 0.8]))(loc=1),
    ],
)
def test_discrete_with_shifts_and_wide_supports(dist):
    u = U[1:-1]
    assert_array_equal(fi.from_scipy(dist).ppf(u), dist.ppf(u))


@newer_objects
def test_newer_objects():
    gamma = stats.make_distribution(stats.gamma)(a=2.5)
    mixture = stats.Mixture([stats.Normal(), stats.Normal(mu=900, sigma=0.01)], weights=[0.7, 0.3])
    cut = stats.truncate(stats.Normal(), 9, 12)
    for dist in (stats.Normal(mu=1, sigma=2), stats.Uniform(a=1, b=3), 2 * gamma + 1, mixture, cut):
        assert u_error(fi.from_scipy(dist), dist.cdf, u=U) < 1e-12
    binomial = fi.from_scipy(stats.Binomial(n=20, p=0.3))
    assert_array_equal(binomial.ppf(U), stats.binom.ppf(U, 20, 0.3))


def test_pickle_gives_the_same_draws():
    for dist in (stats.gamma(2.5), stats.rice(2), stats.zipf(3), stats.binom(9, 0.2)):
        law = fi.from_scipy(dist)
        assert_array_equal(pickle.loads(pickle.dumps(law)).sample(99, 1), law.sample(99, 1))


@pytest.mark.parametrize(
    ("dist", "kind", "message"),
    [
        (stats.gamma, TypeError, r"frozen: call gamma\(a\)"),
        (stats.gamma(-1), ValueError, "invalid parameters"),
        (stats.rice([1, 2]), ValueError, r"scalar parameters.*\(2,\)"),
        (stats.multivariate_normal([0, 0]), TypeError, "univariate"),
        ("norm", TypeError, "univariate"),
    ],
)
def test_refusals(dist, kind, message):
    with pytest.raises(kind, match=message):
        fi.from_scipy(dist)


@pytest.mark.parametrize("means", [(1, 1), (0.1, 30), (300, 200)])
def test_masses_that_are_garbage_far_out(means):
    class Skellam(type(stats.skellam)):
        pass

    for family in (stats.skellam, Skellam(a=-np.inf, name="skellam")):
        assert_array_equal(fi.from_scipy(family(*means)).ppf(U), stats.skellam.ppf(U, *means))


def test_nan_in_a_far_tail():
    class Logistic(stats.rv_continuous):
        def _pdf(self, x):
            return np.exp(x) / (1 + np.exp(x)) ** 2

    class Geometric(stats.rv_discrete):
        def _pmf(self, k):
            return 2.0**k / 4.0**k / 2

    assert u_error(fi.from_scipy(Logistic()), stats.logistic.cdf) < 1e-12
    assert fi.from_scipy(Geometric()).mean() == pytest.approx(1)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
def test_listed_values_do_not_wrap_around(dtype):
    dist = stats.rv_discrete(values=(np.array([1, 100, 250], dtype), [0.2, 0.5, 0.3]))
    assert fi.from_scipy(dist(loc=32_760)).support() == (32_761, 33_010)


@pytest.mark.parametrize("method", ["_pdf", "_logpdf", "_cdf"])
@pytest.mark.parametrize("parent", ["expon", "vonmises_line", "levy"])
def test_a_subclass_is_read_through_what_it_overrides(parent, method):
    truth = stats.gamma(3)
    body = {method: lambda self, x, *shapes: getattr(truth, method[1:])(x)}
    family = type("Mine", (type(getattr(stats, parent)),), body)
    shapes = getattr(stats, parent).shapes
    dist = family(a=0, b=np.inf, name="kstwo", shapes=shapes)(*[1] * bool(shapes))
    assert u_error(fi.from_scipy(dist), truth.cdf) < 1e-12


@pytest.mark.parametrize("method", ["_pmf", "_logpmf", "_cdf"])
def test_a_subclass_of_poisson(method):
    truth = stats.binom(9, 0.3)
    body = {method: lambda self, k, mu: getattr(truth, method[1:])(k)}
    dist = type("Mine", (type(stats.poisson),), body)(name="poisson")(2.0)
    assert_allclose(fi.from_scipy(dist).pmf(np.arange(12)), truth.pmf(np.arange(12)), atol=1e-15)
