"""The Generator's arguments, with numpy's Generator as the reference."""

import copy
import inspect
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.lib import NumpyVersion
from numpy.testing import assert_allclose, assert_array_equal

import fastinv as fi

from ..families.records import ORDINARY, method_arguments, method_name

NUMPY_METHODS = [
    name
    for name, member in vars(np.random.Generator).items()
    if callable(member) and name[0] != "_"
]
SHARED_FAMILIES = [family for family in ORDINARY if family not in ("Cauchy", "TruncatedNormal")]

AWKWARD = [
    0,
    1,
    2,
    7,
    -1,
    0.0,
    -0.0,
    0.5,
    1.0,
    3.5,
    -0.5,
    1e-8,
    1e12,
    1e300,
    np.inf,
    -np.inf,
    np.nan,
]
numbers = st.sampled_from(AWKWARD)
parameters = st.one_of(
    numbers,
    st.lists(numbers, max_size=3),
    st.lists(st.lists(numbers, min_size=1, max_size=1), min_size=2, max_size=2),
    st.sampled_from([1j, "x", True, np.float32(0.5), np.int8(3), np.array(0.5)]),
)
sizes = st.sampled_from([None, None, None, (), 0, 1, 3, (2, 3), [2, 1], np.int32(2), -1, 1.5])


def outcome(call):
    """Return the result and None, or None and the type of the error."""
    try:
        return call(), None
    except (ValueError, TypeError, OverflowError) as error:
        return None, type(error)


@pytest.mark.parametrize("name", NUMPY_METHODS)
def test_signatures_extend_numpys(name):
    theirs = inspect.signature(getattr(np.random.Generator, name)).parameters.values()
    ours = list(inspect.signature(getattr(fi.Generator, name)).parameters.values())
    for mine, other in zip(ours, theirs, strict=False):
        assert (mine.name, mine.default) == (other.name, other.default)
    assert len(ours) >= len(theirs)
    assert all(extra.kind is extra.KEYWORD_ONLY for extra in ours[len(theirs) :])


@pytest.mark.skipif(NumpyVersion(np.__version__) < "2.2.0", reason="numpy's zipf can hang")
@pytest.mark.parametrize("family", SHARED_FAMILIES)
@given(data=st.data(), size=sizes)
def test_methods_accept_and_refuse_what_numpys_do(family, data, size):
    values = [data.draw(st.one_of(st.just(v), parameters)) for v in method_arguments(family)]
    name, rng = method_name(family), fi.default_rng(0)
    before = rng.bit_generator.state
    with np.errstate(all="ignore"):
        ours, our_error = outcome(lambda: getattr(rng, name)(*values, size))
        theirs, their_error = outcome(
            lambda: getattr(np.random.default_rng(0), name)(*values, size)
        )
    if not our_error and np.size(ours) == 0 and their_error is ValueError:
        return  # numpy compares parameters even where they broadcast to nothing
    assert (our_error is None) == (their_error is None)
    if our_error:
        assert rng.bit_generator.state == before
        # With two faults in one call, either may be reported.
        faults = (
            size in (-1, 1.5)
            or sum(v is not w for v, w in zip(values, method_arguments(family), strict=True)) > 1
        )
        assert our_error is their_error or faults
    else:
        assert (type(ours), np.shape(ours)) == (type(theirs), np.shape(theirs))
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype


@pytest.mark.parametrize("family", [f for f in SHARED_FAMILIES if hasattr(ORDINARY[f][1], "pdf")])
def test_a_nan_parameter_gives_nan_where_numpy_takes_it(family):
    for which in range(len(method_arguments(family))):
        values = list(method_arguments(family))
        values[which] = np.nan
        if outcome(lambda v=values: getattr(np.random.default_rng(0), method_name(family))(*v))[1]:
            continue
        for size in (None, 5, 100_000):
            assert np.isnan(getattr(fi.default_rng(0), method_name(family))(*values, size)).all()


@given(
    shapes=arrays.mutually_broadcastable_shapes(num_shapes=3, max_dims=4, max_side=7),
    data=st.data(),
)
def test_any_layout_of_parameters_broadcasts(shapes, data):
    def layout(shape):
        dtype = data.draw(st.sampled_from(["f8", "f4", "i8", "i4", "u1", ">f8", "f2"]))
        steps = tuple(slice(None, None, data.draw(st.sampled_from([1, -1, 2]))) for _ in shape)
        whole = [n * abs(step.step) for n, step in zip(shape, steps, strict=True)]
        values = np.random.default_rng(len(shape)).integers(1, 99, whole).astype(dtype)
        return np.asarray(values, order=data.draw(st.sampled_from("CF")))[(*steps, ...)]

    loc, scale = layout(shapes.input_shapes[0]), layout(shapes.input_shapes[1])
    z = fi.default_rng(0).standard_normal(shapes.result_shape)
    x = fi.default_rng(0).normal(loc, scale, shapes.result_shape)
    assert_allclose(x, loc.astype(float) + scale.astype(float) * z, rtol=1e-15, atol=1e-13)


