"""One battery over every named family, and over laws that are composed from them."""

import copy
import inspect
import pickle
import re
import sys
import sysconfig

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi
from fastinv._families.base import Family
from fastinv._families.scipy_twins import family_of

from .records import (
    COMPOSED,
    ORDINARY,
    RECORDS,
    draw,
    maker,
    method_arguments,
    method_name,
    ordinary,
    read_reference,
    twin_of,
)

pytestmark = pytest.mark.kernels

REFERENCE = read_reference()
# A call picks its path by its size, so each check runs on both sides of every threshold.
SIZES = [40, 3_000, 300_000, 2_000_000]

every_family = pytest.mark.parametrize("family", RECORDS)
every_law = pytest.mark.parametrize("family", [*RECORDS, *COMPOSED])
every_reference_law = pytest.mark.parametrize(
    "law", REFERENCE, ids=lambda law: f"{law[0]}({','.join(f'{v:.3g}' for v in law[1])})"
)


def make(law):
    return getattr(fi, law[0])(*law[1])


def error_bound(X, u):
    """The promised error of X.ppf(u): 1e-12 of it, plus the effect of a 2**-49 change in u."""
    if isinstance(X, fi.Discrete):
        return np.zeros_like(u)
    x, tail = X.ppf(u), np.minimum(u, 1 - u)
    moved = np.where(u <= 0.5, X.ppf(tail * (1 - 2.0**-49)), X.isf(tail * (1 - 2.0**-49)))
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(1e-12 * abs(x) + abs(moved - x), posinf=0) + 1e-320


def assert_within(got, expected, bound):
    with np.errstate(invalid="ignore"):
        wrong = ~((abs(got - expected) <= bound) | (got == expected))
    assert not wrong.any(), f"{np.asarray(got)[wrong][:5]} != {expected[wrong][:5]}"


def test_every_public_family_is_in_the_battery():
    public = {name for name in fi.__all__ if Family in getattr(getattr(fi, name), "__mro__", ())}
    assert public == set(RECORDS)
    assert {family for family, _ in REFERENCE} >= set(RECORDS)


@every_reference_law
def test_reference_quantiles(law):
    X = make(law)
    for side, (p, x, tolerance) in REFERENCE[law].items():
        quantile = getattr(X, side)
        assert_within(np.array([quantile(one) for one in p]), x, tolerance)
        for size in SIZES:
            assert_within(quantile(np.append(p, np.full(size, 0.3)))[: p.size], x, tolerance)


@pytest.mark.parametrize("family", sorted({family for family, _ in REFERENCE}))
@pytest.mark.parametrize("side", ["ppf", "isf"])
def test_reference_quantiles_with_a_parameter_set_per_element(family, side):
    rows = [
        (*row, *make((name, parameters))._arguments)
        for (name, parameters), sides in REFERENCE.items()
        if name == family
        for row in sides[side].T
    ]
    p, x, tolerance, *parameters = np.random.default_rng(0).permutation(rows).T
    assert_within(getattr(getattr(fi, family)(*parameters), side)(p), x, tolerance)


@every_reference_law
def test_cdf_and_sf_return_to_the_reference_probabilities(law):
    X = make(law)
    for side, (p, x, tolerance) in REFERENCE[law].items():
        before, after = x - tolerance, x + tolerance
        if isinstance(X, fi.Discrete):  # past 2**53, x is the true count rounded
            before = np.minimum(x - 1, np.nextafter(x, 0))
            after = np.where(x > 2**53, np.nextafter(x, np.inf), x)
        lower, upper = (p, 1 - p) if side == "ppf" else (1 - p, p)
        assert np.all(X.cdf(before) <= lower * (1 + 1e-12))
        assert np.all(X.cdf(after) >= lower * (1 - 1e-12))
        assert np.all(X.sf(before) >= upper * (1 - 1e-12))
        assert np.all(X.sf(after) <= upper * (1 + 1e-12))


