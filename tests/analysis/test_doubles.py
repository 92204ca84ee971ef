"""Searches over the doubles."""

import numpy as np
from numpy.testing import assert_array_equal

from fastinv._analysis.doubles import invert


def test_generalised_inverse_is_the_least_double():
    targets = np.array([-1e300, -8.0, -1e-200, 0.3, 27.0, 1e299])
    x = invert(lambda x: x * x * x, targets, -np.inf, np.inf)
    before = np.nextafter(x, -np.inf)
    assert np.all((x * x * x >= targets) & (before * before * before < targets))
    assert_array_equal(invert(np.floor, [-9, 2, 2.5, 99, np.nan], 0, 10), [0, 2, 3, 10, np.nan])
