"""from_cdf, from_pdf and from_ppf: values, callbacks and refusals."""

import math
import pickle
import statistics
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi

from .checks import UNIFORMS, Counted, bell, u_error

pytestmark = pytest.mark.kernels


def normal_sf(x):
    return special.ndtr(-x)


def log_bell(x):
    return -x * x / 2


NORMALS = {
    "cdf": lambda: fi.from_cdf(special.ndtr, sf=normal_sf),
    "pdf": lambda: fi.from_pdf(bell),
    "logpdf": lambda: fi.from_pdf(log_bell, log=True),
    "ppf": lambda: fi.from_ppf(special.ndtri),
    "scipy": lambda: fi.from_scipy(stats.norm()),
}


@pytest.fixture(scope="module", params=NORMALS)
def normal(request):
    return NORMALS[request.param]()


def test_is_a_full_distribution(normal):
    x = np.linspace(-5, 4, 40).reshape(4, 10)
    assert_allclose(normal.cdf(x), special.ndtr(x), rtol=1e-12)
    assert_allclose(normal.sf(x), special.ndtr(-x), rtol=1e-11)
    assert_allclose(normal.pdf(x), stats.norm.pdf(x), rtol=1e-8)
    assert_allclose(normal.logpdf(x), stats.norm.logpdf(x), atol=1e-8)
    assert_allclose(normal.from_normal(x), x, atol=1e-11)
    assert_allclose([normal.mean(), normal.std(), normal.median()], [0, 1, 0], atol=1e-12)
    assert normal.support() == (-np.inf, np.inf)
    assert_array_equal(normal.ppf([0, 1, 2, np.nan]), [-np.inf, np.inf, np.nan, np.nan])
    assert_array_equal(normal.cdf([-np.inf, np.inf, np.nan]), [0, 1, np.nan])
    assert_array_equal(normal.pdf([-np.inf, np.inf, np.nan]), [0, 0, np.nan])
    assert np.ndim(normal.pdf(0.3)) == np.ndim(normal.sf(1)) == 0
    assert normal.pdf([]).shape == normal.cdf([]).shape == (0,)
    assert normal.u_error < 1e-13


def test_a_draw_is_the_quantile_of_its_uniform(normal):
    u = fi.default_rng(5).random(1001)
    assert_array_equal(normal.sample(1001, fi.default_rng(5)), normal.ppf(u))


def test_pickle_gives_the_same_bits(normal):
    u = np.append(UNIFORMS, [1e-20, 1e-200])
    assert b"_numeric" not in pickle.dumps(normal).replace(b"test_numeric", b"").replace(
        b"numeric_checks", b""
    )
    assert_array_equal(pickle.loads(pickle.dumps(normal)).ppf(u), normal.ppf(u))


def test_threads_and_neighbours_change_no_bits(normal):
    u = np.concatenate([UNIFORMS[:200], np.geomspace(1e-200, 1e-15, 40)])
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(normal.ppf, u)), normal.ppf(u))


@pytest.mark.parametrize("kind", ["cdf", "pdf", "logpdf", "scipy"])
def test_both_tails_keep_their_relative_accuracy(kind):
    law, tails = NORMALS[kind](), np.geomspace(1e-290, 0.1, 200)
    assert_allclose(law.ppf(tails), special.ndtri(tails), rtol=1e-12)
    assert_allclose(law.isf(tails), -special.ndtri(tails), rtol=1e-12)


def test_heavy_tails_from_a_density():
    law, tails = fi.from_pdf(lambda x: 1 / (1 + x * x)), np.geomspace(1e-130, 0.1, 200)
    assert_allclose(law.isf(tails), 1 / np.tan(np.pi * tails), rtol=1e-10)
    assert_allclose(law.sf(1 / np.tan(np.pi * tails)), tails, rtol=1e-10)


def test_density_with_no_closed_form_against_mpmath():
    def mass(*limits):
        return mpmath.quad(lambda x: mpmath.exp(3 * x * x - x**4 + x), limits)

    law = fi.from_pdf(lambda x: 3 * x * x - x**4 + x, log=True)
    with mpmath.workdps(25):
        for u in (1e-6, 0.05, 0.4, 0.9):
            share = mass(-6, -3, law.ppf(u)) / mass(-6, -2, 0, 2, 6)
            assert float(share) == pytest.approx(u, rel=1e-13)