@pytest.mark.parametrize("law", [*REFERENCE, *COMPOSED], ids=str)
def test_quantiles_rise_and_agree_between_paths(law):
    X, rng = ordinary(law) if law in COMPOSED else make(law), np.random.default_rng(1)
    tails = 2 ** rng.uniform(-53, -1, 600)
    cell_edges = np.outer(np.arange(16, 32) / 32, 0.5 ** np.arange(1, 5)).ravel()
    tails = np.concatenate([tails, cell_edges, np.nextafter(cell_edges, 0)])
    u = np.sort(np.concatenate([tails, 1 - tails, rng.random(600), 10 ** rng.uniform(-300, 0, 99)]))
    bound = error_bound(X, u)
    small = np.concatenate([X.ppf(part) for part in np.array_split(u, 100)])
    large = X.ppf(np.append(u, np.full(SIZES[-1], 0.3)))[: u.size]
    if isinstance(X, fi.Discrete):  # either answer is right within 1e-12 of a step
        bound = X.ppf(u + 1e-12 * np.minimum(u, 1 - u)) - X.ppf(u - 1e-12 * np.minimum(u, 1 - u))
    assert_within(large, small, 2 * bound)
    low, high = X.support()
    for x in (small, large):
        assert np.all(x[1:] + 2 * bound[1:] + 2 * bound[:-1] >= x[:-1])
        assert np.all((low <= x) & (x <= high))


@every_law
@pytest.mark.parametrize("bits", [fi.Xoshiro256x16, np.random.PCG64])
@pytest.mark.parametrize("size", [None, 1, 7, 257, *SIZES])
def test_a_draw_is_the_quantile_of_one_uniform(family, bits, size):
    X, rng, twin = ordinary(family), fi.Generator(bits(2)), fi.Generator(bits(2))
    for drawn in (draw(rng, family, size=size), X.sample(size, rng)):
        u = np.atleast_1d(twin.random(size))
        assert_within(np.atleast_1d(drawn), X.ppf(u), error_bound(X, u))
        number = int if isinstance(X, fi.Discrete) else float
        assert type(drawn) is number if size is None else drawn.dtype == number
    assert rng.random() == twin.random()


@every_law
def test_a_million_draws_fit_the_law(family):
    x, truth = draw(fi.default_rng(3), family, size=10**6), twin_of(family)
    edges = np.unique(truth.ppf([1e-4, 1e-3, *np.linspace(0.01, 0.99, 50), 0.999, 0.9999]))
    edges = edges[truth.sf(edges) > 0]
    counts = np.diff(np.searchsorted(np.sort(x), edges, "right"), prepend=0, append=x.size)
    expected = x.size * np.diff(truth.cdf(edges), prepend=0, append=1)
    assert stats.chisquare(counts, expected).pvalue > 1e-3


@pytest.mark.parametrize("family", [f for f in [*RECORDS, *COMPOSED] if method_arguments(f)])
def test_array_parameters_give_the_same_law(family):
    n, truth = 200_000, twin_of(family)
    arrays = [np.full(n, value) for value in method_arguments(family)]
    if family in ORDINARY:
        x = getattr(fi.default_rng(4), method_name(family))(*arrays)
    else:
        x = maker(family)[0](*arrays).sample(rng=4)
    points = truth.ppf(np.linspace(0.005, 0.995, 60))
    gap = np.searchsorted(np.sort(x), points, "right") / n - truth.cdf(points)
    assert abs(gap).max() < 2 / np.sqrt(n)


@every_law
def test_densities_and_moments_match_scipy(family):
    X, truth = ordinary(family), twin_of(family)
    low, high = X.support()
    x = np.append(truth.ppf(np.linspace(0.001, 0.999, 41)), [max(low, -50) - 1, min(high, 50) + 1])
    names = ("pmf", "logpmf") if isinstance(X, fi.Discrete) else ("pdf", "logpdf")
    for name in (*names, "cdf"):
        assert_allclose(getattr(X, name)(x), getattr(truth, name)(x), rtol=1e-10, err_msg=name)
    assert_allclose(X.sf(x), truth.sf(x), rtol=1e-10, atol=1e-15)
    moments = [truth.mean(), truth.std(), truth.median()]
    assert_allclose([X.mean(), X.std(), X.median()], moments, rtol=1e-9, atol=1e-15)


