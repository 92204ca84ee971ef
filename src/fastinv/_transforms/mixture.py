"""A weighted choice among laws."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from .._categorical import Categorical
from .._distribution import Distribution
from .._driver.conversion import to_ndarray
from .._driver.errors import require
from .._driver.lazy import lazy
from .._kernels.combinators import truncated
from .._kernels.combinators.composed import Composed
from .._kernels.combinators.member import POINT, Member
from .._kernels.combinators.mixed import Mixed
from .._types import Array, Result, Values
from .derived import Derived, as_real, called_on, compiled, constant, is_whole
from .truncated import LEAST_MASS, Truncated

MOST_COMPONENTS = 2**17  # as the compiled laws allow


class Mixture(Derived):
    """The law of a draw from one of several components, chosen by weights.

    Parameters
    ----------
    components : iterable of distributions or numbers
        A number stands for an atom there.
    weights : iterable of numbers or arrays, optional
        One for each component, equal by default. They need not add up to 1.

    Examples
    --------
    >>> import fastinv as fi
    >>> counts = fi.Mixture([0, fi.Poisson(4)], [0.3, 0.7])
    >>> print(counts.mean())
    2.8
    """

    _shares: list[Any]

    def __init__(
        self, components: Iterable[Distribution | float], weights: Iterable[Values] | None = None
    ) -> None:
        given = tuple(components)
        if not 0 < len(given) <= MOST_COMPONENTS:
            raise ValueError(
                f"components must not be empty or more than {MOST_COMPONENTS}, but are {len(given)}"
            )
        given = tuple([_checked_component(each, k) for k, each in enumerate(given)])
        weights = _checked_weights(weights, len(given))
        self.__dict__["_shares"] = shares = _shares(weights)
        # One that is never drawn adds nothing but its shape.
        used = [
            k
            for k, share in enumerate(shares)
            if (share if type(share) is float else share.any() or not share.size)
        ]
        law = Mixed(tuple([_compiled(given[k]) for k in used]), [shares[k] for k in used])
        if len(used) < len(given):
            law.widen([getattr(each, "shape", ()) for each in (*given, *shares)])
        super().__init__(law, (Mixture, (given, weights)))

    @lazy
    def components(self) -> tuple[Distribution, ...]:
        """The laws that are mixed."""
        return tuple(
            each if isinstance(each, Distribution) else Categorical([1], values=[each])
            for each in self._call[1][0]
        )

    @lazy
    def weights(self) -> Array:
        """Their probabilities, along the first axis."""
        weights = np.array(np.broadcast_arrays(*self._shares))
        weights.flags.writeable = False
        return weights

    def map(self, g: Callable[..., Any], **known: Callable[..., Any] | None) -> Result:
        if self.shape:
            return super().map(g, **known)
        return self._by_parts(lambda law: law.map(g, **known))

    def __repr__(self) -> str:
        return f"Mixture({list(self._call[1][0])}, {self.weights.tolist()})"

    @property
    def _parts(self) -> list[tuple[Any, Distribution]]:
        return [(w, law) for w, law in zip(self._shares, self.components, strict=True) if np.any(w)]

    def _by_parts(self, operation: Callable[[Distribution], Any]) -> "Mixture":
        """Map each part, so that a general function needs no values in the gaps between them."""
        weights = [np.broadcast_to(w, self.shape) for w, _ in self._parts]
        return Mixture([operation(law) for _, law in self._parts], weights)

    def _mean(self) -> Any:
        return sum(np.where(w, w * law.mean(), 0) for w, law in self._parts)

    def _std(self) -> Any:
        mean, total = self._mean(), np.zeros(self.shape)
        for w, law in self._parts:
            total = np.hypot(total, np.where(w, w**0.5 * np.hypot(law.std(), law.mean() - mean), 0))
        return total


def as_mixture(law: Distribution) -> Mixture | None:
    """Return a law that is made from a mixture as a mixture of laws made from its parts."""
    if isinstance(law, Mixture):
        return law
    if not isinstance(law, Derived):
        return None
    inner, *_ = [each for each in law._call[1] if isinstance(each, Distribution)]
    if (mixed := as_mixture(inner)) is None:
        return None
    if not isinstance(law, Truncated):
        return mixed._by_parts(partial(called_on, law.__reduce__()))
    _, low, high = law._call[1]
    parts, weights = [], []
    for weight, part in mixed._parts:
        kept = truncated.Truncated(compiled(part), as_real(low), as_real(high)).kept
        is_kept = kept >= LEAST_MASS
        weights.append(weight * np.where(is_kept, kept, 0))
        bounds = np.where(is_kept, low, -np.inf), np.where(is_kept, high, np.inf)
        parts.append(part.truncate(*bounds))
    return Mixture(parts, weights)


def _checked_component(component: Any, index: int) -> Any:
    if isinstance(component, Distribution):
        return component
    name = f"components[{index}]"
    if not isinstance(component, int | float):
        array = to_ndarray(component)
        if array.ndim or array.dtype.kind not in "biuf":
            raise TypeError(
                f"{name} must be a fastinv distribution or a number, but is {component!r}"
            )
    value = constant(component, name)
    require(abs(value) < math.inf, value, name, "finite")
    return value


def _compiled(component: Any) -> Composed:
    if isinstance(component, Distribution):
        return compiled(component)
    return Member(POINT, (float(component),), (False, True, True, is_whole(component)))


def _checked_weights(weights: Iterable[Values] | None, count: int) -> tuple[Any, ...]:
    if weights is None:
        return (1,) * count
    given = tuple([_checked_weight(weight, k) for k, weight in enumerate(weights)])
    if len(given) != count:
        raise ValueError(
            f"weights must have one entry for each of {count} components, not {len(given)}"
        )
    return given


def _checked_weight(weight: Any, index: int) -> Any:
    if type(weight) not in (int, float) or not 0 <= weight < 2**53:  # those need no more checks
        weight = constant(weight, name := f"weights[{index}]")
        require((weight >= 0) & (weight < math.inf), weight, name, "finite and >= 0")
    return weight


def _shares(weights: tuple[Any, ...]) -> list[Any]:
    """Return the weights over their sum, each a float or an array."""
    reals = [as_real(weight) for weight in weights]
    if {*map(type, reals)} == {float}:
        total = sum(reals)
    else:
        with np.errstate(over="ignore"):
            total = sum(reals[1:], reals[0])
    require(total > 0, 0.0, "the sum of the weights", "> 0")
    if (finite := total < math.inf) is not True and not np.all(finite):
        factor = np.where(finite, 1, 1 / (2 * MOST_COMPONENTS))
        return _shares(tuple(weight * factor[()] for weight in reals))
    return [weight / total for weight in reals]
