"""Increasing maps of the real line onto itself, from which a flow is chained."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from .._driver.conversion import as_floats
from .._driver.errors import require
from .._driver.public import Public
from .._types import Array, Values


class Layer(metaclass=Public):
    """An increasing map x = f(z) of the real line onto itself. Subclass it to add your own.

    Examples
    --------
    >>> class Sinh(fi.flows.Layer):
    ...     def forward(self, z):
    ...         return np.sinh(z)
    ...
    ...     def inverse(self, x):
    ...         return np.arcsinh(x), -np.log(np.hypot(1, x))
    >>> print(fi.Flow([Sinh()]).cdf(0))
    0.5
    """

    @abstractmethod
    def forward(self, z: Array) -> Array:
        """Return f(z).

        Parameters
        ----------
        z : ndarray of float64

        Examples
        --------
        >>> fi.flows.Affine(3, 2).forward(np.array([0.0, 1.0]))
        array([3., 5.])
        """

    @abstractmethod
    def inverse(self, x: Array) -> tuple[Array, Array]:
        """Return the z with f(z) = x, and log(dz/dx).

        Parameters
        ----------
        x : ndarray of float64

        Examples
        --------
        >>> fi.flows.Affine(3, 1).inverse(np.array([3.0, 5.0]))[0]
        array([0., 2.])
        """


@dataclass(frozen=True, eq=False)
class _Stock(Layer):
    """The layers that ship here are immutable, and pickle as their constructor's arguments."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def _keep(self, name: str, rule: str = "finite", ndim: int = 0) -> None:
        """Check a field, and replace it with a float or a read-only copy."""
        value = as_floats(getattr(self, name), name, private=True)
        if value.ndim != ndim:
            raise ValueError(f"{name} must have {ndim} dimensions, but has shape {value.shape}")
        valid = np.isfinite(value)
        if rule == "finite and increasing":
            valid[1:] &= value[1:] > value[:-1]
        elif rule != "finite":
            valid &= value > 0 if rule == "finite and > 0" else value >= 0
        require(valid, value, name, rule)
        object.__setattr__(self, name, value if ndim else float(value))


@dataclass(frozen=True)
class Affine(_Stock):
    """x = loc + scale z.

    Parameters
    ----------
    loc : float
    scale : float
        Above 0.

    Examples
    --------
    >>> print(fi.Flow([fi.flows.Affine(3, 2)]).from_normal(1))
    5.0
    """

    loc: float = 0.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        self._keep("loc")
        self._keep("scale", "finite and > 0")

    def forward(self, z: Array) -> Array:
        return self.loc + self.scale * z

    def inverse(self, x: Array) -> tuple[Array, Array]:
        return (x - self.loc) / self.scale, np.full(np.shape(x), -np.log(self.scale))


@dataclass(frozen=True)
class HeavyTails(_Stock):
    """Tukey's x = z exp(h z**2 / 2), with h = `left` for z < 0 and h = `right` for z > 0.

    It gives a standard normal a tail that falls about as |x|**(-1 / h). With h = 0 it does nothing.

    Parameters
    ----------
    left, right : float
        At least 0.

    Examples
    --------
    >>> print(fi.Flow([fi.flows.HeavyTails(right=0.5)]).from_normal([-2, 2]).round(2))
    [-2.    5.44]
    """

    left: float = 0.0
    right: float = 0.0

    def __post_init__(self) -> None:
        self._keep("left", "finite and >= 0")
        self._keep("right", "finite and >= 0")

    def forward(self, z: Array) -> Array:
        h = np.where(z < 0, self.left, self.right)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.where(h, z * np.exp(0.5 * h * z * z), z)

    def inverse(self, x: Array) -> tuple[Array, Array]:
        from scipy.special import wrightomega

        h = np.where(x < 0, self.left, self.right)
        with np.errstate(divide="ignore", invalid="ignore"):
            # w = h z**2 solves w + log w = log(h x**2), a form in which nothing overflows.
            w = np.where(h, wrightomega(np.log(h) + 2 * np.log(abs(x))), 0)
            z = np.where(w > 1, np.copysign(np.sqrt(w / h), x), x * np.exp(-0.5 * w))
        return z, -0.5 * w - np.log1p(w)


