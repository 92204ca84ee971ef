"""What every law made from other laws shares: its kind, its pickle and its moments."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from .._analysis.moments import Moments
from .._distribution import Continuous, Discrete, Distribution, InPython
from .._driver.conversion import as_reals, frozen
from .._driver.errors import require
from .._driver.lazy import lazy
from .._families.base import Family
from .._kernels.combinators.composed import Composed
from .._kernels.combinators.member import InvertedMember, Member
from .._kernels.engines.law import Quantity
from .._numeric.ppf import FromPpf
from .._numeric.tabulated import Numeric
from .._types import Result, Values

# What makes a law again: a public function, or the name of a method of the first argument.
Call = tuple[Callable[..., Any] | str, tuple[Any, ...]]

_SEARCHED_PANELS = 2**12  # for a moment, where each point is a search among endless atoms
_NEGLIGIBLE = 1e-17  # the share of a variance that the atoms left off a list may seem to hold


class Derived(Distribution):
    """A law made from others. It may have a density, atoms, or both."""

    _law: Composed
    _call: Call

    def __init__(self, law: Composed, call: Call) -> None:
        fields = self.__dict__  # __setattr__ would take longer than all the rest
        fields["_law"] = fields["_kernel"] = law.finish()
        fields["_call"] = call
        if not (law.has_density and law.has_atoms):
            object.__setattr__(self, "__class__", _of_kind(type(self), law.has_density))

    def pdf(self, x: Values) -> Result:
        """Return the density, which leaves the atoms out.

        Parameters
        ----------
        x : array_like

        Examples
        --------
        >>> X = fi.Mixture([0, fi.Uniform(1, 2)], [1, 3])
        >>> print(round(X.pdf(1.5), 9))
        0.75
        """
        return self._find(Quantity.DENSITY, x)

    def logpdf(self, x: Values) -> Result:
        """Return the log of the density, also where the density underflows.

        Parameters
        ----------
        x : array_like

        Examples
        --------
        >>> X = fi.Mixture([0, fi.Uniform(1, 2)], [1, 3])
        >>> print(round(X.logpdf(1.5), 3))
        -0.288
        """
        return self._find(Quantity.LOG_DENSITY, x)

    def pmf(self, x: Values) -> Result:
        """Return P(X = x).

        Parameters
        ----------
        x : array_like

        Examples
        --------
        >>> X = fi.Mixture([0, fi.Uniform(1, 2)], [1, 3])
        >>> print(round(X.pmf(0), 9))
        0.25
        """
        return self._find(Quantity.MASS, x)

    def logpmf(self, x: Values) -> Result:
        """Return log P(X = x).

        Parameters
        ----------
        x : array_like

        Examples
        --------
        >>> X = fi.Mixture([0, fi.Uniform(1, 2)], [1, 3])
        >>> print(round(X.logpmf(0), 3))
        -1.386
        """
        return self._find(Quantity.LOG_MASS, x)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._law.shape

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilder(*self._call)

    def __repr__(self) -> str:
        build, arguments = self._call
        shown = [repr(a) if isinstance(a, Distribution) else str(a) for a in arguments]
        if isinstance(build, str):
            return f"{shown[0]}.{build}({', '.join(shown[1:])})"
        return f"{build.__name__}({', '.join(shown)})"

    def _mean(self) -> Any:
        return self._known_mean

    def _std(self) -> Any:
        return self._known_std

    @lazy
    def _known_mean(self) -> Any:
        if self.shape:
            return self._by_element(Distribution.mean)
        return self._atom_moments[0] if self._atom_moments else self._integrator().mean()

    @lazy
    def _known_std(self) -> Any:
        if self.shape:
            return self._by_element(Distribution.std)
        if self._atom_moments:
            return self._atom_moments[1]
        return self._integrator().std(float(self.mean()))

    @lazy
    def _atom_moments(self) -> tuple[float, float] | None:
        """The mean and the deviation as sums, if the atoms that matter can be listed."""
        if self._has_density or any(self._law.tail_noise):
            return None
        values, masses, below, above = atoms = self._listed_atoms()
        if not atoms.complete:
            return None
        masses, centre = masses / masses.sum(), values[masses.argmax()]
        offset = masses @ (values - centre)  # which keeps the digits of atoms far from zero
        squares = (np.sqrt(masses) * (values - centre - offset)) ** 2
        cut_off = squares[0] * (below > 0) + squares[-1] * (above > 0)
        if cut_off <= _NEGLIGIBLE * squares.sum() < np.inf:
            return float(centre + offset), np.sqrt(squares.sum())
        return None

    def _integrator(self) -> Moments:
        law = self._law
        budget = 0 if law.is_direct or law.has_density else _SEARCHED_PANELS
        return Moments(self, law.quantiles, law.tail_noise, budget)

    def _by_element(self, summary: Callable[[Distribution], Any]) -> Any:
        laws = map(self._element, np.ndindex(self.shape))
        return np.reshape([summary(law) for law in laws], self.shape)


@cache
def _of_kind(operation: type[Derived], has_density: bool) -> type[Derived]:
    """Return the subclass for which `isinstance` tells that a law is Continuous, or Discrete."""
    kind = Continuous if has_density else Discrete
    return type(operation.__name__, (operation, kind), {"__module__": operation.__module__})


def _rebuilder(build: Any, arguments: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
    if isinstance(build, str):
        return operator.methodcaller(build, *arguments[1:]), arguments[:1]
    return build, arguments


def _element(part: Any, shape: tuple[int, ...], index: tuple[int, ...]) -> Any:
    """Return a law, or an argument of one, with each array parameter replaced by one element."""
    if isinstance(part, Derived | Family) and part.shape:
        build, arguments = part._call if isinstance(part, Derived) else part.__reduce__()
        build, arguments = _rebuilder(build, _element(arguments, shape, index))
        return build(*arguments)
    if isinstance(part, tuple):
        return tuple(_element(each, shape, index) for each in part)
    return np.broadcast_to(part, shape)[index] if isinstance(part, np.ndarray) else part


def compiled(X: Distribution) -> Composed:
    """Return any distribution as a part for a combinator."""
    law = X._law
    if isinstance(law, Composed):
        return law
    if not isinstance(X, InPython):
        return Member(law, X._values)
    noise = X._noise if isinstance(X, Numeric) else (0.0, (0.0, 0.0))
    traits = X._has_density, X._has_atoms, True, X._is_integer
    if isinstance(X, FromPpf):
        return InvertedMember(law, traits, noise)
    return Member(law, (), traits, noise)


def constant(value: Any, name: str) -> Any:
    """Return a number, or a private array, of integers or of floats. None of them is NaN."""
    if type(value) is int and abs(value) < 2**63:
        return value
    if isinstance(value, float):
        value = float(value)
    else:
        array = as_reals(value, name)
        value = frozen(array, name, np.can_cast(array.dtype, np.int64))
        value = value if value.ndim else value.item()
    require(value == value, value, name, "a number")
    return value


def is_whole(value: Any) -> bool:
    """Return whether a `constant` holds integers."""
    return type(value) is int or (type(value) is not float and value.dtype == np.int64)


def as_real(value: Any) -> Any:
    """Return a `constant` as a value of a combinator."""
    return float(value) if isinstance(value, (int, float)) else value.astype(np.float64, copy=False)


def called_on(call: Call, law: Distribution) -> Any:
    """Make a call again, with this law in place of the one that it was given."""
    build, arguments = call
    replaced = tuple([law if isinstance(each, Distribution) else each for each in arguments])
    function, replaced = _rebuilder(build, replaced)
    return function(*replaced)
