"""Categorical, as a distribution and as a sampler."""

import copy
import enum
import itertools
import math
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fastinv as fi

pytestmark = pytest.mark.kernels

WEIGHTS = np.array([1.0, 0.0, 4.0, 2.0, 3.0])


def test_the_ends_are_the_first_and_last_items_with_weight():
    C = fi.Categorical([0, 0, 1, 1, 0])
    assert C.ppf([0, 1e-300, 0.5, 0.51, 1]).tolist() == [2, 2, 2, 3, 3]
    assert C.isf([0, 1e-300, 1]).tolist() == [3, 3, 2]
    assert np.isnan(C.ppf([-0.1, np.nan, 1.1])).all()


@pytest.mark.parametrize("bits", [fi.Xoshiro256x16, np.random.PCG64])
@pytest.mark.parametrize("count", [1, 10, 1000, 300_000])
def test_a_draw_is_the_ppf_of_its_uniform(bits, count):
    weights = np.random.default_rng(0).lognormal(0, 3, count)
    C, u = fi.Categorical(weights), fi.Generator(bits(1)).random(100_001)
    rng = fi.Generator(bits(1))
    first, rest = C.sample(rng=rng), C.sample(100_000, rng)
    assert type(first) is int and rest.dtype == np.int64
    expected = np.searchsorted(weights.cumsum() / weights.sum(), u)
    assert np.array_equal([first, *rest], expected)
    assert np.array_equal(C.ppf(u), expected)


def test_many_float32_weights_keep_their_second_half():
    weights = np.ones(2**24, np.float32)
    weights[: 2**23] = 2
    assert np.mean(fi.Categorical(weights).sample(10**6, 0) >= 2**23) == pytest.approx(1 / 3, 5e-3)


def test_a_widened_float32_softmax_is_accepted():
    softmax = np.exp(np.random.default_rng(0).standard_normal(5000, np.float32))
    weights = (softmax / softmax.sum() * np.float32(1.000001)).astype(np.float64)
    assert fi.Categorical(weights).sample(100, 0).max() < 5000
    assert fi.default_rng(0).categorical(weights) < 5000


@pytest.mark.parametrize("kind", ["weights", "logits"])
def test_numbers_are_sorted_and_merged(kind):
    law = np.array([1.0, 2, 0, 3, 4, 0])
    with np.errstate(divide="ignore"):
        given = np.log(law) + 700 if kind == "logits" else law
    C = fi.Categorical(**{kind: given}, values=[2.5, -1, 9, 2.5, 7, 9])
    x = [-np.inf, -1, 0, 2.5, 7, 9, np.inf]
    np.testing.assert_allclose(C.pmf(x), [0, 0.2, 0, 0.4, 0.4, 0, 0], 1e-12)
    np.testing.assert_allclose(np.exp(C.logpmf(x)), C.pmf(x), 1e-14)
    np.testing.assert_allclose(C.cdf(x), [0, 0.2, 0.2, 0.6, 1, 1, 1], 1e-12)
    np.testing.assert_allclose(C.sf(x), [1, 0.8, 0.8, 0.4, 0, 0, 0], 1e-12)
    assert C.ppf([0, 0.19, 0.21, 0.61, 1]).tolist() == [-1, -1, 2.5, 7, 7]
    assert (C.support(), C.median()) == ((-1, 7), 2.5)
    assert (C.mean(), C.std()) == pytest.approx((3.6, math.sqrt(9.34)), 1e-12)
    assert C.sample(5, 0, dtype=np.float32).dtype == np.float32


def test_integer_values_are_drawn_exactly():
    C = fi.Categorical([1, 3], values=[2**62 + 1, -5])
    assert set(C.sample(100, 0).tolist()) == {-5, 2**62 + 1}
    assert C.cdf([-1e30, -5.5, -5, 2.0**62, 1e30]).tolist() == [0, 0, 0.75, 0.75, 1]
    assert fi.Categorical([1, 1], values=[2**60, 2**60 + 2]).std() == pytest.approx(1)


