"""Multinomial and multivariate hypergeometric draws."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fastinv as fi

P = np.array([0.1, 0.35, 0.05, 0.3, 0.2])
COLORS = [3, 7, 2, 6, 4]


def assert_fits(x, pmf):
    seen = Counter(map(tuple, x.tolist()))
    expected = len(x) * pmf(list(seen))
    common = expected > 20
    counts, expected = np.array(list(seen.values()))[common], expected[common]
    pooled = (np.append(values, len(x) - values.sum()) for values in (counts, expected))
    assert stats.chisquare(*pooled).pvalue > 1e-3


@pytest.mark.parametrize("n", [1, 6, 11])
def test_multinomial_has_the_joint_law(n):
    x = fi.default_rng(0).multinomial(n, P, 100_000)
    assert np.all(x.sum(axis=-1) == n)
    assert_allclose(x.mean(axis=0), n * P, atol=0.007 * np.sqrt(n))
    if n > 1:
        assert_fits(x, stats.multinomial(n, P).pmf)


def test_multinomial_with_few_trials():
    n, p = np.array([0, 3, 0, 8]), [0, 0.25, 0, 0.25, 0.1]
    out = np.full((30_000, 4, 5), -1)
    fi.default_rng(8).multinomial(n, p, out=out)
    assert_array_equal(out.sum(axis=-1), np.broadcast_to(n, (30_000, 4)))
    assert_allclose(out.mean(axis=0), np.outer(n, [0, 0.25, 0, 0.25, 0.5]), rtol=0.02)
    assert not fi.default_rng(8).multinomial(0, P, 5000).any()


def test_multivariate_hypergeometric_has_the_joint_law():
    x = fi.default_rng(1).multivariate_hypergeometric(COLORS, 9, 100_000)
    assert_fits(x, stats.multivariate_hypergeom(COLORS, 9).pmf)


def test_multinomial_broadcasts():
    n, p = np.array([[10], [1000]]), np.array([P, P[::-1], np.roll(P, 1)])
    x = fi.default_rng(2).multinomial(n, p, (9000, 2, 3))
    assert_array_equal(x.sum(axis=-1), np.broadcast_to(n, (9000, 2, 3)))
    assert_allclose(x.mean(axis=0) / n[..., None], [p, p], atol=0.007)


@pytest.mark.parametrize("n", [10**5, 10**8])
def test_one_draw_over_many_categories(n):
    p = np.random.default_rng(3).uniform(1, 3, 100_001)
    p /= p.sum()
    x = fi.default_rng(3).multinomial(n, p)
    assert stats.chisquare(x, n * p).pvalue > 1e-3


def halve(n, p, u):
    """The plain model of one draw: the heavier half of each split gets what the lighter leaves."""
    if len(p) == 1:
        return [n]
    half = (len(p) + 1) // 2
    rest = len(p) - half
    counts = halve(n, np.append(p[:rest] + p[half:], p[rest:half]), u) + [0] * rest
    for j in range(half, len(p)):
        first, second, total = p[j - half], p[j], counts[j - half]
        if total and second > first:
            counts[j] = total - stats.binom.isf(u[j], total, first / (first + second))
        elif total:
            counts[j] = stats.binom.ppf(u[j], total, second / (first + second))
        counts[j - half] -= counts[j]
    return counts


@pytest.mark.parametrize(("width", "rows"), [(2, 300), (7, 300), (65, 260), (3001, 7)])
def test_multinomial_with_sparse_weights_is_its_plain_model(width, rows):
    source = np.random.default_rng(width)
    p = source.random(width) ** 8 * (source.random(width) < 0.6)
    p[0] += 0.1
    n, p = source.integers(5, size=rows) ** 2, p / p.sum()
    u = fi.default_rng(1).random((rows, width))
    expected = [halve(*row) for row in zip(n, [p] * rows, u, strict=True)]
    assert_array_equal(fi.default_rng(1).multinomial(n, p), expected)


def test_multinomial_keeps_tiny_and_zero_weights():
    x = fi.default_rng(4).multinomial(10**18, [1e-17, 0, *[0.1] * 10, 0], 5000)
    assert_allclose(x[:, 0].mean(), 10, atol=0.2)
    assert not x[:, [1, -1]].any()
    assert_allclose(fi.default_rng(4).multinomial(100, [0.2, 0.1], 5000).mean(0), [20, 80], 0.02)


@pytest.mark.parametrize("size", [(), (3,), (2, 3000)])
def test_out(size):
    for method, arguments in (
        ("multinomial", (9, P)),
        ("multivariate_hypergeometric", (COLORS, 9)),
    ):
        out = np.empty((*size, 5), np.int64)
        assert getattr(fi.default_rng(5), method)(*arguments, out=out) is out
        assert_array_equal(out, getattr(fi.default_rng(5), method)(*arguments, size))
        rng = fi.default_rng(5)
        for wrong in (out[..., :4].copy(), out.astype(float), out[..., ::-1]):
            with pytest.raises((ValueError, TypeError)):
                getattr(rng, method)(*arguments, out=wrong)
        assert rng.random() == fi.default_rng(5).random()


@pytest.mark.parametrize("size", [3, 5000])
def test_lists_and_arrays_give_the_same_draws(size):
    expected = fi.default_rng(6).multinomial(9, P, size)
    for n, p in (
        (np.int32(9), list(P)),
        (9.0, tuple(P)),
        (np.uint64(9), P.astype(object).tolist()),
    ):
        assert_array_equal(fi.default_rng(6).multinomial(n, p, (size,)), expected)


@pytest.mark.parametrize(
    ("n", "p"),
    [(-1, P), (5, [0.7, 0.7, 0]), (5, [0.5, np.nan]), (5, [-0.1, 0.5]), (5, []), ([1, 2], P)],
)
def test_large_calls_are_checked(n, p):
    with pytest.raises(ValueError, match=r"pvals|n is -1|shape"):
        fi.default_rng(7).multinomial(n, p, 5000)
    with pytest.raises(ValueError, match="nsample"):
        fi.default_rng(7).multivariate_hypergeometric(COLORS, 23, 5000)


def test_more_than_a_block_of_rows_each_with_its_own_law():
    p = np.random.default_rng(9).dirichlet(np.ones(7), 3000)
    x = fi.default_rng(9).multinomial(10**12, p)
    assert_array_equal(x.sum(axis=-1), 10**12)
    z = (x - 10**12 * p) / np.sqrt(10**12 * p * (1 - p))
    assert stats.kstest(z[:, 3], "norm").pvalue > 1e-3
    assert abs(z).max() < 6


def test_counts_may_replace_their_totals():
    out = np.full((1000, 2), 50)
    fi.default_rng(0).multinomial(out[::-1, 0], [0.5, 0.5], out=out)
    assert_array_equal(out, fi.default_rng(0).multinomial(50, [0.5, 0.5], 1000))
