"""The logarithm of a law with mass beyond the range of doubles, such as Gamma(0.001)."""

from typing import Any, NamedTuple

import numpy as np

from .._driver.lazy import lazy
from .._types import Array
from .mapped import Mapped

_DECADES = np.array([300.0, 250.0, 200.0])  # where a tail must already follow a power


class Tail(NamedTuple):
    """A power tail of X is an exponential tail of log(X). `mass` is NaN if there is none."""

    side: int  # 1 for the lower tail, as for signed tails
    start: Any
    mass: Any
    rate: Any

    def holds(self, y: Array) -> Any:
        return (self.side * y < self.side * self.start) & (self.mass > 0)

    def log_beyond(self, y: Array) -> Array:
        return np.asarray(np.log(self.mass) - self.rate * abs(y - self.start))


class Logarithm(Mapped):
    @lazy
    def _tails(self) -> list[Tail]:
        tails = []
        for side, beyond in ((1, self._inner.cdf), (-1, self._inner.sf)):
            x = 10.0 ** (-side * _DECADES)
            y, (far, middle, near) = self._g.function(x), map(beyond, x)
            rate = np.log(near / far) / abs(y[2] - y[0])
            is_power = abs(2 * np.log(middle / far) / np.log(near / far) - 1) < 1e-9
            is_power &= self._inner.support()[side < 0] == (0 if side > 0 else np.inf)
            if np.any(is_power):
                tails.append(Tail(side, y[0], np.where(is_power, far, np.nan), rate))
        return tails

    def _tail(self, y: Array, above: bool) -> Array:
        result = super()._tail(y, above)
        for tail in self._tails:
            outward = above == (tail.side < 0)
            part = np.exp(tail.log_beyond(y)) if outward else -np.expm1(tail.log_beyond(y))
            result = np.where(tail.holds(y), part, result)
        return result

    def _logpdf(self, x: Array) -> Array:
        result = super()._logpdf(x)
        for tail in self._tails:
            result = np.where(tail.holds(x), tail.log_beyond(x) + np.log(tail.rate), result)
        return result

    def _exact(self, tails: Array) -> Array:
        y = super()._exact(tails)
        for tail in self._tails:
            log_share = np.where(tail.side * tails > 0, np.log(abs(tails)), np.log1p(-abs(tails)))
            excess = log_share - np.log(tail.mass)
            y = np.where(excess < 0, tail.start + tail.side * excess / tail.rate, y)
        return y