@pytest.mark.parametrize(
    ("build", "function"),
    [(fi.from_cdf, special.ndtr), (fi.from_pdf, bell), (fi.from_ppf, special.ndtri)],
)
def test_drawing_calls_no_python(build, function):
    counted = Counted(function)
    law = build(counted)
    counted.count = 0
    law.sample(10**6, 1)
    assert counted.count == 0


def test_atoms_are_exact_and_gaps_are_empty():
    law = fi.from_cdf(
        lambda x: np.select([x < 1, x < 1.5, x < 2], [x / 4, 0.55, 0.75], (x + 1) / 4), (0, 3)
    )
    u = fi.default_rng(3).random(10**5)
    x = law.ppf(u)
    assert_array_equal(x == 1, (u > 0.25) & (u <= 0.55))
    assert_array_equal(x == 1.5, (u > 0.55) & (u <= 0.75))
    assert_array_equal(law.ppf([0.25, 0.55, np.nextafter(0.55, 1), 0.75]), [1, 1, 1.5, 1.5])
    assert law.ppf(np.nextafter(0.75, 1)) >= 2


@pytest.mark.parametrize("steps", [6, 1000, 2**20, 10**9])
def test_a_staircase_gives_only_its_steps(steps):
    by_cdf = fi.from_cdf(lambda x: np.floor(x) / steps, (0, steps))
    by_ppf = fi.from_ppf(lambda u: np.ceil(u * steps))
    u = UNIFORMS[:2000]
    assert_array_equal(by_cdf.ppf(u), np.ceil(u * steps))
    assert_array_equal(by_ppf.ppf(u), np.ceil(u * steps))


def test_median_of_two_boxes_is_the_end_of_the_first():
    assert fi.from_cdf(lambda x: (np.clip(x, 0, 1) + np.clip(x - 5, 0, 1)) / 2).median() == 1
    x = fi.from_pdf(lambda x: (abs(x - 0.5) <= 0.5) | (abs(x - 5.5) <= 0.5)).ppf(UNIFORMS)
    assert not np.any((x > 1) & (x < 5))


def test_modes_are_found_with_no_hints():
    assert_allclose(
        fi.from_pdf(lambda x: bell(x) + bell(x - 20)).ppf([0.25, 0.75]), [0, 20], atol=1e-12
    )
    assert fi.from_pdf(lambda x: bell((x - 5000) / 0.5)).median() == pytest.approx(5000, rel=1e-15)


