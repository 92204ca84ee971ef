"""The Generator's `choice`, `categorical` and shuffles, against numpy and plain models."""

import itertools
import signal
import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy import stats

import fastinv as fi

pytestmark = pytest.mark.kernels

P = [0.1, 0.0, 0.5, 0.4]
POPULATIONS = [
    *(4, np.int8(4), np.array(4), 0, -1, 4.0, True, "abcd", None, [], range(4), 2**70),
    *(list("abcd"), [None, {}, 1, 2], np.arange(12.0).reshape(4, 3), np.arange(8).reshape(2, 4)),
    np.zeros(4, "i4,f8"),
]
SIZES = [None, (), 0, 1, 3, 5, (1, 2), [2], (0, 3), -1, 2.0, np.int32(2)]
PROBABILITIES = [
    *(None, P, np.float32(P), np.float16(P), np.float32(P).astype(float) * (1 + 1e-6), [P], 1.0),
    *([0.5, 0.5], [0.5, np.nan, 0.5, 0], [1.5, -0.5, 0, 0], [np.inf, 0, 0, 0], [0] * 4, []),
]


def outcome(call, *arguments):
    try:
        return call(*arguments)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        return error


@pytest.mark.parametrize("a", POPULATIONS, ids=repr)
def test_choice_takes_and_returns_what_numpys_does(a):
    theirs, ours, own = (
        np.random.default_rng(0),
        fi.Generator(np.random.PCG64(0)),
        fi.default_rng(0),
    )
    for arguments in itertools.product([a], SIZES, (True, False), PROBABILITIES, (0, -1, 2)):
        _, size, replace, p, _ = arguments
        ours.bit_generator.state = theirs.bit_generator.state
        expected = outcome(theirs.choice, *arguments)
        for rng in (ours, own):
            before = rng.bit_generator.state
            result = outcome(rng.choice, *arguments)
            if isinstance(expected, Exception):
                assert isinstance(result, Exception), arguments
                assert rng.bit_generator.state == before, arguments
                if size not in (-1, 2.0):  # with two faults, either may be named
                    assert isinstance(result, type(expected)), arguments
                continue
            if np.asarray(a).dtype != object or size is not None:
                assert type(result) is type(expected), arguments
            assert np.shape(result) == np.shape(expected), arguments
            if rng is ours and (replace or p is None):
                assert repr(result) == repr(expected), arguments
                assert ours.bit_generator.state == theirs.bit_generator.state, arguments


@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937, fi.Xoshiro256x16])
@pytest.mark.parametrize("count", [2, 256, 257, 200_000])
def test_weighted_choice_is_numpys_from_the_same_bits(bits, count):
    p = np.random.default_rng(0).dirichlet(np.full(count, 0.1))
    ours, theirs = fi.Generator(bits(1)), np.random.Generator(bits(1))
    for size in [None] * 20 + [7, 100_000]:
        assert np.array_equal(ours.choice(count, size, p=p), theirs.choice(count, size, p=p))


@pytest.mark.parametrize("p", [None, P])
def test_a_long_choice_needs_little_more_than_its_output(p):
    items, size = np.int8([3, 1, 4, 5]), 3_000_001
    tracemalloc.start()
    drawn = fi.Generator(np.random.PCG64(0)).choice(items, size, p=p)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size + 5e6
    assert np.array_equal(drawn, np.random.default_rng(0).choice(items, size, p=p))


@pytest.mark.parametrize("a", [4, list("abcd"), np.arange(8.0).reshape(4, 2)], ids=repr)
@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("p", [None, P])
def test_choice_fills_out(a, replace, p):
    expected, rng = fi.default_rng(0).choice(a, 3, replace, p), fi.default_rng(0)
    with pytest.raises(TypeError, match="dtype"):
        rng.choice(a, None, replace, p, out=np.empty(expected.shape, np.float32))
    out = np.empty_like(expected)
    assert rng.choice(a, None, replace, p, out=out) is out
    assert np.array_equal(out, expected)


