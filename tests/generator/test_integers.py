"""Generator.integers on the default bit generator."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastinv as fi

pytestmark = pytest.mark.kernels

EDGES = [
    sign * 2**bits + step
    for sign in (1, -1)
    for bits in (0, 7, 8, 31, 32, 63, 64)
    for step in (-1, 0, 1)
]
numbers = st.one_of(st.sampled_from(EDGES), st.integers(-3, 9))
# Object arrays, because numpy rounds a list of large and small integers through float64.
lists = st.lists(numbers, min_size=1, max_size=2).map(lambda x: np.array(x, object))
bounds = st.one_of(numbers, lists, st.just(np.uint8(255)))
dtypes = st.sampled_from(
    [int, bool, np.bool_, np.int64, np.uint64, np.int32, "u4", "i2", np.uint8, "i1", float]
)


def model(seed, low, count, n):
    """low + floor(count * u), in exact arithmetic."""
    words = fi.Xoshiro256x16(seed).random_raw(2 * n).tolist()
    if count <= 2**24 or count & (count - 1) == 0:
        return [low + (count * word >> 64) for word in words[:n]]
    mask = 2**64 - 2**32 if count < 2**32 else 2**64 - 1
    fractions = (a << 64 | b & mask for a, b in zip(words[::2], words[1::2], strict=True))
    return [low + (count * fraction >> 128) for fraction in fractions]


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
@pytest.mark.parametrize(
    "count",
    [
        1,
        2,
        10,
        2**24,
        2**24 + 1,
        10**9,
        2**32 - 1,
        2**32,
        2**32 + 1,
        10**18,
        2**63 + 1,
        2**64 - 1,
        2**64,
    ],
)
def test_values_match_exact_arithmetic(count, dtype):
    low = np.iinfo(dtype).min
    expected, rng = model(1, low, count, 1003), fi.default_rng(1)
    assert [rng.integers(low, low + count, dtype=dtype) for _ in range(3)] == expected[:3]
    assert rng.integers(low, low + count - 1, 1000, dtype, endpoint=True).tolist() == expected[3:]


def test_array_bounds_draw_what_scalar_bounds_do():
    for high in (10, 10**9, 2**40):
        expected = fi.default_rng(1).integers(high, size=(5, 3))
        assert_array_equal(fi.default_rng(1).integers(np.full((5, 3), high)), expected)
    mixed = fi.default_rng(1).integers([10, 2**24] * 200)
    assert_array_equal(mixed[::2], model(1, 0, 10, 400)[::2])
    assert_array_equal(mixed[1::2], model(1, 0, 2**24, 400)[1::2])


def test_array_bounds_match_exact_arithmetic():
    lows, highs = [-(2**63), -5, 0, 7] * 100, [2**63 - 1, 5, 10**12, 7] * 100
    words, expected = iter(fi.Xoshiro256x16(2).random_raw(800).tolist()), []
    for low, high in zip(lows, highs, strict=True):
        u = next(words) << 64 | (next(words) if high == 10**12 else 0)  # as with these bounds alone
        expected.append(low + ((high - low + 1) * u >> 128))
    assert fi.default_rng(2).integers(lows, highs, endpoint=True).tolist() == expected


@pytest.mark.parametrize("size", [1, (3, 1), (2, 1), (1, 3)])
def test_bounds_that_are_larger_than_the_size_are_cut_as_numpy_cuts_them(size):
    low = np.array([[10, 20, 30]])
    expected = np.random.default_rng(0).integers(low, low + 1, size)
    assert_array_equal(fi.default_rng(0).integers(low, low + 1, size), expected, strict=True)


@pytest.mark.parametrize("dtype", [bool, "i1", "u1", "i2", "u2", "i4", "u4"])
def test_narrow_types_hold_the_same_values(dtype):
    low, high = (0, 1) if dtype is bool else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    x = fi.default_rng(3).integers(low, high, 777, dtype, endpoint=True)
    assert x.dtype == dtype
    assert_array_equal(x, model(3, low, high - low + 1, 777))


@settings(max_examples=1500)
@given(bounds, st.none() | bounds, st.sampled_from([None, 0, 2, (3, 2)]), dtypes, st.booleans())
def test_accepts_and_refuses_what_numpy_does(low, high, size, dtype, endpoint):
    rng = fi.default_rng(0)
    try:
        expected = np.random.default_rng(0).integers(low, high, size, dtype, endpoint)
    except (ValueError, TypeError) as error:
        with pytest.raises(type(error)):
            rng.integers(low, high, size, dtype, endpoint)
        assert rng.bit_generator.state["state"]["position"] == 0
        return
    x = rng.integers(low, high, size, dtype, endpoint)
    assert (type(x), np.shape(x), np.result_type(x)) == (
        type(expected),
        np.shape(expected),
        np.result_type(expected),
    )
    low, high = (np.array(b, object) for b in ((0, low) if high is None else (low, high)))
    if np.size(x):
        x = np.array(x).astype(object)
        assert np.all((low - 1 < x) & (x <= high if endpoint else x < high))


@pytest.mark.parametrize("hold", [list, np.array, np.float32, np.uint64, lambda x: np.add(x, 0.5)])
def test_any_type_of_bounds_gives_the_same_draws(hold):
    expected = fi.default_rng(4).integers(np.array([0, 3]), np.array([9, 70]), (50, 2))
    assert_array_equal(fi.default_rng(4).integers(hold([0, 3]), hold([9, 70]), (50, 2)), expected)
