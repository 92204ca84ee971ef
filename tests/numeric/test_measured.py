"""from_histogram, from_grid and from_samples, against exact rational arithmetic."""

import pickle
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fastinv as fi

from .checks import UNIFORMS, bell, u_error

pytestmark = pytest.mark.kernels


def test_empty_bins():
    law = fi.from_histogram([0, 0, 3, 0, 0, 1, 0], range(8))
    assert_array_equal(law.ppf([0, 0.75, 1]), [2, 3, 6])
    assert_array_equal(law.pdf([1, 2.5, 4, 5.5, 6.5]), [0, 0.75, 0, 0.25, 0])
    assert_array_equal(law.cdf([-np.inf, 2.5, 4, 9]), [0, 0.375, 0.75, 1])
    x = law.sample(10**5, 0)
    assert not np.any((x > 3) & (x < 5))
    assert fi.from_histogram([8, 0, 2], range(4)).ppf(0.8) == 1


@pytest.mark.parametrize("bins", [1, 7, 100_000])
def test_uneven_histogram_against_scipy(bins):
    rng = np.random.default_rng(bins)
    counts, edges = rng.integers(0, 4, bins), np.cumsum(rng.exponential(size=bins + 1))
    counts[0] = 1
    law, peer = fi.from_histogram(counts, edges), stats.rv_histogram((counts, edges), density=False)
    assert u_error(law, peer.cdf) < 1e-12
    assert law.u_error < 1e-15
    x = rng.uniform(-1, edges[-1] + 1, 500)
    assert_allclose(law.pdf(x), peer.pdf(x), rtol=1e-12)
    assert_allclose([law.cdf(x), law.sf(x)], [peer.cdf(x), peer.sf(x)], atol=1e-12)
    assert_allclose([law.mean(), law.std()], [peer.mean(), peer.std()], rtol=1e-9)


def test_grid_is_inverted_exactly():
    x, density = [-3, -1, 0, 0, 2, 5, 6, 9], [0, 4, 4, 1, 0, 0, 7, 0]

    def area(end):
        total = Fraction(0)
        for a, b, left, right in zip(x, x[1:], density, density[1:], strict=False):
            if a < b and (width := min(Fraction(end), b) - a) > 0:
                total += width * (left + Fraction(right - left, b - a) * width / 2)
        return total

    law = fi.from_grid(x, density)
    cdf = np.vectorize(lambda end: float(area(end) / area(9)))
    assert u_error(law, cdf, u=UNIFORMS[-1200:]) < 3e-16
    points = np.linspace(-4, 10, 57)
    assert_allclose(law.cdf(points), cdf(points), atol=3e-16)
    assert_allclose(law.sf(points), 1 - cdf(points), atol=3e-16)
    assert_allclose(law.pdf([-2, 1, 3, 7.5]), np.array([2, 0.5, 0, 3.5]) / float(area(9)))


def test_grid_tails_and_moments():
    law, peer = fi.from_grid([0, 1, 4], [0, 5, 0]), stats.triang(0.25, scale=4)
    assert_allclose([law.mean(), law.std()], [peer.mean(), peer.std()])
    assert law.ppf(1e-200) == pytest.approx(2e-100, rel=1e-14)
    assert fi.from_grid([-1, 0], [1, 0]).isf(1e-200) == pytest.approx(-1e-100, rel=1e-14)


def test_a_line_on_a_grid_keeps_its_centre():
    x = np.linspace(0, 10, 101)
    law = fi.from_grid(x, bell((x - 7) / 0.1))
    assert_allclose([law.mean(), law.median()], 7, rtol=1e-14)


@pytest.mark.parametrize("size", [1e-320, 1e308])
def test_extreme_weights(size):
    assert fi.from_histogram([size] * 4, range(5)).ppf(0.375) == 1.5
    assert fi.from_grid(range(5), [size] * 5).ppf(0.375) == 1.5


def test_empirical_law():
    data = np.random.default_rng(0).normal(size=1000).round(1)
    law = fi.from_samples(data)
    assert_array_equal(law.ppf(UNIFORMS), np.quantile(data, UNIFORMS, method="inverted_cdf"))
    assert_allclose(
        [law.mean(), law.std(), law.pmf(0.5)], [data.mean(), data.std(), np.mean(data == 0.5)]
    )
    assert law.u_error < 1e-15
    big = 2**62 + 1
    assert_array_equal(fi.from_samples([big, big]).sample(3, 0), [big] * 3)


def read_only(values):
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        read_only,
        lambda values: np.array(values, dtype=np.uint8),
        lambda values: np.array(values, dtype=">f4"),
        lambda values: np.repeat(values, 2)[::2],
        lambda values: pd.Series(values, index=range(len(values), 0, -1)),
        lambda values: pd.Series(values, dtype="Int64"),
    ],
)
def test_any_container_gives_the_same_law_and_so_does_a_pickle(form):
    weights, x = [200, 0, 100, 250], [1, 2, 4, 8, 9]
    for build, arguments in [
        (fi.from_histogram, (weights, x)),
        (fi.from_grid, (x[1:], weights)),
        (fi.from_samples, (weights,)),
    ]:
        law = pickle.loads(pickle.dumps(build(*map(form, arguments))))
        assert_array_equal(law.ppf(UNIFORMS), build(*arguments).ppf(UNIFORMS))