@pytest.mark.parametrize("population", [2, 4, 7])
def test_unweighted_distinct_pairs_are_uniform(population):
    rng = fi.default_rng(0)
    pairs = np.array([rng.choice(population, 2, False) for _ in range(20_000)])
    counts = np.bincount(pairs @ [population, 1], minlength=population**2).reshape(population, -1)
    assert not counts.trace()
    assert stats.chisquare(counts[~np.eye(population, dtype=bool)]).pvalue > 1e-3


@pytest.mark.parametrize("population", [50_000, 149_000, 150_001, 2**40, 2**63 - 1])
def test_a_large_unweighted_sample_is_distinct(population):
    drawn = fi.default_rng(0).choice(population, 50_000, replace=False)
    assert len(np.unique(drawn)) == 50_000
    assert stats.kstest(drawn[:10_000] / population, "uniform").pvalue > 1e-3


def row_model(weights, u):
    sums = weights.cumsum(-1)
    return (sums < u[..., None] * sums[..., -1:]).sum(-1)


@pytest.mark.parametrize("width", [1, 2, 9, 48, 49, 64, 100, 257, 5000])
@pytest.mark.parametrize("bits", [fi.Xoshiro256x16, np.random.PCG64])
def test_each_row_inverts_its_uniform(width, bits):
    rng, rows = np.random.default_rng(width), 200_000 // width + 3
    logits = np.where(rng.random((rows, width)) < 0.3, -np.inf, rng.normal(0, 2, (rows, width)))
    logits[np.arange(rows), rng.integers(width, size=rows)] = 0
    weights = np.exp(logits)
    expected = row_model(weights, fi.Generator(bits(0)).random(rows))
    for threads, law in itertools.product(
        (1, 3),
        [
            {"weights": weights},
            {"weights": np.asfortranarray(weights / weights.max() * 1e308)},
            {"weights": weights * 1e-300},
            {"logits": logits + 1e4},
        ],
    ):
        assert np.array_equal(fi.Generator(bits(0), threads=threads).categorical(**law), expected)


@pytest.mark.parametrize("width", [5, 70])
@pytest.mark.parametrize(
    ("rows", "size"),
    [
        ((), (3, 4)),
        ((11,), (6, 11)),
        ((3, 4), None),
        ((3, 1), (2, 3, 9)),
        ((1,), 20_000),
        ((0,), None),
    ],
)
def test_rows_broadcast_with_size(width, rows, size):
    weights = np.random.default_rng(0).random((*rows, width), np.float32)
    expected = row_model(weights.astype(float), fi.default_rng(1).random(size or rows))
    assert np.array_equal(fi.default_rng(1).categorical(weights, size), expected)
    out = np.empty_like(expected)
    assert fi.default_rng(1).categorical(weights.tolist() or weights, out=out) is out
    assert np.array_equal(out, expected)


@pytest.mark.parametrize("width", [3, 100])
@pytest.mark.parametrize("bits", [fi.Xoshiro256x16, np.random.PCG64])
@pytest.mark.parametrize(
    ("name", "where", "wrong", "message"),
    [
        ("weights", 2, -1, r"weights\[9001, 2\] is -1"),
        ("weights", 0, np.nan, r"weights\[9001, 0\] is nan"),
        ("weights", 1, np.inf, r"weights\[9001, 1\] is inf"),
        ("weights", ..., 0, r"zero, but row \[9001\]"),
        ("logits", 2, np.nan, r"logits\[9001, 2\] is nan"),
        ("logits", 0, np.inf, r"logits\[9001, 0\] is inf"),
        ("logits", ..., -np.inf, r"-inf, but row \[9001\]"),
    ],
)
def test_the_first_invalid_row_is_named(width, bits, name, where, wrong, message):
    laws, rng = np.ones((20_000, width)), fi.Generator(bits(0), threads=2)
    laws[9001:, where] = wrong
    with pytest.raises(ValueError, match=message):
        rng.categorical(**{name: laws})
    assert rng.random() == fi.Generator(bits(0)).random()


def test_an_invalid_row_of_an_array_subclass_is_named():
    with pytest.raises(ValueError, match=r"weights\[1, 1\] is -1"):
        fi.default_rng(0).categorical(np.array([[1, 2], [1, -1]]).view(np.matrix))


