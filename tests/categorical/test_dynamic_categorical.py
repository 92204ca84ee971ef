"""DynamicCategorical, against cumulative sums of the current weights."""

import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastinv as fi

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("count", [1, 7, 8, 9, 64, 65, 513, 300_000])
def test_draws_invert_the_current_weights(count):
    rng = np.random.default_rng(count)
    weights = rng.random(count)
    D, u = fi.DynamicCategorical(weights), fi.default_rng(0).random(5001)
    for changes in (0, 1, 5, count):
        items = rng.integers(count, size=changes)
        new = rng.lognormal(0, 3, changes) * (rng.random(changes) < 0.5) + (items == 0)
        D.update(items, new)
        weights[items] = new
        assert np.array_equal(D.weights, weights) and len(D) == count
        assert D.total == pytest.approx(math.fsum(weights), 1e-15)
        assert np.array_equal(D.sample(5001, 0), weights.cumsum().searchsorted(u * weights.sum()))


def test_updates_leave_no_trace():
    rng, D = np.random.default_rng(0), fi.DynamicCategorical(np.ones(1000))
    for item, weight in zip(
        rng.integers(1000, size=20_000), rng.lognormal(0, 20, 20_000), strict=True
    ):
        D.update(item, weight)
    for item in range(1000):
        D.update(item, 2.0**-30)
    assert D.total == 1000 * 2.0**-30


@pytest.mark.parametrize("unit", [5e-324, 1.0, 2.0**960])
def test_weights_of_any_size(unit):
    weights = np.array([0, 1, 0, 0, 0, 0, 0, 0, 0, 2, 1, 0])
    drawn = fi.DynamicCategorical(weights * unit).sample(1000, 0)
    assert np.array_equal(drawn, fi.Categorical(weights).sample(1000, 0))


def test_it_may_be_empty_between_draws():
    D = fi.DynamicCategorical(np.zeros(20))
    with pytest.raises(ValueError, match="all zero"):
        D.sample()
    D.update([3, 17], 2)
    assert sorted(D.sample(2, 0, replace=False)) == [3, 17]
    assert (D.total, D[3], D[[17, 0]].tolist()) == (4, 2, [2, 0])


@pytest.mark.parametrize(
    ("indices", "weights", "error", "message"),
    [
        ([0, 3], [5, 5], IndexError, r"indices\[1\] is 3"),
        (-1, 5, IndexError, "indices is -1"),
        ([0.0], [5], TypeError, "integers"),
        ([0, 1], [5, -1], ValueError, r"weights\[1\] is -1"),
        ([0, 1], [5, np.nan], ValueError, r"weights\[1\] is nan"),
        (np.ma.array([0, 1], mask=[0, 1]), 5, ValueError, r"indices\[1\] is masked"),
        (0, np.inf, ValueError, "weights is inf"),
        ([0, 1], [5, 5, 5], ValueError, "broadcast"),
    ],
)
def test_a_refused_update_changes_nothing(indices, weights, error, message):
    D = fi.DynamicCategorical([1, 2, 3])
    with pytest.raises(error, match=message):
        D.update(indices, weights)
    assert D.weights.tolist() == [1, 2, 3] and D.total == 6


def test_a_pickle_draws_alike():
    D = fi.DynamicCategorical(np.arange(100))
    D.update([1, 50], [1e3, 0])
    assert np.array_equal(pickle.loads(pickle.dumps(D)).sample(999, 0), D.sample(999, 0))


def test_threads_see_whole_updates():
    items = np.arange(4096)
    D = fi.DynamicCategorical(items % 2)

    def work(seed):
        for step in range(40):
            D.update(items, (items + step + seed) % 2)
            assert np.ptp(D.sample(20_000, seed) % 2) == 0 and D.total == 2048

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))


def test_it_works_in_a_child_forked_during_an_update():
    script = """
import os, signal, threading, numpy as np, fastinv as fi
D, entered, forked = fi.DynamicCategorical([0, 1]), threading.Event(), threading.Event()
class Slow:
    def __array__(self, dtype=None, copy=None):
        entered.set()
        forked.wait()
        return np.array(2.0)
threading.Thread(target=D.update, args=(0, Slow())).start()
entered.wait()
if os.fork() == 0:
    signal.alarm(10)
    os._exit(D.sample() + 6)
forked.set()
raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=120, check=False).returncode == 7


@pytest.mark.parametrize(
    ("index", "weight", "error"),
    [(-1, 1.0, IndexError), (3, 1.0, IndexError), (2**70, 1.0, TypeError), (0, np.nan, ValueError)],
)
def test_one_update_is_checked_as_many_are(index, weight, error):
    changing = fi.DynamicCategorical([1, 0, 1])
    with pytest.raises(error):
        changing.update(index, weight)
    changing.update(0, 0.0)
    changing.update(1, 2.5)
    assert changing.total == 3.5
    assert sorted(changing.sample(2, rng=0, replace=False)) == [1, 2]
    with pytest.raises(ValueError, match="weights"):
        changing.sample(3, rng=0, replace=False)
