"""A weighted choice among laws."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._categorical import Categorical
from .._distribution import Distribution
from .._driver.conversion import to_ndarray as as_array
from .._types import Array, Result, Values
from .derived import Derived, constant, require
from .intervals import blur, grain, has_density, log_atoms, log_density


class Mixture(Derived):
    """The law of a draw from one of `components`, chosen by `weights`, which need not add up to 1.

    A component is any distribution, or a number for an atom there. A weight may be an array.
    """

    __module__ = "fastinv"  # the name in pickles

    def __init__(
        self, components: Iterable[Distribution | float], weights: Iterable[Values] | None = None
    ) -> None:
        self._components = tuple(_as_law(part, k) for k, part in enumerate(components))
        given = _checked_weights(weights, len(self._components))
        scaled = np.array(np.broadcast_arrays(*given), dtype=np.float64)
        require(scaled.max(axis=0) > 0, 0.0, "the sum of the weights", "> 0")
        scaled = np.ldexp(scaled, -np.frexp(scaled.max(axis=0))[1])  # the sum cannot overflow
        self._weights = scaled / scaled.sum(axis=0)
        self._weights.flags.writeable = False
        self._parts = [
            (w, c) for w, c in zip(self._weights, self._components, strict=True) if w.any()
        ]
        laws = [law for _, law in self._parts]
        self._blur = max(map(blur, laws))
        super().__init__(
            (Mixture, (self._components, given)),
            np.broadcast_shapes(scaled.shape[1:], *(law.shape for law in self._components)),
            density=any(map(has_density, laws)),
            atoms=any(law._has_atoms for law in laws),
            integer=all(law._is_integer for law in laws),
        )

    @property
    def components(self) -> tuple[Distribution, ...]:
        """The laws that are mixed."""
        return self._components

    @property
    def weights(self) -> Array:
        """Their probabilities, along the first axis."""
        return np.asarray(self._weights)

    def map(self, g: Callable[..., Any], **known: Callable[..., Any] | None) -> Result:
        # Part by part, g needs no values in the gaps, nor between the atoms.
        return Mixture([law.map(g, **known) for _, law in self._parts], [w for w, _ in self._parts])

    def __repr__(self) -> str:
        return f"Mixture({list(self._components)}, {self._weights.tolist()})"

    @property
    def _grain(self) -> float:
        return min((grain(law) for _, law in self._parts if has_density(law)), default=0.0)

    def _average(self, of: Callable[[Distribution], Any]) -> Array:
        total = sum(np.where(w, w * of(law), 0) for w, law in self._parts)
        # The weights add up to 1 only within rounding, and a CDF must arrive at 1.
        return np.asarray(total / sum(w for w, _ in self._parts) + np.zeros(self.shape))

    def _log_average(self, of: Callable[[Distribution], Any]) -> Array:
        total = np.full(self.shape, -np.inf)
        for w, law in self._parts:
            total = np.logaddexp(total, np.where(w, np.log(w) + of(law), -np.inf))
        return total

    def _cdf(self, x: Array) -> Array:
        return self._average(lambda law: law.cdf(x))

    def _sf(self, x: Array) -> Array:
        return self._average(lambda law: law.sf(x))

    def _logpdf(self, x: Array) -> Array:
        return self._log_average(lambda law: log_density(law, x))

    def _log_atoms(self, low: Array, high: Array) -> Array:
        return self._log_average(lambda law: log_atoms(law, low, high))

    def _find_support(self) -> tuple[Any, Any]:
        low, high = np.full(self.shape, np.inf), np.full(self.shape, -np.inf)
        for w, law in self._parts:
            start, stop = law.support()
            low, high = (
                np.where(w, np.fmin(low, start), low),
                np.where(w, np.fmax(high, stop), high),
            )
        return low, high

    def _mean(self) -> Any:
        return self._average(lambda law: law.mean())

    def _std(self) -> Any:
        mean, total = self._mean(), np.zeros(self.shape)
        for w, law in self._parts:
            total = np.hypot(total, np.where(w, w**0.5 * np.hypot(law.std(), law.mean() - mean), 0))
        return total


def _as_law(component: Any, index: int) -> Distribution:
    if isinstance(component, Distribution):
        component.support()  # a Categorical of labels refuses
        return component
    name = f"components[{index}]"
    if (array := as_array(component)).ndim or array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be a fastinv distribution or a number, but is {component!r}")
    value = constant(component, name)
    require(np.isfinite(value), value, name, "finite")
    return Categorical([1], values=[value])


def _checked_weights(weights: Iterable[Values] | None, count: int) -> tuple[Any, ...]:
    if not count:
        raise ValueError("components must not be empty")
    given = tuple(
        constant(weight, f"weights[{k}]")
        for k, weight in enumerate([1] * count if weights is None else weights)
    )
    if len(given) != count:
        raise ValueError(
            f"weights must have one entry for each of {count} components, not {len(given)}"
        )
    for k, weight in enumerate(given):
        require((weight >= 0) & (weight < np.inf), weight, f"weights[{k}]", "finite and >= 0")
    return given
