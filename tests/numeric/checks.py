"""What the tests of the numeric distributions share."""

import numpy as np

_TAILS = np.geomspace(1e-14, 0.5, 300)
UNIFORMS = np.concatenate([np.random.default_rng(0).random(20_000), _TAILS, 1 - _TAILS])


def u_error(law, cdf, domain=(-np.inf, np.inf), u=UNIFORMS):
    """Return the least e with F(x-) - e <= u <= F(x+) + e, two doubles either side of ppf(u)."""
    x = law.ppf(u)
    assert not np.isnan(x).any()
    below = np.nextafter(np.nextafter(x, -np.inf), -np.inf)
    above = np.nextafter(np.nextafter(x, np.inf), np.inf)
    with np.errstate(all="ignore"):
        before = np.where(below < domain[0], 0, cdf(np.clip(below, *domain)))
        after = cdf(np.clip(above, *domain))
    # Some CDFs are NaN just outside their support.
    before, after = np.nan_to_num(before, nan=0.0), np.nan_to_num(after, nan=1.0)
    return max((before - u).max(), (u - after).max(), 0.0)


def bell(x):
    return np.exp(-x * x / 2)


class Counted:
    """A callback that counts the values it was asked for."""

    def __init__(self, function):
        self.function, self.count = function, 0

    def __call__(self, x):
        self.count += np.size(x)
        return self.function(x)