def test_points_reveal_what_the_search_cannot_see():
    centres = [-77777.123, 654321.987]
    law = fi.from_pdf(
        lambda x: bell(x) + sum(1e4 * bell((x - c) * 1e4) for c in centres), points=centres
    )
    assert_allclose(law.ppf([1 / 6, 1 / 2, 5 / 6]), [centres[0], 0, centres[1]], atol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_modes_of_the_documented_width_never_hide(seed):
    rng = np.random.default_rng(seed)
    means = rng.choice([-1, 1], 3) * 10 ** rng.uniform([-12, -1, -12], [12, 4.8, 12])
    widths = abs(means) * [1e-4, 1e-5, 1e-4]
    law = fi.from_pdf(lambda x: (bell((x[:, None] - means) / widths) / widths).sum(axis=1))
    assert u_error(law, lambda x: special.ndtr((x[:, None] - means) / widths).mean(axis=1)) < 1e-12


@pytest.mark.parametrize(
    ("build", "support"),
    [
        (lambda: fi.from_cdf(lambda x: np.clip(x - 2, 0, 1) ** 2), (2, 3)),
        (lambda: fi.from_cdf(lambda x: -np.expm1(-np.maximum(x, 0))), (0, np.inf)),
        (lambda: fi.from_cdf(lambda x: 1 - (1 - x) ** 9, (0, 1)), (0, 1)),
        (lambda: fi.from_pdf(lambda x: np.maximum(1 - abs(x - 3), 0)), (2, 4)),
        (lambda: fi.from_pdf(lambda x: (x > 0) * abs(x) ** 9 * np.exp(-abs(x))), (0, np.inf)),
        (lambda: fi.from_pdf(bell, (-1, 100)), (-1, 100)),
        (lambda: fi.from_ppf(lambda u: 2 * u + 1), (1, 3)),
        (lambda: fi.from_ppf(lambda u: -np.log(1 - u)), (0, np.inf)),
        (lambda: fi.from_ppf(lambda u: np.tan(np.pi * (u - 0.5))), (-np.inf, np.inf)),
    ],
)
def test_support(build, support):
    assert build().support() == support


@pytest.mark.parametrize(
    ("power", "mean", "std"),
    [
        (0.05, np.inf, np.inf),
        (0.06, np.inf, np.inf),
        (0.5, np.inf, np.inf),
        (1, np.inf, np.inf),
        (1.1, 11, np.inf),
        (2, 2, np.inf),
        (3, 1.5, 0.75**0.5),
    ],
)
def test_moments_of_power_tails(power, mean, std):
    laws = [
        fi.from_pdf(lambda x: x ** -(power + 1), (1, np.inf)),
        fi.from_cdf(lambda x: 1 - x**-power, (1, np.inf), sf=lambda x: x**-power),
    ]
    for law in laws:
        assert_allclose([law.mean(), law.std()], [mean, std], rtol=1e-10)
    without_sf = fi.from_cdf(lambda x: 1 - x**-power, (1, np.inf))
    assert_allclose([without_sf.mean(), without_sf.std()], [mean, std], rtol=1e-3)


def test_moments_of_awkward_laws():
    assert np.isnan(fi.from_pdf(lambda x: 1 / (1 + x * x)).mean())
    assert fi.from_pdf(lambda x: x**-2, (-np.inf, -1)).mean() == -np.inf
    lognormal = fi.from_pdf(lambda x: bell(np.log(x) / 10) / x, (0, np.inf))
    assert lognormal.mean() == pytest.approx(np.exp(50), rel=1e-10)
    assert fi.from_cdf(lambda x: np.floor(x) / 100, (0, 100)).mean() == pytest.approx(50.5, 1e-11)


def test_a_moment_beyond_the_callbacks_reach_is_refused():
    def cdf(x):
        return special.ndtr(np.log(x) / 10)

    with pytest.raises(ValueError, match=r"mean cannot be determined: the upper tail.* sf"):
        fi.from_cdf(cdf, (0, np.inf)).mean()
    with_sf = fi.from_cdf(cdf, (0, np.inf), sf=lambda x: cdf(1 / x))
    assert with_sf.mean() == pytest.approx(np.exp(50), rel=1e-10)


def test_a_far_cutoff_is_not_taken_for_divergence():
    law = fi.from_pdf(lambda x: x**-2 * np.exp(-x / 1e25), (1, np.inf))
    assert law.mean() == pytest.approx(special.exp1(1e-25), rel=1e-10)


def test_moments_of_a_fine_staircase_have_a_budget():
    cdf = Counted(lambda x: np.floor(x) / 10**6)
    law = fi.from_cdf(cdf, (0, 10**6))
    cdf.count = 0
    assert law.mean() == pytest.approx(500_000.5, rel=1e-9)
    assert cdf.count < 2**25


def test_from_ppf_is_within_two_doubles_where_they_are_sparse():
    law = fi.from_ppf(lambda u: 1e6 + 1e-3 * special.ndtri(u))
    assert u_error(law, lambda x: special.ndtr((x - 1e6) / 1e-3)) < 1e-12


def test_from_ppf_with_an_atom_and_a_gap():
    law = fi.from_ppf(lambda u: np.select([u <= 0.25, u <= 0.5], [4 * u, 1.0], 4 * u))
    assert_allclose(law.cdf([0.5, 1, 1.5, 3, 5]), [0.125, 0.5, 0.5, 0.75, 1])
    assert_allclose(law.pdf([-1, 0.5, 1.5, 3, 5]), [0, 0.25, 0, 0.25, 0])
    assert_array_equal(law.ppf([0.3, 0.5]), [1, 1])


@pytest.mark.parametrize(
    "build",
    [
        lambda: fi.from_cdf(lambda x: 1 / (1 + math.exp(-x))),
        lambda: fi.from_cdf(lambda x: special.expit(x) if x < 0 else 1 - special.expit(-x)),
        lambda: fi.from_cdf(np.vectorize(lambda x: 1 / (1 + math.exp(-x)))),
        lambda: fi.from_pdf(lambda x: 1 / math.cosh(x / 2) ** 2),
        lambda: fi.from_pdf(lambda x: -x - 2 * math.log1p(math.exp(-x)), log=True),
        lambda: fi.from_pdf(lambda x: np.sum(np.cosh([x / 2]) ** -2.0)),
        lambda: fi.from_pdf(lambda x: list(np.cosh(np.divide(x, 2, out=x)) ** -2.0)),
        lambda: fi.from_ppf(lambda u: math.log(u / (1 - u))),
    ],
)
def test_scalar_and_unusual_callbacks(build):
    assert u_error(build(), special.expit) < 1e-13


def test_callbacks_that_fail_at_the_ends():
    assert u_error(fi.from_ppf(statistics.NormalDist().inv_cdf), special.ndtr) < 1e-13
    assert u_error(fi.from_ppf(stats.t(3).ppf), stats.t(3).cdf) < 1e-12  # +inf near u = 0
    assert u_error(fi.from_pdf(lambda x: 1 / math.sqrt(x), (0, 1)), np.sqrt, (0, 1)) < 1e-13
    assert u_error(fi.from_pdf(lambda x: 1, (2, 3)), lambda x: x - 2, (2, 3)) < 1e-15


def test_single_precision_callbacks():
    by_cdf = fi.from_cdf(lambda x: special.ndtr(x).astype(np.float32))
    by_pdf = fi.from_pdf(lambda x: bell(x).astype(np.float32))
    for law in (by_cdf, by_pdf):
        assert u_error(law, special.ndtr) < 2e-7
        assert law._kernel.unfit_mass() < 1e-4


@pytest.mark.parametrize("kind", [KeyError, ValueError, TypeError, ZeroDivisionError])
@pytest.mark.parametrize("vectorised", [False, True])
@pytest.mark.parametrize("build", [fi.from_cdf, fi.from_pdf, fi.from_ppf, fi.from_pmf])
def test_an_exception_reaches_the_caller_unchanged(build, vectorised, kind):
    error = kind("mine")

    def callback(x):
        if np.any(x > 0.6) if vectorised else x > 0.6:
            raise error
        return special.ndtr(x)

    with pytest.raises(kind) as caught:
        build(callback)
    assert caught.value is error


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: fi.from_cdf(3), TypeError, "cdf must be callable"),
        (lambda: fi.from_pdf(bell, (1, 1)), ValueError, r"low < high, but is \(1, 1\)"),
        (lambda: fi.from_pdf(bell, (np.nan, 1)), ValueError, "low < high"),
        (lambda: fi.from_cdf(special.ndtr, 5), TypeError, "domain must be a pair"),
        (lambda: fi.from_pdf(bell, (0, 1), points=[0.5, 2]), ValueError, r"points\[1\] is 2.0"),
        (lambda: fi.from_pdf(bell, points=np.nan), ValueError, r"points\[0\] is nan"),
        (lambda: fi.from_pdf(bell, points=np.ones(10_001)), ValueError, "at most 10000"),
        (lambda: fi.from_pdf(lambda x: bell(x) * (1 + 1e-9j)), TypeError, "must return real"),
        (lambda: fi.from_ppf(lambda u: None), TypeError, "must return real numbers"),
        (lambda: fi.from_ppf(lambda u: [u, u]), ValueError, "returned 4 values for 2"),
        (
            lambda: fi.from_cdf(special.ndtr, sf=lambda x: normal_sf(x / 2)),
            ValueError,
            r"cdf \+ sf",
        ),
        (lambda: fi.from_cdf(special.ndtr, sf=special.ndtr), ValueError, "sf must not rise"),
        (lambda: fi.from_cdf(special.ndtr, pdf=bell), ValueError, "pdf must be the slope"),
        (lambda: fi.from_cdf(special.ndtr, (-1, 1)), ValueError, "never reaches 1.* x = 1.0"),
        (lambda: fi.from_ppf(lambda u: -np.log(u)), ValueError, "ppf must not fall.* u = "),
        (lambda: fi.from_ppf(lambda u: u + np.sin(40 * u) / 30), ValueError, "must not fall"),
        (lambda: fi.from_ppf(lambda u: np.log(u - 0.01)), ValueError, "ppf is NaN at u = 0.00"),
        (lambda: fi.from_ppf(lambda u: u / (u < 0.8)), ValueError, "ppf must be finite"),
    ],
)
def test_refusals(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