@every_law
def test_ends_and_invalid_probabilities(family):
    X = ordinary(family)
    low, high = X.support()
    expected = twin_of(family).support()
    assert (low, high) == expected or (family, low, high) == ("Zipf", 1, 2.0**63)
    u = [0.0, -0.0, 1.0, np.nan, -1e-300, 1 + 2e-16, np.inf]
    assert_array_equal(X.ppf(u), [low, low, high] + 4 * [np.nan])
    assert_array_equal(X.isf(u), [high, high, low] + 4 * [np.nan])
    assert_array_equal(X.from_normal([-np.inf, np.inf, np.nan]), [low, high, np.nan])
    assert_array_equal(X.cdf([-np.inf, np.inf, np.nan]), [0, 1, np.nan])
    assert_array_equal(X.sf([-np.inf, np.inf, np.nan]), [1, 0, np.nan])
    density = X.pmf if isinstance(X, fi.Discrete) else X.pdf
    assert_array_equal(density([-np.inf, np.inf, np.nan]), [0, 0, np.nan])


@every_law
def test_the_extreme_uniforms_give_finite_values_in_order(family):
    X, tails = ordinary(family), np.array([5e-324, 1e-310, 2.3e-308, 2.0**-65, 2.0**-54, 2.0**-53])
    x = np.concatenate([X.ppf(tails), X.isf(tails[::-1])])
    assert np.all(np.isfinite(x[2:-2]))
    assert np.all(x[1:] >= x[:-1])


@every_law
def test_from_normal_keeps_both_tails(family):
    X, z = ordinary(family), np.array([0.1, 1.0, 3.3, 8.3, 20.0, 36.0])
    assert_allclose(X.from_normal(-z), X.ppf(special.ndtr(-z)), rtol=2e-12)
    assert_allclose(X.from_normal(z), X.isf(special.ndtr(-z)), rtol=2e-12)


@every_law
@pytest.mark.parametrize("size", [1, 3, 9, 255, 261, 1027])
def test_odd_lengths_and_offsets_write_only_their_part(family, size):
    expected = draw(fi.default_rng(5), family, size=size)
    for dtype in (np.int64,) if expected.dtype == np.int64 else (np.float64, np.float32):
        for offset in (1, 3):
            memory = np.full(size + 16, -77, dtype)
            out = memory[offset : offset + size]
            assert draw(fi.default_rng(5), family, out=out) is out
            assert_array_equal(out, expected.astype(dtype))
            assert np.count_nonzero(memory == -77) == 16


@every_law
def test_a_value_ignores_its_neighbours(family):
    X, u = ordinary(family), np.random.default_rng(6).random(300) ** 9
    order = np.random.default_rng(7).permutation(u.size)
    assert_array_equal(X.ppf(u[order]), X.ppf(u)[order])


def flood_the_cache():
    """Fill every entry of the cache of engines, many times over, with those of one family."""
    u = np.full(1000, 0.3)
    for p in np.linspace(0.5, 0.9, 1000):
        fi.Binomial(5, p).ppf(u)


@pytest.mark.parametrize("family", ["Gamma", "Beta", "Wald", "Poisson", "GEV", "SkewNormal"])
def test_a_value_is_the_same_after_its_table_is_evicted(family):
    X, u = ordinary(family), np.random.default_rng(6).random(SIZES[-1]) ** 9
    flood_the_cache()
    unheld = sys.getrefcount(X._law)  # an entry of the cache holds its law
    first = X.ppf(u)
    held, warm = sys.getrefcount(X._law), X.ppf(u)
    flood_the_cache()
    evicted = sys.getrefcount(X._law)
    if not sysconfig.get_config_var("Py_GIL_DISABLED"):  # where a law is immortal, so has no count
        assert held > evicted == unheld
    assert_array_equal(warm, first)
    assert_array_equal(X.ppf(u[::-1]), first[::-1])  # a new table, filled in another order


@every_family
def test_distributions_are_immutable_values(family):
    X = ordinary(family)
    for twin in (pickle.loads(pickle.dumps(X)), copy.deepcopy(X), eval(f"fi.{X!r}")):
        assert twin == X
        assert hash(twin) == hash(X)
        assert_array_equal(twin.sample(9, 0), X.sample(9, 0))
    assert tuple(X.params.values()) == RECORDS[family].ordinary
    with pytest.raises(AttributeError, match="immutable"):
        X.params = {}