@pytest.mark.parametrize("shape", [(1000, 3), (3, 1000), (70, 5, 11), (2, 256), (513, 1)])
def test_broadcasting_across_blocks(shape):
    for axis in range(len(shape)):
        loc = np.arange(shape[axis], dtype=float).reshape([-1] + [1] * (len(shape) - 1 - axis))
        assert_array_equal(fi.default_rng(0).normal(loc, 0, shape), np.broadcast_to(loc, shape))


@pytest.mark.parametrize(
    "hold", [list, tuple, pd.Series, lambda x: pd.Series(x, dtype="Float64"), memoryview]
)
def test_other_containers_give_the_same_draws(hold):
    scale = np.arange(1.0, 400.0)
    assert_array_equal(
        fi.default_rng(0).exponential(hold(scale)), fi.default_rng(0).exponential(scale)
    )
    assert fi.Exponential(hold(scale)) == fi.Exponential(scale)
    assert_array_equal(fi.Normal().ppf(hold(1 / scale)), fi.Normal().ppf(1 / scale))
    assert_array_equal(fi.Normal().sf(hold(scale)), fi.Normal().sf(scale))


def test_out_may_be_a_parameter():
    x = np.arange(1000.0)
    expected = fi.default_rng(0).normal(x[::-1], x)
    assert_array_equal(fi.default_rng(0).normal(x[::-1], x, out=x), expected)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: r.normal(0, -2), ValueError, "scale must be >= 0, but scale is -2.0"),
        (lambda r: r.normal(0, [[1, 1], [1, -2]]), ValueError, r"scale\[1, 1\] is -2.0"),
        (lambda r: r.pareto(np.r_[np.ones(10**5), 0]), ValueError, r"a\[100000\] is 0.0"),
        (lambda r: r.uniform([0, 3], 2), ValueError, r"low = 3.0, high = 2.0 at index \[1\]"),
        (lambda r: r.uniform(0, np.inf), OverflowError, "high = inf"),
        (lambda r: r.triangular(0, 2, 1), ValueError, "mode = 2.0"),
        (lambda r: r.normal([0, 1], [1, 2, 3]), ValueError, "do not broadcast"),
        (lambda r: r.normal([[0], [1]], 1, 3), ValueError, "not compatible"),
        (lambda r: r.poisson(None), TypeError, "a number is needed, not None"),
        (lambda r: r.binomial("1", 0.5), TypeError, "a number is needed, not '1'"),
        (lambda r: r.normal(dtype=np.float16), TypeError, "float16"),
        (lambda r: r.normal(out=[0.0]), TypeError, "numpy array"),
        (lambda r: r.normal(out=np.empty(9)[::2]), ValueError, "contiguous"),
        (lambda r: r.normal(out=np.empty(9, ">f8")), ValueError, "byte order"),
        (lambda r: r.normal(out=np.frombuffer(bytes(8))), ValueError, "writable"),
        (lambda r: r.normal(out=np.empty(9, int)), TypeError, "int64"),
        (lambda r: r.normal(size=8, out=np.empty(9)), ValueError, "size must match"),
        (lambda r: r.random(out=np.empty(9, np.float32)), TypeError, "float32"),
        (lambda r: r.normal(size=2**62), ValueError, "too big"),
        (lambda r: r.integers([0, 5], 5), ValueError, r"low = 5, high = 5 at index \[1\]"),
    ],
)
def test_an_error_names_its_cause_and_leaves_the_generator(call, error, message):
    rng = fi.default_rng(0)
    with pytest.raises(error, match=message):
        call(rng)
    assert rng.random() == fi.default_rng(0).random()


def test_float32_uniforms_stay_below_one():
    # The first word of this seed's stream that would round up to 1.
    bits = fi.Xoshiro256x16(0)
    u, at = fi.Generator(bits).random(2**22), 0
    while np.float32(u.max()) < 1:
        u, at = fi.Generator(bits).random(2**22), at + 2**22
    for size in (None, 20):
        rng = fi.Generator(fi.Xoshiro256x16(0).advance(at + int(u.argmax())))
        assert np.max(rng.random(size, np.float32)) == np.nextafter(np.float32(1), np.float32(0))


def test_a_zero_from_another_bit_generator_becomes_half_a_step():
    bits = np.random.MT19937(0)
    state = {"bit_generator": "MT19937", "state": {"key": np.zeros(624, np.uint32), "pos": 0}}
    bits.state = state
    assert fi.Generator(bits).random() == 0
    assert_array_equal(fi.Generator(bits).normal(size=3), fi.Normal().ppf(2.0**-54))


@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937, np.random.Philox])
def test_over_numpys_bits_random_integers_and_choice_are_numpys(bits):
    ours, theirs = fi.Generator(bits(1)), np.random.Generator(bits(1))
    for call in (
        lambda r: r.random(),
        lambda r: r.random(1001, np.float32),
        lambda r: r.integers(10, size=77),
        lambda r: r.integers([1, 2], 200, dtype=np.uint8, endpoint=True),
        lambda r: r.choice(9, 500),
        lambda r: r.choice(4, 500, p=[0.1, 0.0, 0.5, 0.4]),
    ):
        assert_array_equal(call(ours), call(theirs), strict=True)
    assert_array_equal(ours.integers(9, out=np.empty(5, int)), theirs.integers(9, size=5))