def test_integer_values_are_looked_up_exactly():
    C = fi.Categorical([1, 3, 4], values=[np.uint64(2**62 + 1), -5, 2**62 + 3])
    x = 2**62 + np.arange(4)
    assert C.pmf(x).tolist() == [0, 0.125, 0, 0.5]
    assert C.logpmf(2**62 + 3) == pytest.approx(math.log(0.5))
    assert C.cdf(x).tolist() == (1 - C.sf(x)).tolist() == [0.375, 0.5, 0.5, 1]
    assert fi.Categorical([1, 1], values=[2**70, 0.5]).mean() == 2.0**69


@pytest.mark.parametrize("kind", ["weights", "logits"])
def test_many_equal_values_are_merged(kind):
    rng = np.random.default_rng(0)
    weights, values = rng.random(50_000), rng.integers(40_000, size=50_000)
    C = fi.Categorical(**{kind: np.log(weights) if kind == "logits" else weights}, values=values)
    assert np.array_equal(C.params["values"], np.unique(values))
    expected = np.bincount(values, weights, 40_000) / weights.sum()
    np.testing.assert_allclose(C.pmf(np.arange(40_000)), expected, 1e-13)


def test_both_tails_keep_their_precision():
    C = fi.Categorical(logits=[-900, -600, 0, -500, -1000])
    assert (C.cdf(1), C.sf(2)) == pytest.approx((math.exp(-600), math.exp(-500)), 1e-14, 0)
    assert C.logpmf([0, 2, 4]) == pytest.approx([-900, -math.exp(-500), -1000], 1e-14, 0)
    assert (C.ppf(1e-270), C.isf(1e-220), C.isf(1e-215), C.support()) == (1, 3, 2, (0, 4))


@pytest.mark.parametrize("unit", [5e-324, 1e308])
def test_weights_of_any_size(unit):
    C = fi.Categorical([unit] * 4, values=[0, 1e300, 1e300, 1e300])
    assert (C.pmf(0), C.cdf(0), C.mean()) == (0.25, 0.25, 0.75e300)
    assert C.std() == pytest.approx(math.sqrt(3) / 4 * 1e300)
    assert fi.Categorical([unit] * 4).pmf(1) == 0.25


def test_ppf_undoes_cdf():
    C, items = fi.Categorical(np.random.default_rng(0).random(300) + 1), np.arange(300)
    assert np.array_equal(C.ppf(C.cdf(items)), items)


class Suit(enum.IntEnum):
    A, B, C, D, E = range(5)


@pytest.mark.parametrize(
    "labels", [list("edcba"), ["a", 1, None, 2.5, "a"], [(i, 0) for i in range(5)], list(Suit)]
)
def test_labels_keep_their_order_and_type(labels):
    C, plain = fi.Categorical(WEIGHTS, values=labels), fi.Categorical(WEIGHTS)
    for size, replace in ((50, True), (4, False)):
        expected = [labels[i] for i in plain.sample(size, 3, replace)]
        assert list(map(repr, C.sample(size, 3, replace).tolist())) == list(map(repr, expected))
    assert C.sample(rng=3) == labels[plain.sample(rng=3)]
    assert (C.ppf(0), C.median(), C.isf([0])[0]) == (labels[0], labels[2], labels[4])
    assert C.pmf(labels[2]) == 0.4
    assert C.logpmf([labels[3], "absent"]) == pytest.approx([math.log(0.2), -np.inf])
    assert C.pmf(pd.Series(labels[2:4], dtype=object)).tolist() == [0.4, 0.2]
    for method in (C.mean, C.std, C.support, lambda: C.cdf(0)):
        with pytest.raises(TypeError, match="labels"):
            method()


def test_rows_of_an_array_are_labels():
    points = np.arange(10).reshape(5, 2)
    drawn = fi.Categorical(WEIGHTS, values=points).sample((3, 4), 0)
    assert np.array_equal(drawn, points[fi.Categorical(WEIGHTS).sample((3, 4), 0)])


