"""Dask arrays of draws, in this process and on a cluster of worker processes."""

import os
import signal
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastinv as fi

from ..families.records import ORDINARY, ordinary

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
sample = pytest.importorskip("fastinv.integrations.dask").sample


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


@pytest.mark.parametrize("family", ORDINARY)
def test_chunks_take_the_whole_arrays_path(family):
    X = ordinary(family)
    for size, chunks in [(100_003, (1, 2, 257, 99_000, 743)), (41, 7)]:
        lazy = sample(X, size, 3, chunks)
        assert_array_equal(lazy.compute(scheduler="sync"), X.sample(size, 3), strict=True)


@pytest.mark.parametrize("chunks", [1, 13, "auto", "1 KiB"])
@pytest.mark.parametrize(
    ("make", "size"),
    [
        (lambda: fi.Gamma(np.arange(1, 91)), 90),
        (lambda: fi.Normal(np.arange(90)[:, None], [1, 2, 3]), (90, 3)),
        (lambda: fi.Categorical([1, 2, 3], values=["a", "bb", "c"]), (90, 2)),
        (lambda: np.exp(fi.Logistic().truncate(-1, 2)), 90),
        (lambda: fi.Normal(), (0, 3)),
    ],
)
def test_any_distribution_and_shape(make, size, chunks):
    X = make()
    lazy = sample(X, size, 4, chunks)
    assert_array_equal(lazy.compute(scheduler="threads"), X.sample(size, 4), strict=True)
    assert lazy.dtype == X.sample(size, 4).dtype


def test_a_generator_moves_past_the_draws_and_no_seed_is_taken_once():
    rng, twin = fi.default_rng(5), fi.default_rng(5)
    lazy = sample(fi.Normal(), 1000, rng, 300, dtype=np.float32)
    expected = twin.normal(size=1000, dtype=np.float32)
    assert rng.random() == twin.random()
    assert_array_equal(lazy.compute(scheduler="sync"), expected, strict=True)
    unseeded = sample(fi.Normal(), 10, None, 3)
    assert_array_equal(unseeded.compute(scheduler="sync"), unseeded.compute(scheduler="sync"))


def test_bad_arguments_are_refused_at_once():
    rng = fi.default_rng(0)
    with pytest.raises(TypeError, match="PCG64"):
        sample(fi.Normal(), 10, np.random.default_rng(0))
    with pytest.raises(ValueError, match="size must"):
        sample(fi.Normal(), -1, rng)
    with pytest.raises(ValueError, match="do not fit"):
        sample(fi.Normal([[0], [1]]), 2, rng)
    with pytest.raises(ValueError, match="do not add up"):
        sample(fi.Normal(), 10, rng, (4, 4))
    assert rng.random() == fi.default_rng(0).random()


def test_a_billion_draws_reduce_in_bounded_memory():
    tracemalloc.start()
    try:
        lazy = sample(fi.Exponential(), 10**9, 6, 2 * 10**6)
        mean = lazy.mean().compute(scheduler="threads", num_workers=2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert abs(mean - 1) < 4 / 10**4.5
    assert peak < 200e6


def test_dasks_own_generator_takes_our_bit_generator():
    def draws():
        rng = da.random.default_rng(fi.Xoshiro256x16(7))
        return rng.gamma(2.5, size=40_000, chunks=10_000).compute(scheduler="sync")

    assert_array_equal(draws(), draws())
    assert_array_equal(draws()[:10_000], fi.default_rng(7).spawn(4)[0].gamma(2.5, size=10_000))


def test_a_lambda_on_a_cluster_that_loses_a_worker(client, tmp_path):
    X = fi.from_cdf(lambda x: np.exp(-np.exp(-x)))
    marker = tmp_path / "killed"

    def kill_once_midway(block, block_id=None):
        if block_id[0] == 11 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    lazy = sample(X, 400_000, 8, 20_000)
    result = client.compute(lazy.map_blocks(kill_once_midway, meta=np.empty(0))).result(timeout=300)
    assert marker.exists()
    assert_array_equal(result, X.sample(400_000, 8))
