"""A user's density or mass function: scaled to a total near one, and counted against a budget."""

from typing import NoReturn

import numpy as np

from .._types import Array
from .callbacks import UserFunction
from .doubles import LARGEST

TINY = float(np.finfo(np.float64).tiny)  # nothing nearer to zero is read, except zero
NEGLIGIBLE = 1e-12  # the share of the mass that may be undefined or out of range
# A negative value is taken for rounding up to these shares of a typical value, and of the mass.
_NEGATIVE_VALUE, _NEGATIVE_MASS = 1e-13, 1e-9


class Density:
    """On a `lattice` only integers are read, and integer k stands for the interval [k, k + 1)."""

    def __init__(
        self,
        source: UserFunction,
        domain: tuple[float, float],
        *,
        log: bool = False,
        lattice: bool = False,
    ) -> None:
        self.source, self.domain, self.log, self.lattice = source, domain, log, lattice
        self.low, self.high = max(domain[0], -LARGEST), min(domain[1] + lattice, LARGEST)
        self.nothing = -np.inf if log else 0.0
        self.ends_too_soon = [False, False]  # whether each tail cancels to zero before it ends
        self._shift, self._factor = 0.0, 1.0  # the factor applies twice, to stay in range
        self._typical = 0.0  # a scaled value where there is much mass

    @property
    def least_value(self) -> float:
        """What the source's least subnormal number amounts to, when scaled."""
        kind = np.float32 if self.source.is_coarse and not self.log else np.float64
        return max(float(np.finfo(kind).smallest_subnormal) * self._factor * self._factor, 5e-324)

    @property
    def is_faint(self) -> bool:
        """Whether its typical values have lost digits to underflow."""
        return self.least_value > 2.0**-52 * self._typical

    def end_at(self, x: float) -> None:
        """Read nothing further from zero than x, on its side."""
        self.low, self.high = (self.low, x) if x > 0 else (x, self.high)

    def raw(self, x: Array) -> Array:
        """Return the source's own values during set-up."""
        if not self.lattice:
            return self.source(x)
        return np.where(
            x > self.domain[1], self.nothing, self.source(np.minimum(x, self.domain[1]))
        )

    def anywhere(self, x: Array) -> Array:
        """Return the source's own values, but no mass where it is not to be read."""
        inside = (self.low <= x) & (x <= min(self.high, self.domain[1]))
        if self.lattice:
            inside &= x == np.floor(x)
        raw = np.full(x.shape, self.nothing)
        raw[inside] = np.maximum(self.source(x[inside]), self.nothing)
        return raw

    def defined(self, raw: Array) -> Array:
        """Replace NaN and infinity, of which `singularities` takes care, by no mass."""
        return raw if raw.max(initial=0) < np.inf else np.where(raw < np.inf, raw, self.nothing)

    def scaled(self, raw: Array) -> Array:
        if self.log:
            return np.exp(raw - self._shift)
        values = raw * self._factor
        values *= self._factor
        return values

    def unscaled(self, mass: float) -> float:
        """Return a mass in the source's own units."""
        return float(mass * np.exp(self._shift) / self._factor / self._factor)

    def share(self, x: Array, total: float) -> Array:
        """Return the values anywhere, over a scaled total."""
        return self.scaled(self.anywhere(x)) / total

    def log_share(self, x: Array, total: float) -> Array:
        raw = self.anywhere(x)
        logs = raw - self._shift if self.log else np.log(raw) + 2 * float(np.log(self._factor))
        return logs - float(np.log(total))

    def __call__(self, x: Array) -> Array:
        """Return finite values >= 0 during set-up, once the scale is chosen."""
        return self.positive(x, self.scaled(self.defined(self.raw(x))))

    def choose_scale(self, x: Array, raw: Array) -> None:
        top = int(np.argmax(raw))
        peak, sample = float(raw[top]), np.arange(0, x.size, 1 + x.size // 1024)
        sample[0] = max(top, 1)
        relative = np.exp(raw[sample] - peak) if self.log else raw[sample] / peak
        relative[0] = 1
        masses = relative * (x[sample] - x[sample - 1])
        heaviest = np.argmax(masses)
        mass = max(float(masses[heaviest]), TINY)
        if self.log:
            self._shift = peak + float(np.log(mass))
        else:
            self._factor = 2.0 ** -round((np.log2(peak) + np.log2(mass)) / 2)
        self._typical = float(self.scaled(raw[sample[heaviest]]))

    def positive(self, x: Array, values: Array) -> Array:
        """Return scaled values with the rounding errors below zero removed."""
        if values.max() == np.inf:
            self.refuse_divergence(float(x.flat[values.argmax()]))
        if values.min() >= 0:
            return values
        wrong = (values < -_NEGATIVE_VALUE * self._typical) | (values * abs(x) < -_NEGATIVE_MASS)
        if wrong.any():
            self.refuse_negative(float(x[wrong][np.argmin(abs(x[wrong]))]))
        return np.maximum(values, 0)

    def check_underflow(self, width: float, total: float, faintest: float) -> None:
        """Refuse values so small that their rounding, over this width, is a share of the mass."""
        allowed = np.finfo(np.float32).eps if self.source.is_coarse else NEGLIGIBLE
        if self.least_value * min(width, LARGEST) > allowed * total > 0:
            self.refuse_out_of_range("underflows", faintest)

    def refuse_negative(self, x: float) -> NoReturn:
        value = self.source(np.array([x]))[0]
        raise ValueError(
            f"{self.source.name} must not be negative, but is {value} at {self.at(x)}; "
            "is the domain right? If it returns a logarithm, pass log=True"
        )

    def refuse_undefined(self, x: float) -> NoReturn:
        if np.isnan(self.source(np.array([x]))[0]):
            self.source.refuse_nan(x, f". If a part of it overflows there, {self._remedy}")
        raise ValueError(
            f"{self.source.name} is infinite at {self.at(x)}: "
            f"it has no finite total, or it overflows there. In that case {self._remedy}"
        )

    def refuse_lost_part(self, x: float, total: float) -> NoReturn:
        raise ValueError(
            f"{self.source.name} has a total of only {total:.6g}, as if a part of a mixture were "
            f"missing, and is NaN or overflows at {self.at(x)}; {self._remedy}"
        )

    def refuse_out_of_range(self, fault: str, x: float) -> NoReturn:
        raise ValueError(
            f"{self.source.name} {fault} near {self.at(x)}, where it still has mass; {self._remedy}"
        )

    def refuse_noise(self, x: float) -> NoReturn:
        raise ValueError(
            f"{self.source.name} turns to rounding noise near {self.at(x)}, where it still has "
            "mass, or oscillates too fast there; rewrite it so that it does not cancel or "
            "underflow, or pass a domain that ends before there"
        )

    @property
    def _remedy(self) -> str:
        logarithms = "add up the logarithms of its factors"
        rewrite = logarithms if self.log else f"{logarithms} and pass log=True"
        return f"{rewrite}, or pass a domain that ends before there"

    def refuse_empty(self, x: Array, raw: Array) -> NoReturn:
        if raw.min() < self.nothing:
            self.refuse_negative(x[np.argmin(raw)])
        probe = float(np.clip(1.0, self.low, self.domain[1]))
        if not self.source(np.array([probe]))[0] < np.inf:
            self.refuse_undefined(probe)
        hint = "" if self.log else ", or its logarithm with log=True if it underflows"
        raise ValueError(
            f"{self.source.name} has no mass at any point searched in {self.domain}; "
            f"if it has some, pass a place where it lies in `points`{hint}"
        )

    def refuse_divergence(self, x: float) -> NoReturn:
        verb = "summable" if self.lattice else "integrable"
        raise ValueError(
            f"{self.source.name} is not {verb} in double precision: "
            f"its mass does not settle near {self.at(x)}; is the domain right?"
        )

    def at(self, x: float) -> str:
        return f"{self.source.variable} = {x}"

    def snapped(self, x: Array) -> Array:
        """Move points onto the nearest that may be read."""
        if self.lattice:
            return np.rint(x)
        return np.where(small, np.sign(x) * TINY, x) if (small := abs(x) < TINY).any() else x
