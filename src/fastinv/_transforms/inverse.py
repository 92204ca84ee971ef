"""The quantiles of a law with scalar parameters, by searching its CDF."""

import numpy as np

from .._analysis.callbacks import UserFunction
from .._analysis.differences import Noise
from .._analysis.doubles import LARGEST
from .._analysis.profile import Profile
from .._distribution import Distribution
from .._types import Array


class Inverse:
    """Unlike a user's CDF, this may wobble by rounding, or have mass past the largest double."""

    def __init__(self, law: Distribution) -> None:
        def cdf(x: Array) -> Array:
            return np.where(x == LARGEST, 1, law._cdf(x))

        def sf(x: Array) -> Array:
            return np.where(x == LARGEST, 0, law._sf(x))

        low, high = np.clip(law.support(), -LARGEST, LARGEST)
        self._sides = [Profile(UserFunction(f, "cdf"), low, high, is_sf=f is sf) for f in (cdf, sf)]

    def noise(self) -> Noise:
        return Noise.covering(self._sides[0].noise(1), self._sides[1].noise(-1))

    def __call__(self, tails: Array, slack: float = 0.0) -> Array:
        """With `slack`, the search for a table's node may miss its tail by that share of it."""
        x = np.empty(tails.shape)
        for profile, here in zip(self._sides, (tails > 0, tails < 0), strict=True):
            part = tails[here]
            x[here] = profile.quantiles(part, slack * abs(part) * (abs(part) < 0.5))
            if slack:
                profile.learn_atoms(x[here])
        return np.where(abs(x) == LARGEST, x * np.inf, x)