def test_later_changes_to_the_input_do_not_reach_the_law():
    counts, edges = np.ones(2), np.arange(3.0)
    law = fi.from_histogram(counts, edges)
    counts[0], edges[1] = 9, 0.1
    assert (law.median(), law.pdf(0.5)) == (1, 0.5)


@pytest.mark.parametrize(
    ("build", "arguments", "message"),
    [
        (fi.from_histogram, ([1, -1], [0, 1, 2]), r"counts\[1\] is -1"),
        (fi.from_histogram, ([np.nan, 1], [0, 1, 2]), r"counts\[0\] is nan"),
        (fi.from_histogram, ([0, 0], [0, 1, 2]), "counts must not all be zero"),
        (fi.from_histogram, ([1, 1], [0, 2, 1]), r"edges\[1\] is 2.0 and edges\[2\] is 1.0"),
        (fi.from_histogram, ([1, 1], [0, 1, 1]), "edges must increase"),
        (fi.from_histogram, ([1, 1], [0, 1, np.inf]), r"edges\[2\] is inf"),
        (fi.from_histogram, ([1], [-1e308, 1e308]), "finite width"),
        (fi.from_histogram, ([1, 1], [0, 1]), "one item more"),
        (fi.from_histogram, ([[1]], [0, 1]), "1-dimensional"),
        (fi.from_grid, ([0, 1], [1, -2]), r"density\[1\] is -2"),
        (fi.from_grid, ([1, 0], [1, 1]), "x must increase"),
        (fi.from_grid, ([1, 1], [1, 1]), "some area"),
        (fi.from_grid, ([0, 1, 2], [1, 1]), "must have 3 items"),
        (fi.from_samples, ([],), "not empty"),
        (fi.from_samples, ([1, np.nan],), r"data\[1\] is nan"),
        (fi.from_samples, (np.array([2**63], np.uint64),), "within int64"),
        (fi.from_samples, (np.ma.masked_equal([1, 2], 2),), "masked"),
    ],
)
def test_refusals(build, arguments, message):
    with pytest.raises(ValueError, match=message):
        build(*arguments)


def test_text_is_refused():
    with pytest.raises(TypeError, match="data must be real"):
        fi.from_samples(["1", "2"])


def test_none_is_no_number():
    with pytest.raises(TypeError, match=r"data\[1\] is None"):
        fi.from_samples([1, None])


def test_weighted_samples():
    law = fi.from_samples([5, 7, 5, 9], weights=pd.Series([1, 2, 1, 0]))
    assert_array_equal(law.pmf([5, 7, 9]), [0.5, 0.5, 0])
    assert (law.support(), law.mean(), law.sample(3, 0).dtype) == ((5, 7), 6, np.int64)
    assert_array_equal(pickle.loads(pickle.dumps(law)).sample(99, 1), law.sample(99, 1))
    for weights, message in [([1], "2 items"), ([0, 0], "all be zero"), ([1, np.nan], "is nan")]:
        with pytest.raises(ValueError, match=message):
            fi.from_samples([1, 2], weights=weights)


OBSERVED, UNEVEN = [1, 2, 3, 5, 8, 20, 50], [0, 2, 10, 100]
HEIGHTS = np.histogram(OBSERVED, UNEVEN, density=True)[0]


@pytest.mark.parametrize(
    ("counts", "density"),
    [
        (HEIGHTS, None),
        (HEIGHTS.astype(np.float32), None),
        (pickle.loads(pickle.dumps(HEIGHTS)), None),
        (HEIGHTS * 1e306, True),
        ([1, 4, 2], None),
        (np.array([1, 4, 2]) / 7, None),
        (np.array([1, 4, 2]) / 214, False),
    ],
)
def test_counts_or_densities(counts, density):
    law = fi.from_histogram(counts, UNEVEN, density=density)
    for each in (law, pickle.loads(pickle.dumps(law))):
        assert each.cdf(10) == pytest.approx(5 / 7)


@pytest.mark.parametrize(
    ("counts", "edges"),
    [(HEIGHTS.round(4), UNEVEN), ([2, 1], [0, 0.25, 0.75]), ([0.5, 0.5], [0, 0.5, 2])],
)
def test_values_that_may_be_either_are_refused(counts, edges):
    with pytest.raises(ValueError, match="pass density=True or density=False"):
        fi.from_histogram(counts, edges)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_stored_histogram_keeps_its_meaning(protocol):
    class AsFirstReleased:
        def __reduce__(self):
            return partial(fi.from_histogram, HEIGHTS, np.array(UNEVEN, float)), ()

    law = pickle.loads(pickle.dumps(AsFirstReleased(), protocol))
    assert law.cdf(2) == pytest.approx(HEIGHTS[0] / HEIGHTS.sum())
    assert partial(fi.from_histogram, HEIGHTS, UNEVEN)().cdf(10) == pytest.approx(5 / 7)


def test_intervals_for_edges():
    counts = pd.cut(pd.Series(OBSERVED), UNEVEN, right=False).value_counts()  # heaviest first
    for edges in (counts.index, pd.IntervalIndex(counts.index)):
        assert_allclose(fi.from_histogram(counts, edges).cdf([2, 10]), [1 / 7, 5 / 7])
    apart = fi.from_histogram([1, 3], pd.IntervalIndex.from_tuples([(0, 1), (2, 3)]))
    assert_allclose(apart.cdf([1, 2, 2.5]), [0.25, 0.25, 0.625])
    with pytest.raises(ValueError, match="must increase"):
        fi.from_histogram([1, 3], pd.IntervalIndex.from_tuples([(0, 2), (1, 3)]))
