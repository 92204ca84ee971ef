"""The table engine, on functions whose exact values are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastinv._driver.evaluate import quantiles
from fastinv._kernels.engines.blocks import Side
from fastinv._kernels.engines.table import Table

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
