"""The table engine, on functions whose exact values are known."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi
from fastinv._driver.evaluate import quantiles
from fastinv._kernels.engines.blocks import Side
from fastinv._kernels.engines.callbacks import Callback
from fastinv._kernels.engines.table import BoundedTable, Table

pytestmark = pytest.mark.kernels

RNG = np.random.default_rng(0)
TAILS = np.concatenate([RNG.random(20_000) / 2, 2 ** RNG.uniform(-54, -1, 20_000), [0.5]])
TAILS *= RNG.choice([-1, 1], TAILS.size)


def look_up(table, t):
    return quantiles(table, t, Side.SIGNED)


class Counted:
    def __init__(self, function):
        self.function, self.values = function, 0

    def __call__(self, t):
        self.values += t.size
        return self.function(t)


@pytest.mark.parametrize("power", [-2, 0.5, 18], ids=["heavy", "mild", "steep"])
def test_a_smooth_function_is_served_from_cells_alone(power):
    exact = Counted(lambda t: np.sign(t) * abs(t) ** power)
    table = Table(exact, least_split_mass=0, max_cells=40_000)
    expected, exact.values = exact(TAILS), 0
    assert_allclose(look_up(table, TAILS), expected, rtol=2e-13)
    assert exact.values == 0


def test_jumps_kinks_and_atoms_stay_exact():
    def exact(t):
        return np.select([t < -0.3, t < 0, t < 0.1234], [7.0, 9 + t, t], 1 + abs(t - 0.4))

    table = Table(exact)
    near = np.outer([0.1234, 0.4, -0.3], 1 + np.logspace(-16, -1, 300) * [[[1]], [[-1]]]).ravel()
    for t in (TAILS, near):
        assert_allclose(look_up(table, t), exact(t), rtol=2e-13)
    assert_array_equal(look_up(table, [-0.31, -0.45]), 7.0)
    assert table.unfit_mass() < 1e-11


def test_a_fine_staircase_does_not_pass_for_a_line():
    def exact(t):
        return np.floor(t * 2**20)

    assert_array_equal(look_up(Table(exact, max_cells=3000), TAILS), exact(TAILS))


def test_noise_spends_only_the_budget_and_then_goes_to_the_function():
    exact = Counted(lambda t: t * (1 + 1e-6 * np.sin(1e15 * t)))
    table = Table(exact, max_cells=3000)
    assert exact.values <= 3000 * 15
    assert table.unfit_mass() > 0.99
    assert_allclose(look_up(table, TAILS), exact(TAILS), rtol=2e-13)


def test_tails_beyond_the_table_go_to_the_function():
    t = np.array([1e-300, -1e-20, 0.3, 5e-324, -(2.0**-65), 2.0**-64])
    assert_allclose(look_up(Table(lambda t: np.log(abs(t))), t), np.log(abs(t)), rtol=1e-14)


def test_a_nan_function_is_not_split_cell_by_cell():
    sizes = []

    def quantile(t):
        sizes.append(t.size)
        return np.full_like(t, np.nan)

    assert Table(quantile).unfit_mass() == pytest.approx(1)
    assert len(sizes) == 1


def test_a_single_value_has_the_bits_that_it_has_in_a_block():
    table = Table(lambda t: np.cbrt(t - 0.3))  # steep at 0.3, where cells are split
    tails = np.r_[TAILS[::100], 0.3 + np.geomspace(1e-13, 0.01, 200), 0.5, 1e-30]
    singly = [quantiles(table, t, Side.SIGNED) for t in tails]
    assert_array_equal(singly, quantiles(table, tails, Side.SIGNED))


LARGE = 2**20  # a call that reads cubics


def look_up_among_many(table, t):
    return look_up(table, np.resize(t, LARGE))[: len(t)]


@pytest.mark.parametrize(("power", "bits"), [(0.5, 9), (-2, 10), (18, 0)])
def test_cubics_are_as_narrow_as_the_tolerance_needs(power, bits):
    exact = Counted(lambda t: np.sign(t) * abs(t) ** power)
    table = Table(exact, least_split_mass=0, max_cells=40_000)
    expected, exact.values = exact(TAILS), 0
    before = look_up(table, TAILS)
    assert table.cubic_bits() == 0
    assert_allclose(look_up_among_many(table, TAILS), expected, rtol=2e-13)
    assert (table.cubic_bits(), exact.values) == (bits, 0)
    assert_array_equal(look_up(table, TAILS), before)


def test_cubics_keep_jumps_kinks_and_atoms():
    def exact(t):
        return np.select([t < -0.3, t < 0, t < 0.1234], [7.1, np.exp(t), t], 1 + abs(t - 0.4))

    table = Table(exact)
    near = np.outer([0.1234, 0.4, -0.3], 1 + np.logspace(-16, -1, 900) * [[[1]], [[-1]]]).ravel()
    t = np.r_[TAILS, near, 2.0**-13, np.nextafter(2.0**-13, 0), 1e-300, -5e-324]
    values = look_up_among_many(table, t)
    assert table.cubic_bits() == 9
    assert_allclose(values, exact(t), rtol=2e-13)
    assert_array_equal(values[t < -0.3], 7.1)


def test_cubics_stay_within_the_bounds():
    # The function passes its bounds, by much more than a cell's rounding could.
    table = BoundedTable(np.sin, Callback(np.sin), -0.4794, 0.4793)
    values = look_up(table, np.linspace(-0.5, 0.5, LARGE))
    assert table.cubic_bits() == 9
    assert (values.min(), values.max()) == (-0.4794, 0.4793)


@pytest.mark.parametrize(
    ("law", "truth"),
    [
        (fi.Normal(), special.ndtri),
        (fi.Normal(20, 3), lambda u: 20 + 3 * special.ndtri(u)),
        (fi.LogNormal(1, 2), lambda u: np.exp(1 + 2 * special.ndtri(u))),
        (fi.LogNormal(1, 5), lambda u: np.exp(1 + 5 * special.ndtri(u))),
        (fi.Gamma(1, 3), lambda u: -3 * np.log1p(-u)),
        (fi.Beta(0.5, 1), np.square),
        (fi.Gamma(1).clip(0.5, 3), lambda u: np.clip(-np.log1p(-u), 0.5, 3)),
        (fi.from_cdf(lambda x: x**3, (0, 1)), np.cbrt),
    ],
)
def test_very_large_draws_invert_their_uniforms(law, truth):
    u = fi.default_rng(1).random(LARGE)
    assert_allclose(law.sample(LARGE, rng=1), truth(u), rtol=3e-13, atol=1e-16)


@pytest.mark.parametrize(
    "law",
    [fi.Normal(1, 2), fi.Gamma(2.5), fi.Poisson(7), fi.Binomial(40_000, 0.999), fi.Skellam(2, 3)],
)
@pytest.mark.parametrize(("skipped", "threads"), [(0, 1), (5, 1), (16_300, 3)])
def test_very_large_draws_take_each_word_once(law, skipped, threads):
    rng, size = fi.default_rng(2, threads=threads), LARGE + 77
    u = fi.default_rng(2).random(skipped + size + 1)
    rng.random(skipped)
    assert_array_equal(law.sample(size, rng=rng), law.ppf(u[skipped:-1]))
    assert rng.random() == u[-1]


@pytest.mark.parametrize("law", [stats.poisson(7), stats.binom(40_000, 0.999)])
def test_very_many_counts_are_exact(law):
    u = fi.default_rng(3).random(LARGE)
    ours = fi.Poisson(*law.args) if law.dist.name == "poisson" else fi.Binomial(*law.args)
    assert_array_equal(ours.sample(LARGE, rng=3), np.searchsorted(law.cdf(np.arange(40_001)), u))


def test_cubics_do_not_depend_on_what_was_asked_before():
    fresh, used = (fi.Gamma(3).truncate(1, 5) for _ in range(2))
    used.sample(5000, rng=0)
    used.ppf(np.linspace(0.6, 0.7, 1000))
    assert_array_equal(used.sample(LARGE, rng=4), fresh.sample(LARGE, rng=4))


def test_cubics_of_a_composed_law_keep_its_promise_where_it_crosses_zero():
    law = np.log(fi.Gamma(1))
    u = -np.expm1(-np.exp(np.linspace(-0.02, 0.02, 2 * LARGE)))
    # The absolute part is the effect of a 2**-49 change in the tail.
    assert_allclose(law.ppf(u), np.log(-np.log1p(-u)), rtol=1e-12, atol=2.0**-49)


def test_a_size_has_its_own_engine_whatever_is_cached():
    law = fi.LogNormal(0.1, 3)  # so steep that only the largest calls pay for its cubics
    before = law.sample(LARGE, rng=5)
    largest = law.sample(2 * LARGE, rng=5)[:LARGE]
    assert_array_equal(law.sample(LARGE, rng=5), before)
    assert np.any(largest != before)
    assert_allclose(largest, before, rtol=2e-13)


def test_cubics_are_cut_on_a_small_stack():
    law = fi.Mixture([fi.Beta(2.1, 3), fi.Gamma(2.7)]).truncate(0.1, 4)
    threading.stack_size(128 * 1024)
    try:
        with ThreadPoolExecutor(2) as pool:
            first, second = pool.map(lambda _: law.sample(2 * LARGE, rng=6), range(2))
    finally:
        threading.stack_size(0)
    assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("loc", "scale"),
    [(2.0, 0.0), (np.nan, 1.0), (0.0, np.inf), (np.arange(LARGE), 2.0), (1.0, np.ones(LARGE) / 3)],
)
def test_very_many_normals_take_any_location_and_scale(loc, scale):
    z = special.ndtri(fi.default_rng(7).random(LARGE))
    assert_allclose(fi.default_rng(7).normal(loc, scale, LARGE), loc + scale * z, 3e-13, 3e-13)
