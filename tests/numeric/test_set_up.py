"""What set-up reads, reports and enforces, and densities at the ends of the support."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi

from .as_typed import Integrated
from .checks import UNIFORMS, Counted, bell, u_error

POSITIVE, UNIT = (0, np.inf), (0, 1)


def two_modes(x):
    return np.logaddexp(-x * x / 2, -(((x - 5000) / 0.01) ** 2) / 2 + math.log(100))


@pytest.mark.parametrize(
    ("pdf", "options", "cdf"),
    [
        (lambda x: math.exp(-x * x / 2), {}, special.ndtr),
        (lambda x: x**1.5 * math.exp(-x), {"domain": POSITIVE}, stats.gamma(2.5).cdf),
        (lambda x: (x - x * x) ** -0.5, {"domain": UNIT}, stats.arcsine.cdf),
        (lambda x: 1 / (1 + x * x), {"points": [0]}, stats.cauchy.cdf),
        (lambda x: math.exp(-abs(x - 3.3)), {}, stats.laplace(3.3).cdf),
        (lambda x: -((x - 777.7) ** 2) * 5e5, {"log": True}, stats.norm(777.7, 1e-3).cdf),
        (
            two_modes,
            {"log": True, "points": [0, 5000]},
            lambda x: (special.ndtr(x) + special.ndtr((x - 5000) / 0.01)) / 2,
        ),
    ],
)
def test_without_a_search(pdf, options, cdf):
    counted = Counted(pdf)
    law = fi.from_pdf(counted, search=False, **options)
    reads = counted.count
    assert u_error(law, cdf, options.get("domain", (-np.inf, np.inf))) < 1e-12
    many = np.tile(UNIFORMS, 2)  # which a table serves
    assert u_error(law, cdf, options.get("domain", (-np.inf, np.inf)), many) < 1e-12
    assert law.u_error < 1e-9
    assert counted.count == reads < 30_000


def test_without_a_search_a_smooth_density_is_read_little():
    counted = Counted(bell)
    law = fi.from_pdf(counted, search=False)
    assert counted.count < 2500
    assert_allclose(law.isf([1e-9, 1e-15]), stats.norm.isf([1e-9, 1e-15]), rtol=1e-6)
    assert_allclose([law.mean(), law.std()], [0, 1], atol=1e-12)
    assert law.support() == (-np.inf, np.inf)
    for size in (9, 50_000):
        again = pickle.loads(pickle.dumps(law))
        assert_array_equal(again.sample(size, 1), law.sample(size, 1))


def test_total():
    assert fi.from_pdf(bell).total == pytest.approx(math.sqrt(2 * math.pi), rel=1e-14)
    assert fi.from_pdf(lambda x: 600 - x, (0, None), log=True).total == pytest.approx(math.exp(600))
    assert fi.from_pmf(lambda k: k**-2, (1, None)).total == pytest.approx(math.pi**2 / 6, rel=1e-13)
    assert fi.from_pmf(lambda k: math.comb(20, k), (0, 20)).total == 2**20
    assert fi.from_pmf(lambda k: -k, log=True).total == pytest.approx(1 / (1 - math.exp(-1)))


def test_log_masses_do_not_underflow():
    law = fi.from_pmf(lambda k: k * math.log(3) - special.gammaln(k + 1), log=True)
    k = np.array([-1, 0, 2.5, 5000])
    assert_allclose(law.logpmf(k), stats.poisson.logpmf(k, 3))


@pytest.mark.parametrize("build", [fi.from_cdf, fi.from_pdf, fi.from_ppf, fi.from_pmf])
def test_a_long_set_up_shows_progress(build, capsys, monkeypatch):
    function = {fi.from_cdf: special.ndtr, fi.from_ppf: special.ndtri}.get(build, bell)
    build(function)
    assert not capsys.readouterr().err
    monkeypatch.setattr("fastinv._analysis.progress.QUIET_SECONDS", 0)
    law = build(function)
    assert capsys.readouterr().err.startswith(f"{build.__name__}: ")
    law.cdf(0.3)
    assert not capsys.readouterr().err


def test_a_callback_that_has_changed_is_noticed():
    laws = []
    for rate in (1.0, 2.0):
        laws += [fi.from_cdf(lambda x: -np.expm1(-rate * x), POSITIVE)]  # noqa: B023
    with pytest.raises(ValueError, match="has a variable in it changed"):
        laws[0].cdf(1)


def test_a_law_with_too_much_error_is_not_returned():
    with pytest.raises(ValueError, match=r"must not fall|too noisy"):
        fi.from_ppf(lambda u: 1e6 + special.ndtri(u) + 1e-5 * np.sin(1e10 * u))
    with pytest.raises(ValueError, match=r"too noisy|too rough"):
        fi.from_pdf(lambda x: 1 + 1e-4 * np.sin(1e12 * x), UNIT)


@pytest.mark.parametrize(
    ("typed", "accurate"),
    [
        (lambda x: (1 - np.cos(x)) / x**2, lambda x: np.sinc(x / (2 * np.pi)) ** 2),
        (
            lambda x: ((np.sin(x) - x * np.cos(x)) / x**3) ** 2,
            lambda x: (special.spherical_jn(1, x) / x) ** 2,
        ),
    ],
)
def test_what_cancellation_loses_is_reported(typed, accurate):
    law, x = fi.from_pdf(typed, (0, 4)), np.array([1e-8, 1e-7, 1e-4, 0.5, 3])
    assert abs(law.cdf(x) - Integrated(accurate, 0, 4).cdf(x)).max() < law.u_error < 1e-7


def test_a_tail_that_cancels_has_no_finite_mean():
    law = fi.from_pmf(lambda k: -np.log2(1 - 1 / (k + 1) ** 2), (1, None))
    assert abs(law.total - 1) < law.u_error
    with pytest.raises(ValueError, match="mean cannot be determined"):
        law.mean()


def test_a_tail_that_an_overflow_ends_is_not_taken_for_a_light_one():
    law = fi.from_pdf(lambda x: x**30 / (1 + x) ** 33, POSITIVE)
    assert law.mean() == pytest.approx(31, rel=1e-6)
    assert law._noise.absolute[1] > stats.betaprime(31, 2).sf(1.8e308 ** (1 / 33))
    assert law.std() == np.inf


@pytest.mark.parametrize(
    ("build", "x", "expected"),
    [
        (lambda: fi.from_cdf(lambda x: 1 - np.exp(-x / 2), POSITIVE), [0, 1e-300, 1e-12], 0.5),
        (lambda: fi.from_cdf(lambda x: np.clip(1 - np.exp(-x / 2), 0, 1)), [0, 1e-12], 0.5),
        (lambda: fi.from_cdf(np.sqrt, UNIT), [0, 1e-8, 1 - 1e-15, 1], [np.inf, 5e3, 0.5, 0.5]),
        (lambda: fi.from_cdf(lambda x: x**1.5, UNIT), [0, 1], [0, 1.5]),
        (lambda: fi.from_cdf(lambda x: 1 - (1 - x) ** 2, UNIT), [0, 1], [2, 0]),
        (lambda: fi.from_cdf(lambda x: 1 - x**-3, (1, np.inf)), [0.999, 1], [0, 3]),
        (
            lambda: fi.from_cdf(lambda x: np.clip(x / np.pi - 1, 0, 1)),
            [np.pi, 2 * np.pi],
            1 / np.pi,
        ),
        (lambda: fi.from_cdf(lambda x: np.exp(-1 / x), POSITIVE), [0], 0),
        (lambda: fi.from_cdf(lambda x: x, UNIT, pdf=lambda x: x / x), [0, 1], 1),
        (lambda: fi.from_ppf(lambda u: 2 * u + 1), [1, 1 + 1e-15, 3], 0.5),
        (lambda: fi.from_ppf(lambda u: -2 * np.log(1 - u)), [0, 1e-13], 0.5),
        (lambda: fi.from_ppf(np.sqrt), [0, 1], [0, 2]),
        (lambda: fi.from_ppf(np.square), [0, 1], [np.inf, 0.5]),
        (lambda: fi.from_pdf(lambda x: np.sin(x) / x, (0, np.pi)), [0], 1 / special.sici(np.pi)[0]),
        (lambda: fi.from_pdf(lambda x: x / (np.exp(x) - 1), POSITIVE), [0, 1e-20], 6 / np.pi**2),
        (lambda: fi.from_pdf(lambda x: x**-0.5, UNIT), [0, 1], [np.inf, 0.5]),
        (lambda: fi.from_pdf(lambda x: -np.log(x), UNIT), [0, 1], [np.inf, 0]),
        (lambda: fi.from_pdf(lambda x: np.sqrt(x) * np.exp(-x)), [-1e-3, -1, 0], 0),
        (lambda: fi.from_pdf(lambda x: x**3 * np.exp(-x), POSITIVE), [0, 1e200], 0),
        (lambda: fi.from_pdf(lambda x: bell(np.log(x)) / x, POSITIVE), [0], 0),
    ],
)
def test_density_at_the_ends(build, x, expected):
    law = build()
    assert_allclose(law.pdf(x), np.broadcast_to(expected, len(x)), rtol=1e-6)
    assert_allclose(np.exp(law.logpdf(x[0])), np.ravel(expected)[0], rtol=1e-6)


@pytest.mark.parametrize("sides", [6, 10, 12, 20, 49, 100, 10_000, 100_000])
def test_a_quantile_at_a_step_is_the_lower_value(sides):
    faces, fair = np.arange(1, sides + 1), np.ones(sides) / sides
    laws = [
        fi.Categorical(fair, values=faces),
        fi.Categorical(logits=np.log(fair), values=faces),
        fi.from_samples(faces, weights=fair),
        fi.from_pmf(lambda k: 0 * k + 0.1, (1, sides)),
    ]
    for law in laws:
        assert_array_equal(law.ppf(faces / sides), faces)
        assert_array_equal(law.isf((sides - faces) / sides), faces)
        assert_array_equal(law.ppf(faces[:-1] / sides + 1e-12), faces[1:])
        assert law.ppf(1 - 1 / sides) == sides - 1


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_quantile_at_a_gap_is_its_lower_end(share):
    laws = [
        fi.from_histogram([share / 3, share / 3, share / 3, 0, 1 - share], [0, 0.2, 0.5, 1, 2, 3]),
        fi.from_grid([0, 1, 1, 2, 2, 3], [share, share, 0, 0, 1 - share, 1 - share]),
        fi.from_pdf(lambda x: share * (x <= 1) + (1 - share) * (x >= 2), (0, 3)),
    ]
    for law in laws:
        assert_allclose(law.ppf([share, share + 1e-12]), [1, 2], atol=1e-10)