@dataclass(frozen=True, eq=False)
class Spline(_Stock):
    """A monotone rational-quadratic spline through the knots (z[k], x[k]), straight beyond them.

    As in neural spline flows, z is the rational function of x (Gregory and Delbourgo, 1982), so the
    density needs no root.

    Parameters
    ----------
    z, x : array_like
        At least two knots, increasing in both.
    slopes : array_like
        dx/dz at the knots, above 0.

    Examples
    --------
    >>> print(fi.Flow([fi.flows.Spline([-1, 0, 1], [0, 1, 5], [1, 2, 4])]).from_normal(2))
    9.0
    """

    z: Array
    x: Array
    slopes: Array

    def __init__(self, z: Values, x: Values, slopes: Values) -> None:
        vars(self).update(z=z, x=x, slopes=slopes)
        self._keep("z", "finite and increasing", ndim=1)
        self._keep("x", "finite and increasing", ndim=1)
        self._keep("slopes", "finite and > 0", ndim=1)
        if not self.z.size == self.x.size == self.slopes.size >= 2:
            raise ValueError(
                "z, x and slopes must have one length, at least 2, "
                f"but have {self.z.size}, {self.x.size} and {self.slopes.size}"
            )

    def forward(self, z: Array) -> Array:
        at = Bins(self, self.z, z)
        # The odds of the position in x solve a quadratic. Each form of its root avoids cancelling.
        middle = at.a * at.after - at.b * at.before
        root = abs(middle) + np.hypot(middle, 2 * np.sqrt(at.before * at.after))
        before = np.where(middle > 0, 2 * at.before, root)
        after = np.where(middle > 0, root, 2 * at.after)
        return at.between(self.x, before, after) + at.beyond * self.slopes[at.nearest_end]

    def inverse(self, x: Array) -> tuple[Array, Array]:
        at = Bins(self, self.x, x)
        before, after, steepness = at.rational_terms()
        z = at.between(self.z, before, after) + at.beyond / self.slopes[at.nearest_end]
        return z, np.log(steepness / at.chord) - 2 * np.log(before + after)


class Bins:
    """Where some values lie among the `knots` on one axis of a spline.

    `before` and `after` are the shares of the bin on either side of a value. Both are kept, so that
    a value close to either knot loses no digits.
    """

    def __init__(self, spline: Spline, knots: Array, values: Array) -> None:
        inside = np.clip(values, knots[0], knots[-1])
        self.beyond = values - inside
        self.nearest_end = np.where(self.beyond > 0, len(knots) - 1, 0)
        self.index = k = np.searchsorted(knots[1:-1], inside, side="right")
        width = np.diff(knots)[k]
        self.before, self.after = (inside - knots[k]) / width, (knots[1:][k] - inside) / width
        chords = np.diff(spline.x) / np.diff(spline.z)
        # a and b are dz/dx at the bin's two knots, relative to its mean over the bin.
        self.chord = chords[k]
        self.a, self.b = (chords / spline.slopes[:-1])[k], (chords / spline.slopes[1:])[k]

    def rational_terms(self) -> tuple[Array, Array, Array]:
        """For values of x, return p, q and r, which are sums of positive terms.

        z divides its bin as p to q, and dz/dx is r / (p + q)**2 / chord.
        """
        s, t = self.before, self.after
        return s * (s + self.a * t), t * (t + self.b * s), (self.b * s + 2 * t) * s + self.a * t * t

    def between(self, knots: Array, before: Array, after: Array) -> Array:
        """Return the point that divides each bin of `knots` as `before` to `after`."""
        k = self.index
        step = np.diff(knots)[k] / (before + after)
        return np.where(before < after, knots[k] + step * before, knots[1:][k] - step * after)
