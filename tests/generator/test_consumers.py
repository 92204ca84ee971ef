"""Other libraries take a fastinv Generator where they take numpy's."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.stats import qmc, sampling

import fastinv as fi

from ..families.records import ORDINARY, ordinary


@pytest.mark.parametrize("family", ORDINARY)
def test_scipy_rvs(family):
    law = ORDINARY[family][1]
    x = law.rvs(size=20_000, random_state=fi.default_rng(0))
    assert_array_equal(x, law.rvs(size=20_000, random_state=fi.default_rng(0)))
    points = law.ppf(np.linspace(0.02, 0.98, 25))
    assert abs(np.mean(x[:, None] <= points, axis=0) - law.cdf(points)).max() < 2 / np.sqrt(x.size)


def test_scipy_bootstrap():
    data = fi.default_rng(0).normal(5, 2, 400)
    result = stats.bootstrap((data,), np.mean, n_resamples=4000, random_state=fi.default_rng(1))
    assert_allclose(result.standard_error, data.std() / 20, rtol=0.04)


@pytest.mark.parametrize("engine", [qmc.Sobol, qmc.Halton, qmc.LatinHypercube])
def test_scipy_qmc_engines(engine):
    first, second = (engine(3, seed=fi.default_rng(0)).random(256) for _ in range(2))
    assert_array_equal(first, second)
    assert qmc.discrepancy(first) < qmc.discrepancy(np.random.default_rng(0).random((256, 3))) / 2


def test_scipy_unuran_reads_the_bit_generator():
    table = sampling.DiscreteGuideTable([0.25, 0.75], random_state=fi.default_rng(0))
    assert_array_equal(table.rvs(500), fi.default_rng(0).random(500) > 0.25)


def test_pandas_sample():
    frame = pd.DataFrame({"weight": [0.0, 1.0, 3.0, 0.0]})
    rows = frame.sample(9000, replace=True, weights="weight", random_state=fi.default_rng(0))
    assert_allclose(np.bincount(rows.index) / 9000, [0, 0.25, 0.75], rtol=0.06)
    assert sorted(frame.sample(frac=1, random_state=fi.default_rng(0)).index) == [0, 1, 2, 3]


def test_networkx():
    first, second = (nx.gnp_random_graph(150, 0.2, seed=fi.default_rng(0)) for _ in range(2))
    assert first.edges == second.edges
    assert_allclose(nx.density(first), 0.2, atol=0.015)
    assert nx.barabasi_albert_graph(60, 2, seed=fi.default_rng(0)).number_of_edges() == 116


def test_worker_processes_continue_spawned_streams():
    children, X = fi.default_rng(0).spawn(2), fi.Gamma(2.5)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        remote = list(pool.map(X.sample, [50_000] * 2, children))
    assert_array_equal(remote, [X.sample(50_000, child) for child in children])
    assert abs(np.corrcoef(remote)[0, 1]) < 0.02


@pytest.mark.parametrize("family", ORDINARY)
def test_a_column_of_quasi_random_draws_follows_its_coordinate(family):
    X = ordinary(family)
    x = X.sample(64, qmc.Sobol(3, seed=0))
    assert_array_equal(x, X.ppf(qmc.Sobol(3, seed=0).random(64)))
    assert x.dtype == type(X.sample())


def test_a_quasi_random_zero_becomes_half_a_step():
    for bits in (30, 10, 64):
        x = fi.Normal().sample(4, qmc.Sobol(2, scramble=False, bits=bits))
        assert_array_equal(x[0], fi.Normal().ppf(2.0 ** -(bits + 1)))
    assert fi.Normal().sample(rng=qmc.Halton(1, scramble=False)) == fi.Normal().ppf(2.0**-54)


def test_quasi_random_draws_take_parameters_per_column_and_out():
    engine, out = qmc.Sobol(2, seed=0), np.empty((8, 2), np.float32)
    with pytest.raises(ValueError, match="do not fit"):
        fi.Normal(np.zeros((3, 1, 1))).sample(8, engine)
    assert fi.Normal([0, 100]).sample(rng=engine, out=out) is out
    assert_allclose(
        out, fi.Normal().sample(8, qmc.Sobol(2, seed=0)) + np.array([0, 100]), rtol=1e-7
    )
