"""`fastinv.random`. numpy's own tests of the interface run through tests/numpy_legacy_suite.py."""

import copy
import inspect
import os
import pickle
import threading

import numpy as np
import pytest
from scipy import stats

import fastinv as fi
from fastinv import random

METHODS = [name for name in dir(np.random.RandomState) if not name.startswith("_")]
CALLS = {
    "beta": (2, 3),
    "binomial": (20, 0.3),
    "chisquare": (3,),
    "choice": ([1, 5, 9],),
    "dirichlet": ([1, 2, 3],),
    "exponential": (2,),
    "f": (4, 9),
    "gamma": (2, 3),
    "geometric": (0.3,),
    "gumbel": (1, 2),
    "hypergeometric": (9, 14, 6),
    "laplace": (1, 2),
    "logistic": (1, 2),
    "lognormal": (1, 2),
    "logseries": (0.6,),
    "multinomial": (9, [0.2, 0.8]),
    "multivariate_normal": ([1, 2], [[2, 1], [1, 3]]),
    "negative_binomial": (3, 0.4),
    "noncentral_chisquare": (3, 6),
    "noncentral_f": (3, 9, 5),
    "normal": (1, 2),
    "pareto": (3,),
    "poisson": (4,),
    "power": (3,),
    "randint": (2, 5),
    "random": (),
    "random_sample": (),
    "rayleigh": (2,),
    "standard_cauchy": (),
    "standard_exponential": (),
    "standard_gamma": (2,),
    "standard_normal": (),
    "standard_t": (3,),
    "tomaxint": (),
    "triangular": (0, 1, 4),
    "uniform": (3, -1),
    "vonmises": (1, 2),
    "wald": (1, 3),
    "weibull": (2,),
    "zipf": (2.5,),
}


def test_it_has_all_of_numpys_names():
    assert {*np.random.__all__, "get_bit_generator", "set_bit_generator"} <= set(random.__all__)
    assert all(hasattr(random, name) for name in random.__all__)
    assert (random.Generator, random.default_rng) == (fi.Generator, fi.default_rng)


@pytest.mark.parametrize("name", METHODS)
def test_each_method_is_ours_and_has_numpys_signature(name):
    def parameters(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    assert name in vars(random.RandomState)
    ours, numpys = (getattr(module.RandomState(0), name) for module in (random, np.random))
    assert inspect.getdoc(ours)
    if np.lib.NumpyVersion(np.__version__) >= "2.4.0":  # earlier ones hide some signatures
        assert parameters(ours) == parameters(numpys)


@pytest.mark.parametrize("name", CALLS)
def test_each_method_draws_numpys_law_and_types(name):
    ours, numpys = (getattr(module.RandomState(0), name) for module in (random, np.random))
    x, y = ours(*CALLS[name], size=3000), numpys(*CALLS[name], size=3000)
    assert (x.shape, x.dtype.kind) == (y.shape, y.dtype.kind)
    first = [z.reshape(3000, -1)[:, 0] for z in (x, y)]
    assert stats.ks_2samp(*first, method="asymp").pvalue > 1e-4
    assert type(ours(*CALLS[name])) is type(numpys(*CALLS[name]))


def test_the_functions_share_one_stream_that_numpy_does_not_touch():
    before = np.random.get_state()[1:3]
    random.seed(7)
    twin = random.RandomState(7)
    assert np.array_equal(random.rand(3, 2), twin.random_sample((3, 2)))
    assert random.randn() == twin.standard_normal()
    np.testing.assert_equal(np.random.get_state()[1:3], before)


def test_one_seed_starts_unrelated_streams_as_in_numpy():
    firsts = [random.RandomState(seed).rand() for seed in (1, [1, 0], [1, 0, 0])]
    firsts += [rng.random() for rng in (fi.default_rng(1), *fi.default_rng(1).spawn(3))]
    assert len(set(firsts)) == len(firsts)


@pytest.mark.parametrize("legacy", [True, False])
def test_a_state_restores_another_object(legacy):
    first, second = random.RandomState(1), random.RandomState(2)
    first.randn(77)
    second.set_state(first.get_state(legacy))
    assert np.array_equal(first.randn(9), second.randn(9))


def test_a_state_of_another_bit_generator_is_refused():
    with pytest.raises(ValueError, match="state must be for Xoshiro256x16"):
        random.RandomState(0).set_state(np.random.RandomState(0).get_state())
    with pytest.raises(ValueError, match="state must be for a PCG64"):
        random.RandomState(random.PCG64(0)).set_state(random.RandomState(0).get_state())


@pytest.mark.parametrize("seed", [None, 3, random.MT19937(3)])
def test_copies_continue_the_stream(seed):
    state = random.RandomState(seed)
    state.rand(5)
    assert b"fastinv._" not in pickle.dumps(state)
    copies = [pickle.loads(pickle.dumps(state)), copy.deepcopy(state), copy.copy(state)]
    assert {type(twin) for twin in copies} == {random.RandomState}
    assert {twin.gamma(2.0) for twin in copies[:2]} == {state.gamma(2.0)}


def test_a_dict_is_shuffled_with_numpys_warning():
    with pytest.warns(UserWarning, match="you are shuffling a 'dict' object"):
        random.RandomState(0).shuffle({0: 0, 1: 1})


def test_a_deprecation_points_at_the_caller():
    with pytest.warns(DeprecationWarning, match="randint") as caught:
        assert random.random_integers(3, 3) == 3
    assert caught[0].filename == __file__


def test_other_libraries_take_a_random_state():
    expected = random.RandomState(0).randn(4)
    assert np.array_equal(stats.norm.rvs(size=4, random_state=random.RandomState(0)), expected)
    assert np.array_equal(fi.Normal().sample(4, random.RandomState(0)), expected)
    selection = pytest.importorskip("sklearn.model_selection")
    test = selection.train_test_split(range(20), random_state=random.RandomState(0))[1]
    assert test == random.RandomState(0).permutation(20)[:5].tolist()


def in_child(draw):
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.write(writer, repr(draw()).encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    with open(reader) as pipe:
        return float(pipe.read())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
class TestFork:
    def test_children_of_an_unseeded_parent_differ(self):
        random.seed()
        for draw in (random.rand, random.RandomState().rand):
            assert len({in_child(draw), in_child(draw), draw()}) == 3

    def test_a_seeded_child_continues_the_stream_as_in_numpy(self):
        random.seed(0)
        assert in_child(random.rand) == random.rand()
        unseeded = random.RandomState()
        unseeded.set_state(random.get_state())
        assert in_child(unseeded.rand) == random.rand()

    def test_restoring_an_unseeded_state_is_not_seeding(self):
        random.seed()
        saved = random.get_state()
        random.seed(0)
        random.set_state(saved)
        assert in_child(random.rand) != random.rand()

    def test_a_lock_held_by_another_thread_does_not_stop_the_child(self):
        state = random.RandomState()
        holder = threading.Thread(target=state._bit_generator.lock.acquire)
        holder.start()
        holder.join()
        assert 0 < in_child(state.rand) < 1
