import functools
import math
import types

import numpy as np
import pandas as pd
import pytest

import fastinv as fi
from fastinv._analysis.held_numbers import MOST_NUMBERS, held_numbers, held_places

SETTINGS = types.ModuleType("settings")
SETTINGS.MASS = 41.5
GLOBAL = {"peak": [(41.5,)]}


class Slotted:
    __slots__ = ("centre", "unset")

    def __init__(self):
        self.centre = float("41.5")

    def __call__(self, x):
        return x - self.centre


def closing_over(value):
    return lambda x: (x, value)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x - 41.5,
        lambda x: [x - 41.5 for _ in "ab"],
        lambda x, *, centre=41.5: x,
        lambda x: GLOBAL,
        lambda x: SETTINGS.MASS,
        functools.partial(math.pow, 41.5),
        functools.cache(lambda x: 41.5),
        np.vectorize(lambda x: 41.5),
        {41.5: 1}.get,
        Slotted(),
        Slotted().__call__,
        closing_over(np.float32(41.5)),
        closing_over(np.array([[1, 41.5]])),
        closing_over(pd.Series([1.0], index=[41.5])),
        closing_over(pd.DataFrame({"mass": [41.5], "name": ["Z"]})),
        closing_over(fi.Normal(41.5)),
        closing_over(closing_over(41.5)),
    ],
)
def test_where_a_number_may_be_held(function):
    assert 41.5 in held_numbers(function)


def test_the_budget_keeps_what_is_nearest():
    many = [list(range(start, start + 4000)) for start in range(0, 400_000, 4000)]
    many.append(many)
    found = held_numbers(lambda x: (x - 0.123, many))
    assert found[0] == 0.123
    assert found.size <= MOST_NUMBERS
    assert held_places(lambda x: (x, many)).size < 25_000


def test_what_is_no_place_is_left_out():
    assert not held_numbers(closing_over([np.nan, np.inf, 10**400, "1", 1j, np.ones(10**5)])).size


def test_no_property_is_run():
    class Costly:
        @property
        def value(self):
            raise AssertionError

    assert held_numbers(closing_over([Costly(), 2])).tolist() == [2]


def test_small_integers_are_held():
    assert set(held_numbers(lambda x: 3 * x**2 + 200)) == {2, 3, 200}