@every_law
def test_parameters_broadcast_in_every_method(family):
    X, (make, (first, *rest)) = ordinary(family), maker(family)
    column = np.full((3, 1), first)
    Y = make(column, *rest)
    column[:] = -5  # Y keeps its own copy
    u = np.array([0.1, 0.35, 0.6, 0.85])
    density = "pmf" if isinstance(X, fi.Discrete) else "pdf"
    for name, x in [
        ("ppf", u),
        ("isf", u),
        ("cdf", X.ppf(u)),
        ("sf", X.ppf(u)),
        (density, X.ppf(u)),
    ]:
        assert_allclose(getattr(Y, name)(x), np.tile(getattr(X, name)(x), (3, 1)), rtol=2e-12)
    for value in (Y.mean(), Y.std(), Y.median(), *Y.support(), Y.sample(rng=0)):
        assert value.shape == (3, 1)
    assert_allclose(Y.sample((3, 5), 0), X.sample((3, 5), 0), rtol=2e-12)


@every_family
def test_a_class_refuses_nan_and_names_the_place(family):
    for which, name in enumerate(ordinary(family).params):
        parameters = list(RECORDS[family].ordinary)
        parameters[which] = [parameters[which], np.nan]
        with pytest.raises(ValueError, match=rf"{name}\[1\] is nan"):
            getattr(fi, family)(*parameters)


@every_law
def test_shape_and_entropy_match_an_integral_or_a_sum(family):
    X, truth = ordinary(family), twin_of(family)
    if isinstance(X, fi.Discrete):
        x = np.arange(-200.0, 10**5 if family == "Zipf" else 1200)
        x = x[truth.pmf(x) > 0]
        weights, logs = truth.pmf(x), truth.logpmf(x)
    else:  # the tanh-sinh rule, over SciPy's density and our own cuts
        t = np.arange(-5, 5, 1 / 32)
        tails = special.expit(np.pi * np.sinh(t)) / 2
        weights = np.tile(tails * special.expit(-np.pi * np.sinh(t)) * np.pi * np.cosh(t) / 32, 2)
        x = np.concatenate([X.ppf(tails), X.isf(tails)])
        with np.errstate(all="ignore"):
            logs = np.nan_to_num(truth.logpdf(x), neginf=0)
    loose = 1e-4 if family == "Triangular" else 1e-9  # its kink slows the rule down
    assert_allclose(X.entropy(), -weights @ logs, rtol=loose)
    for order, letter in [(3, "s"), (4, "k")]:
        with np.errstate(all="ignore"):
            expected = float(truth.stats(letter))
        if (family, letter) == ("NoncentralF", "k"):  # SciPy 1.13 forgets to take 3 away
            expected = weights @ ((x - truth.mean()) / truth.std()) ** 4 - 3
        if np.isfinite(expected):
            assert_allclose(X.stats(letter), expected, rtol=1e-7, atol=1e-12)
            raw = truth.moment(order) if family == "Zipf" else weights @ x**order
            assert_allclose(X.moment(order), raw, rtol=10 * loose, atol=1e-12)
        elif family != "Zipf":  # which ends at 2**63
            assert not np.isfinite(X.stats(letter))


@every_law
def test_log_tails_match_the_tails_and_go_on_beyond_them(family):
    X, p = ordinary(family), np.array([1e-200, 1e-20, 0.3, 0.9])
    for log_tail, tail, other, x in [
        (X.logcdf, X.cdf, X.sf, np.append(X.ppf(p), X.isf(p))),
        (X.logsf, X.sf, X.cdf, np.append(X.ppf(p), X.isf(p))),
    ]:
        near_one, positive = tail(x) > 0.5, tail(x) > 1e-300
        assert_allclose(log_tail(x[near_one]), np.log1p(-other(x[near_one])), rtol=1e-14)
        assert_allclose(np.exp(log_tail(x[positive])), tail(x[positive]), rtol=1e-12)
    assert_array_equal(X.logcdf([-np.inf, np.inf, np.nan]), [-np.inf, 0, np.nan])
    assert_array_equal(X.logsf([-np.inf, np.inf, np.nan]), [0, -np.inf, np.nan])


@pytest.mark.parametrize("family", [f for f in RECORDS if getattr(fi, f)._twin])
def test_the_twin_in_scipy_is_recognised(family):
    X = family_of(twin_of(family))
    assert type(X) is getattr(fi, family)
    assert_allclose(X._arguments, ordinary(family)._arguments, rtol=1e-15)


@every_family
def test_the_docstring_names_every_parameter(family):
    cls = getattr(fi, family)
    names = list(inspect.signature(cls).parameters)
    facts = cls._facts(names)
    assert re.findall(r"\w+", " ".join(re.findall(r"(?m)^(.*) : ", facts["Parameters"]))) == names
    assert all(facts[section] for section in ("Summary", "Notes", "Examples"))