def test_sobol_points_give_exact_counts():
    for C in (fi.Categorical([1, 0, 3, 4]), fi.DynamicCategorical([1, 0, 3, 4])):
        drawn = C.sample(64, stats.qmc.Sobol(2, seed=0))
        assert np.bincount(drawn[:, 1]).tolist() == [8, 0, 24, 32]
    drawn = fi.Categorical([1, 3], values=["a", "b"]).sample(64, stats.qmc.Sobol(2, seed=0))
    assert (drawn == "a").sum(0).tolist() == [16, 16]


@pytest.mark.parametrize("values", [None, [5, 4, 3, 3, 1], list("abcde")])
@pytest.mark.parametrize("kind", ["weights", "logits"])
def test_copies_draw_alike(kind, values):
    C = fi.Categorical(**{kind: WEIGHTS}, values=values)
    assert b"fastinv._" not in pickle.dumps(C)
    for twin in (pickle.loads(pickle.dumps(C)), copy.deepcopy(C)):
        assert twin == C != fi.Categorical(WEIGHTS + 1) and hash(twin) == hash(C)
        assert np.array_equal(twin.sample(99, 0), C.sample(99, 0))


def test_any_container_gives_the_same_law_and_is_not_kept():
    expected = fi.Categorical(WEIGHTS).sample(99, 0)
    forms = [WEIGHTS.astype(kind) for kind in ("f2", "f4", ">f8", "g", "u1", "O")]
    for form in [*forms, WEIGHTS.tolist(), WEIGHTS.repeat(2)[::2], pd.Series(WEIGHTS)]:
        assert np.array_equal(fi.Categorical(form).sample(99, 0), expected)
    for values in (range(5), np.arange(5).astype(object), pd.Series(range(5), dtype="u1")):
        assert fi.Categorical(WEIGHTS, values=values).mean() == pytest.approx(2.6)
    weights, values = WEIGHTS.copy(), np.arange(5)
    C = fi.Categorical(weights, values=values)
    weights[:] = values[:] = 1
    assert np.array_equal(C.sample(99, 0), expected) and C.pmf(2) == 0.4


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, TypeError, "either"),
        ({"weights": [1], "logits": [1]}, TypeError, "either"),
        ({"weights": []}, ValueError, "not empty"),
        ({"weights": [[1, 2]]}, ValueError, "1-dimensional"),
        ({"weights": ["1"]}, TypeError, "real"),
        ({"weights": [1, None]}, TypeError, r"weights\[1\] is None"),
        ({"weights": np.ma.array([1, 2], mask=[0, 1])}, ValueError, r"weights\[1\] is masked"),
        ({"weights": [0, 0]}, ValueError, "all be zero"),
        ({"weights": [1, -2], "values": [1, 0]}, ValueError, r"weights\[1\] is -2"),
        ({"logits": [1, np.inf]}, ValueError, r"logits\[1\] is inf"),
        ({"logits": [np.nan, 1]}, ValueError, r"logits\[0\] is nan"),
        ({"logits": [-np.inf]}, ValueError, "all be -inf"),
        ({"weights": [1, 2], "values": [1, 2**70]}, ValueError, r"int64, but values\[1\]"),
        ({"weights": [1, 2], "values": [-1, 2**63]}, ValueError, r"int64, but values\[1\]"),
        ({"weights": [1], "values": np.ma.masked_all(1)}, ValueError, r"values\[0\] is masked"),
        ({"weights": [1, 2], "values": [1]}, ValueError, "2 items"),
        ({"weights": [1, 2], "values": [1, np.nan]}, ValueError, r"values\[1\] is nan"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        fi.Categorical(**arguments)


@pytest.mark.parametrize("kind", ["weights", "logits"])
@pytest.mark.parametrize("distinct", [None, 2, 200_000, 399_999, 400_000])
def test_memory_is_at_most_32_bytes_an_item(kind, distinct):
    count, rng = 400_000, fi.default_rng(0)
    law, values = rng.random(count), distinct and rng.permutation(count) % distinct
    make, out = fi.Categorical, np.empty(count, int)
    tracemalloc.start()
    try:
        make(**{kind: law}, values=values).sample(rng=rng, out=out)
        assert tracemalloc.get_traced_memory()[1] < 32 * count + 20_000
    finally:
        tracemalloc.stop()


def test_threads_may_share_one_while_its_guide_is_built():
    weights = np.random.default_rng(0).lognormal(0, 3, 200_000)
    expected = fi.Categorical(weights).sample(3000, 0)
    with ThreadPoolExecutor(3) as pool:
        for _ in range(10):
            draws = pool.map(fi.Categorical(weights).sample, [3000] * 12, [0] * 12)
            assert all(np.array_equal(drawn, expected) for drawn in draws)


def one_at_a_time(logits, uniforms):
    """A plain model of drawing without replacement."""
    left, drawn = np.array(logits, float), []
    for u in uniforms:
        sums = np.exp(left - left.max()).cumsum()
        drawn.append(sums.searchsorted(u * sums[-1]))
        left[drawn[-1]] = -np.inf
    return drawn


@pytest.mark.parametrize("count", [1, 8, 9, 65, 600])
def test_each_distinct_draw_inverts_one_uniform(count):
    logits = np.random.default_rng(count).normal(0, 8, count)
    weights, expected = np.exp(logits), one_at_a_time(logits, fi.default_rng(1).random(count))
    assert fi.Categorical(logits=logits).sample(count, 1, False).tolist() == expected
    assert fi.Categorical(weights).sample(count, 1, False).tolist() == expected
    assert fi.DynamicCategorical(weights).sample(count, 1, False).tolist() == expected
    assert (
        fi.default_rng(1).choice(count, count, False, weights / weights.sum()).tolist() == expected
    )


def test_distinct_draws_go_on_where_masses_underflow():
    assert fi.Categorical(logits=[0, -800, -900]).sample(2, 0, replace=False).tolist() == [0, 1]
    assert fi.Categorical([5e-324, 1e308, 1e-10]).sample(3, 0, False).tolist() == [1, 2, 0]
    ladder = fi.Categorical(logits=-1000.0 * np.arange(3000))
    assert np.array_equal(ladder.sample(3000, 0, False), np.arange(3000))


def test_distinct_draws_follow_the_law_far_below_the_largest_logit():
    C, rng = (
        fi.Categorical(logits=[*np.log([1, 2, 5]) - 5000, 0, -1e308, -1e308]),
        fi.default_rng(0),
    )
    drawn = np.array([C.sample(5, rng, False) for _ in range(4000)])
    assert (drawn[:, 0] == 3).all()
    w, pairs = [1, 2, 5], list(itertools.permutations(range(3), 2))
    counts = [np.sum((drawn[:, 1:3] == pair).all(1)) for pair in pairs]
    assert stats.chisquare(counts, [500 * w[i] * w[j] / (8 - w[i]) for i, j in pairs]).pvalue > 1e-3
    assert stats.binomtest(int(np.sum(drawn[:, 4] == 4)), 4000).pvalue > 1e-3


@pytest.mark.parametrize("make", [fi.Categorical, fi.DynamicCategorical])
@pytest.mark.parametrize("size", [3, 4, (2, 2), 10**15])
def test_more_distinct_draws_than_items_with_weight_are_refused(make, size):
    rng = fi.default_rng(0)
    with pytest.raises(ValueError, match="of 2 without replacement"):
        make([0, 1, 0, 2]).sample(size, rng, replace=False)
    assert rng.random() == fi.default_rng(0).random()


@pytest.mark.kernels
@pytest.mark.parametrize("count", range(1, 9))
def test_a_few_quantiles_do_not_read_what_an_earlier_call_left_on_the_stack(count):
    X = fi.Categorical(np.ones(1000))
    X.sample(300_000, 0)  # builds the guide, which is indexed by every lane
    for left in (3e4, -3e4, 1e6, np.nan, 1e30):
        fi.Normal().cdf(np.full(255, left, np.float32))
        assert (X.ppf(np.full(count, 0.3005)) == 300).all()
