"""The search structure of discrete laws, against exact rational sums."""

from bisect import bisect_left
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest

from fastinv._driver.evaluate import quantiles
from fastinv._kernels.engines.blocks import Side
from fastinv._kernels.engines.steps import Rule, Steps

pytestmark = pytest.mark.kernels


def find(steps, p, side=Side.LOWER):
    return quantiles(steps, p, side, as_drawn=True)


def shapes(count):
    rng = np.random.default_rng(count)
    sparse = rng.random(count) * (rng.random(count) < 0.2)
    sparse[count // 2] = 1
    peak = np.exp(-(np.linspace(-25, 25, count) ** 2))
    return [rng.random(count), 1 / np.arange(1, count + 1), rng.random(count) ** 40, sparse, peak]


@pytest.mark.parametrize("count", [1, 2, 7, 8, 9, 64, 65, 257, 3000])
def test_items_are_exact_in_both_tails_with_and_without_a_guide(count):
    rng = np.random.default_rng(0)
    p = np.concatenate([rng.random(300), 10 ** -rng.uniform(0, 300, 301)])
    for masses in shapes(count):
        sums = list(accumulate(map(Fraction, masses)))
        lower = [bisect_left(sums, Fraction(u) * sums[-1]) for u in p]
        upper = [bisect_left(sums, (1 - Fraction(q)) * sums[-1]) for q in p]
        for side, expected in ((Side.LOWER, lower), (Side.UPPER, upper)):
            assert find(Steps(masses), p, side).tolist() == expected
            unguided = [find(Steps(masses, draws=0), one, side) for one in p[::5]]
            assert unguided == expected[::5]


@pytest.mark.parametrize("count", [3, 100, 100_000])
def test_choice_rule_is_numpys_on_and_beside_every_edge(count):
    for masses in shapes(count):
        cdf = masses.cumsum()
        cdf /= cdf[-1]
        u = np.concatenate([cdf, np.nextafter(cdf, 0), np.nextafter(cdf, 1)])
        u = u[(u > 0) & (u < 1)]
        assert np.array_equal(
            find(Steps(masses, rule=Rule.CHOICE), u), cdf.searchsorted(u, "right")
        )


def test_zero_masses_are_not_found_beside_any_edge():
    masses = shapes(100_000)[3]
    steps = Steps(masses)
    for side, edges in ((Side.LOWER, steps.mass_before), (Side.UPPER, steps.mass_from)):
        p = edges(np.arange(masses.size + 1))
        p = np.concatenate([p, np.nextafter(p, 0), np.nextafter(p, 1)])
        assert masses[find(steps, p[(p > 0) & (p < 1)], side)].all()


@pytest.mark.parametrize("count", [10, 100, 1000])
def test_an_edge_belongs_to_the_item_that_it_ends(count):
    steps, items = Steps(np.ones(count)), np.arange(count - 1)
    assert np.array_equal(find(steps, (items + 1) / count), items)
    upper = items[count // 2 :]
    assert np.array_equal(find(steps, (count - 1 - upper) / count, Side.UPPER), upper)


def test_millions_of_sums_do_not_drift():
    count = 3_000_000
    steps, items = Steps(np.full(count, 0.1), rule=Rule.BINS), np.arange(count + 1)
    np.testing.assert_allclose(steps.mass_before(items), items / count, rtol=4e-15)
    np.testing.assert_allclose(steps.mass_from(items), items[::-1] / count, rtol=4e-15)


@pytest.mark.parametrize("unit", [5e-324, 1.0, 2.0**1022])
def test_masses_of_any_size(unit):
    steps = Steps(np.array([1, 0, 3, 2, 2]) * unit, offset=-2)
    assert find(steps, [0.125, 0.126, 0.5, 0.51, 0.76]).tolist() == [-2, 0, 0, 1, 2]


@pytest.mark.parametrize(("below", "above"), [(1, 1), (20, 1), (1, 20), (0, 3), (3, 0)])
def test_tails_outside_the_table_go_to_the_other_kernel(below, above):
    whole = Steps([below, 2, 4, above], values=np.array([0.5, 1.5, 2.5, 3.5]))
    beyond = Steps([below + 3, 3 + above], values=np.array([0.5, 3.5]))
    part = Steps([2, 4], below=below, above=above, values=np.array([1.5, 2.5]), beyond=beyond)
    u = np.random.default_rng(1).random(30_001)
    assert np.array_equal(find(part, u), find(whole, u))
    assert np.array_equal(find(part, u[:1001]), find(whole, u)[:1001])


@pytest.mark.parametrize("wrong", [-1e-300, np.nan, np.inf])
@pytest.mark.parametrize("index", [0, 9, 18])
def test_a_wrong_mass_is_named(wrong, index):
    masses = np.ones(19)
    masses[index] = wrong
    with pytest.raises(ValueError, match=rf"counts\[{index}\] is {wrong}"):
        Steps(masses, name="counts")


@pytest.mark.parametrize("rule", [Rule.ATOMS, Rule.CHOICE])
@pytest.mark.parametrize("count", [1, 2, 9, 64, 3000, 16_384])
def test_a_very_large_call_finds_what_small_ones_do(count, rule):
    borders = np.arange(1, 2**19) / 2**19  # and centres, of its equal cells
    kinds = [None, np.arange(count) ** 2, -np.sqrt(np.arange(count))] * 2
    for masses, values in zip([*shapes(count), np.ones(count)], kinds, strict=True):
        steps = Steps(masses, offset=-5, values=values, rule=rule)
        edges = steps.mass_before(np.arange(count + 1))
        u = np.concatenate([borders, edges, np.nextafter(edges, 0), np.nextafter(edges, 1)])
        u = u[(u > 0) & (u < 1)]
        small = np.concatenate([find(steps, part) for part in np.array_split(u, 600)])
        assert np.array_equal(find(steps, u), small)