@pytest.mark.parametrize(
    "make",
    [
        lambda w: lambda rng: rng.choice(10**12, 4 * len(w), False),
        lambda w: lambda rng: rng.choice(len(w), len(w), False, w),
        lambda w: lambda rng: rng.categorical([[1, 2]], 4 * len(w)),
        lambda w: partial(fi.DynamicCategorical(w).sample, len(w), replace=False),
    ],
)
def test_an_interrupt_hands_the_words_back(make):
    draw, rng = make(np.full(2**21, 2.0**-21)), fi.default_rng(0)

    def interrupt_once_drawing(*_):
        if rng.bit_generator.state["state"]["position"]:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, interrupt_once_drawing)
    signal.setitimer(signal.ITIMER_VIRTUAL, 1e-3, 1e-3)
    try:
        with pytest.raises(KeyboardInterrupt):
            draw(rng=rng)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert rng.random() == fi.default_rng(0).random()


@pytest.mark.parametrize("x", [(1, 2, 3), "abc", range(3)])
def test_a_refused_shuffle_draws_nothing(x):
    rng = fi.default_rng(0)
    with pytest.raises(TypeError, match="item assignment"):
        rng.shuffle(x)
    assert rng.random() == fi.default_rng(0).random()


def generators():
    return fi.default_rng(0), np.random.Generator(fi.Xoshiro256x16(0))


@pytest.mark.parametrize("count", [0, 1, 2, 127, 128, 129, 130, 1025, 70_000])
def test_shuffles_are_numpys_from_the_same_bits(count):
    items = np.arange(count)
    containers = [items.astype(kind) for kind in ("i1", "i2", "f4", "i8", "c16", "S7", "O")]
    ours, theirs = generators()
    for x in [*containers, items.tolist(), np.c_[items, -items, items][:2000]]:
        for view in (lambda x: x, lambda x: x[::-2]):
            mine, expected = view(x.copy()), view(x.copy())
            ours.shuffle(mine)
            theirs.shuffle(expected)
            assert np.array_equal(mine, expected)
    assert np.array_equal(ours.permutation(count), theirs.permutation(count))
    assert ours.bit_generator.state == theirs.bit_generator.state


@pytest.mark.parametrize("axis", [0, 1, -1, None])
@pytest.mark.parametrize("order", "CF")
def test_shuffles_along_an_axis_are_numpys(axis, order):
    x = np.arange(3 * 200 * 4).reshape((3, 200, 4), order=order)
    results = []
    for rng in generators():
        in_place, shuffled = x.copy("K"), x.copy("K")
        rng.permuted(in_place, axis=axis, out=in_place)
        rng.shuffle(shuffled, axis or 0)
        results.append(
            [in_place, shuffled, rng.permuted(x, axis=axis), rng.permutation(x, axis or 0)]
        )
    assert np.array_equal(*results)


@pytest.mark.parametrize("dtype", ["i1", "i2", "f4", "i8", "c16", "O"])
@pytest.mark.parametrize("shape", [(301, 2), (129, 40), (17, 300), (5, 130, 3), (20, 1, 7, 3)])
def test_shuffles_of_many_short_lines_are_numpys(shape, dtype):
    x = np.random.default_rng(0).integers(100, size=shape).astype(dtype)
    ours, theirs = generators()
    for axis in range(x.ndim):
        for view in (lambda x: x, lambda x: x[::-1]):
            mine, expected = view(x.copy()), view(x.copy())
            ours.shuffle(mine, axis)
            theirs.shuffle(expected, axis)
            assert np.array_equal(mine, expected)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_tensors_are_taken_as_arrays(dtype):
    torch = pytest.importorskip("torch")
    logits = np.random.default_rng(0).integers(-3, 3, (50, 9))
    tensor = torch.tensor(logits, dtype=getattr(torch, dtype), requires_grad=True)
    drawn = [fi.default_rng(0).categorical(logits=form) for form in (logits, tensor)]
    assert np.array_equal(*drawn)
    laws = [fi.Categorical(form[0] + 3, values=form[1]) for form in (logits, tensor)]
    assert laws[0] == laws[1]
    assert fi.Categorical([1], values=torch.tensor([3], dtype=torch.int8)).sample(1).dtype == int
    orders = [fi.default_rng(0).permuted(form, axis=1) for form in (logits, torch.tensor(logits))]
    assert np.array_equal(*orders)