@pytest.mark.parametrize("bits", [fi.Xoshiro256x16, np.random.PCG64])
def test_copies_and_children_keep_the_class_and_the_stream(bits):
    rng = fi.Generator(bits(0), threads=1)
    rng.normal(size=5)
    twins = [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng)]
    expected = rng.normal(size=99)
    for twin in twins:
        assert_array_equal(twin.normal(size=99), expected)
    for other in twins + rng.spawn(2):
        assert (type(other), type(other.bit_generator), other.threads) == (fi.Generator, bits, 1)


def test_default_rng_takes_what_numpys_does():
    for seed in (5, [5], np.array([5]), np.random.SeedSequence(5), fi.Xoshiro256x16(5)):
        assert fi.default_rng(seed).random() == fi.default_rng(5).random()
    rng, numpys = fi.default_rng(), np.random.default_rng()
    assert fi.default_rng(rng) is rng
    assert np.random.default_rng(rng) is rng
    assert fi.default_rng(numpys).bit_generator is numpys.bit_generator
    with pytest.raises(ValueError, match="non-negative"):
        fi.default_rng(-1)
    with pytest.raises(TypeError):
        fi.default_rng(0.5)


def peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


DTYPES = [order + kind for order in "<>" for kind in "?bBhHiIlLqQefd"]


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_call_needs_little_more_than_its_output(dtype):
    values, scale, rng = np.ones(500_000, dtype), np.ones((2, 1)), fi.default_rng(0)
    assert peak_memory(lambda: rng.normal(values, scale, dtype=np.float32)) < 5e6
    if values.dtype.kind != "f":
        assert peak_memory(lambda: rng.integers(values, 9, dtype=np.int8)) < 1.5e6


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_is_read_exactly_even_unaligned(dtype, offset):
    n, rng = 2**16 + 3, fi.default_rng(0)
    values = np.zeros(8 * n + 1, np.uint8)[offset:][: n * np.dtype(dtype).itemsize].view(dtype)
    words = np.arange(n, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)  # all of 16 bits
    values.view(f"u{values.itemsize}")[:] = words % 2 if dtype[1] == "?" else words
    for part in values, values[::-3], values[7:8]:
        with np.errstate(invalid="ignore"):
            assert_array_equal(rng.normal(part, 0), part.astype(float))
        if part.dtype.kind != "f":
            kind = part.dtype.newbyteorder("=")
            assert_array_equal(rng.integers(part, part, dtype=kind, endpoint=True), part)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("method", ["normal", "gamma", "beta"])
def test_a_parameter_is_replaced_in_place_without_a_copy(method, dtype):
    x = np.linspace(1, 9, 300_001, dtype=dtype)
    expected = getattr(fi.default_rng(0), method)(x, x, dtype=dtype)
    assert peak_memory(lambda: getattr(fi.default_rng(0), method)(x, x, out=x)) < 5e5
    assert_array_equal(x, expected)


def test_parameters_that_broadcast_beyond_memory_are_refused_before_they_are_read():
    low, high = np.broadcast_to(0.0, (2**29, 1)), np.broadcast_to(1.0, 2**29)
    with pytest.raises(MemoryError):
        fi.default_rng(0).uniform(low, high)


class Seeded(fi.Generator):
    __slots__ = ("__dict__", "seed")

    def __init__(self, seed):
        super().__init__(np.random.PCG64(seed), threads=2)
        self.seed, self.itself = seed, self


class Plain(fi.Generator):
    def __init__(self, bit_generator):
        super().__init__(bit_generator)


def test_a_subclass_may_have_its_own_constructor():
    rng = Seeded(7)
    for twin in pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng):
        assert (type(twin), twin.seed, twin.itself, twin.threads) == (Seeded, 7, twin, 2)
        assert twin.normal() == Seeded(7).normal()
    assert type(Plain(fi.Xoshiro256x16(0)).spawn(1)[0]) is Plain


def test_setstate_takes_a_bit_generators_state_as_numpys_does():
    rng = fi.default_rng(0)
    rng.__setstate__(fi.Xoshiro256x16(1).state)
    assert rng.random() == fi.default_rng(1).random()


def test_a_second_init_reseeds_a_bit_generator_that_is_in_use():
    rng = fi.default_rng(0)
    lock = rng.bit_generator.lock
    rng.random(3)
    rng.bit_generator.__init__(1)
    with pytest.raises(ValueError, match="non-negative"):
        rng.bit_generator.__init__(-1)
    assert rng.bit_generator.lock is lock
    with lock:
        assert [rng.random(), *rng.random(99)] == fi.default_rng(1).random(100).tolist()


def test_a_docstring_names_the_parameters_that_the_method_fixes():
    assert "Here scale is 1." in fi.Generator.standard_gamma.__doc__
