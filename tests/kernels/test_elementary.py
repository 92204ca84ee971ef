"""The vector elementary functions against mpmath, and against numpy at special values."""

import mpmath
import numpy as np
import pytest

from fastinv._driver.evaluate import evaluate
from fastinv._kernels.special.probes import Probe

pytestmark = pytest.mark.kernels

RNG = np.random.default_rng(5)
MAGNITUDES = 10 ** RNG.uniform(-323, 308, 1500)
SMALL = 10 ** RNG.uniform(-30, 0, 1000) * RNG.choice([-1, 1], 1000)
EXPONENTS = np.concatenate([RNG.uniform(-745, 709.7, 1500), RNG.uniform(-3, 3, 1500), SMALL])
EXPONENTS = np.append(EXPONENTS, np.outer([-1, 1], np.linspace(707, 709.7, 200)))  # two ways meet
SPECIAL = [0.0, 1.0, -1.0, -2.0, np.inf, -np.inf, np.nan, 5e-324, 1.79e308, 709.78, 709.79, -746.0]

CASES = {
    "log": (mpmath.log, np.concatenate([MAGNITUDES, 1 + SMALL, RNG.uniform(0, 4, 1500)]), 2),
    "log1p": (mpmath.log1p, np.concatenate([MAGNITUDES, SMALL, RNG.uniform(-1, 4, 1500)]), 2),
    "exp": (mpmath.exp, EXPONENTS, 2),
    "expm1": (mpmath.expm1, EXPONENTS, 2),
    "mills_ratio": (
        lambda z: mpmath.ncdf(-z) / mpmath.npdf(z),
        np.concatenate([RNG.uniform(0, 8, 700), 10 ** RNG.uniform(-5, 8, 300)]),
        6,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_error_in_ulp(name):
    exact, x, bound = CASES[name]
    got = evaluate(Probe(name), x)
    with mpmath.workdps(50):
        truth = [exact(mpmath.mpf(value)) for value in x]
        ulps = [
            abs(g - t) / np.spacing(abs(float(t))) for g, t in zip(got.tolist(), truth, strict=True)
        ]
    assert np.all(np.array(ulps, dtype=float) <= bound)


@pytest.mark.parametrize("name", ["log", "log1p", "exp", "expm1"])
def test_special_values(name):
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(SPECIAL)
    np.testing.assert_allclose(evaluate(Probe(name), SPECIAL), expected, rtol=5e-16)


@pytest.mark.parametrize("name", CASES)
def test_a_lane_ignores_its_neighbours(name):
    x = CASES[name][1]
    mixed = np.column_stack([x, np.resize(SPECIAL, x.size)]).ravel()
    np.testing.assert_array_equal(evaluate(Probe(name), mixed)[::2], evaluate(Probe(name), x))


@pytest.mark.parametrize("a", [-7.3, -0.5, 1e-3, 0.3, 1.7, 2.0, 40.1])
def test_power_keeps_its_digits_far_out(a):
    x = np.exp(np.linspace(-700, 700, 501) / max(abs(a), 1))
    with mpmath.workdps(50):
        truth = np.array([mpmath.mpf(value) ** a for value in x], dtype=float)
    assert np.all(
        abs(evaluate(Probe("power"), x, (a,)) - truth) <= (3 + abs(a)) * np.spacing(truth)
    )
    ends = evaluate(Probe("power"), [0, 1, np.inf], (a,))
    np.testing.assert_array_equal(ends, [0, 1, np.inf][:: int(np.sign(a))])
