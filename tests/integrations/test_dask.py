"""Dask arrays of draws, in this process and on a cluster of worker processes."""

import math
import os
import signal
import subprocess
import sys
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
        (lambda: fi.Categorical([1, 2, 3], values=np.eye(3)), (90, 2)),
        (lambda: fi.Categorical([1, 2], values=[(0, 1), None]), 90),
        (lambda: fi.Categorical([1, 2], values=[0.5, 7]), 90),
        (lambda: fi.Mixture([0, fi.Poisson([0.5, 2, 7])], [0.3, 0.7]), (90, 3)),
    ],
)
def test_any_distribution_and_shape(make, size, chunks):
    X = make()
    lazy = sample(X, size, 4, chunks)
    assert_array_equal(lazy.compute(scheduler="threads"), X.sample(size, 4), strict=True)
    assert lazy.dtype == X.sample(size, 4).dtype


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        (400, ((400, 400, 200), (6,))),
        ((400, 600), ((400, 600), (6,))),
        ([300, 300, 400], ((300, 300, 400), (6,))),
        ((500, 6), ((500, 500), (6,))),
        ((500, 4), ((500, 500), (4, 2))),
        ((-1, 1), ((1000,), (1,) * 6)),
        ((None, 5), ((1000,), (5, 1))),
        (("auto", -1), ((1000,), (6,))),
        ({0: 500}, ((500, 500), (6,))),
        ({-1: 3}, ((1000,), (3, 3))),
        (((400, 600), (1, 5)), ((400, 600), (1, 5))),
        ("24 kB", ((500, 500), (6,))),
        (-1, ((1000,), (6,))),
    ],
)
def test_dasks_forms_of_chunks(chunks, expected):
    X = fi.Gamma(np.arange(1, 7))
    lazy = sample(X, (1000, 6), 7, chunks)
    assert lazy.chunks == expected
    assert_array_equal(lazy.compute(scheduler="sync"), X.sample((1000, 6), 7))


@pytest.mark.parametrize(
    ("X", "size", "chunks"),
    [
        (fi.Gamma([0.5, 2, 7]), (30_001, 3), (7001, 2)),  # a table for each column
        (fi.Poisson([[0.5], [70]]), (2, 30_001), (1, 7001)),
        (fi.Normal(), (5, 3, 9000), (2, 2, 4000)),
        (fi.Normal(), (2, 50_000), "80 kB"),
    ],
)
def test_chunks_of_later_axes(X, size, chunks):
    lazy = sample(X, size, 7, chunks)
    assert math.prod(lazy.chunksize) <= 16_000
    assert_array_equal(lazy.compute(scheduler="sync"), X.sample(size, 7))


def test_the_name_follows_from_the_draws():
    def name(shape=2.0, size=100, seed=7, chunks=10, dtype=None):
        return sample(2 * fi.Gamma(shape).truncate(1), size, seed, chunks, dtype=dtype).name

    assert name() == name(seed=fi.default_rng(7))
    others = [name(2.5), name(size=110), name(seed=8), name(chunks=20), name(dtype=np.float32)]
    assert len({name(), *others, name(seed=None), name(seed=None)}) == 8


def test_array_query_planning():
    code = """if True:
        import numpy as np, dask.array as da, fastinv as fi
        from fastinv.integrations.dask import sample
        assert da.array_expr_enabled()
        for X in (fi.Gamma([1, 2, 3]), fi.Categorical([1, 2], values=np.eye(2))):
            lazy, whole = sample(X, (100, 3), 7, (30, 2)), X.sample((100, 3), 7)
            assert np.array_equal(lazy.compute(), whole)
            assert np.array_equal((2 * lazy)[35:70, 1:].compute(), 2 * whole[35:70, 1:])
    """
    planning = os.environ | {"DASK_ARRAY__QUERY_PLANNING": "True"}
    subprocess.run([sys.executable, "-c", code], env=planning, check=True)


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
