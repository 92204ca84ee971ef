"""The law of g(X) for a user's g: from its values at the atoms, or from its monotone pieces."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction
from .._categorical import Categorical
from .._distribution import Distribution
from .._kernels.combinators.atoms import MOST_ATOMS, Atoms, list_atoms
from .._kernels.combinators.composed import Composed
from .._kernels.combinators.mapped import Mapped
from .._types import Array
from .derived import Call, Derived, compiled
from .survey import TAME_PIECES, survey


class _ByFunction(Derived):
    """Its call is ("map", (law, g, inverse, derivative))."""

    def __reduce__(self) -> tuple[Any, ...]:
        law, g, inverse, derivative = self._call[1]
        return operator.methodcaller("map", g, inverse=inverse, derivative=derivative), (law,)

    def __repr__(self) -> str:
        law, g, *_ = self._call[1]
        return f"{law!r}.map({getattr(g, '__name__', 'g')})"


class _OnIntegers(UserFunction):
    def __call__(self, x: Array) -> Array:
        return super().__call__(np.asarray(np.floor(x)))


def map_by(
    law: Distribution,
    g: Callable[..., Any],
    inverse: Callable[..., Any] | None,
    derivative: Callable[..., Any] | None,
    call: Call | None,
) -> Distribution:
    """`call` is what makes the law, if that is not `map` itself."""
    if law.shape:
        raise ValueError(
            f"a general function needs a law with scalar parameters, but these have shape "
            f"{law.shape}; arithmetic, powers, exp, log, abs, clip and round take arrays"
        )
    function = (_OnIntegers if law._is_integer else UserFunction)(g, "g")
    body = law.ppf([0.2, 0.4, 0.7, 0.99])  # the first call, which tells how g is to be called
    if law._is_integer:
        function.adapt_to_integers(body)
    else:
        function(body)
    part, atoms, integer = compiled(law), np.empty(0), False
    with np.errstate(all="ignore"):
        if not part.has_density:
            listed = _listed(law, part)
            if function.takes_ints and not listed.complete:  # a factorial of 1e18 would never end
                raise ValueError(
                    f"g takes only ints, so X must have at most {MOST_ATOMS} atoms; "
                    "let g take floats, or truncate the variable first"
                )
            atoms, values = listed.values, function(listed.values)
            integer = law._is_integer and _are_integers(values)
            if listed.complete and (function.takes_ints or _list_will_do(law, values)):
                return _relabelled(listed, values, function, integer)
        described, poles = survey(law, function, inverse, derivative, atoms)
    if (on_atom := part.log_masses(poles) > -np.inf).any():
        _refuse_pole(poles[on_atom][0])
    mapped = Mapped(part, described, (), integer)
    if call:
        return Derived(mapped, call)
    return _ByFunction(mapped, ("map", (law, g, inverse, derivative)))


def _refuse_pole(x: float) -> None:
    raise ValueError(f"g is infinite on an atom, at x = {x}")


def _listed(law: Distribution, part: Composed) -> Atoms:
    if not isinstance(law, Categorical):
        return list_atoms(part)
    weights, *values = law.params.values()
    x = np.asarray(values[0] if values else np.arange(len(weights)), dtype=np.float64)
    masses = law.pmf(x)
    return Atoms(x[masses > 0], masses[masses > 0], 0.0, 0.0)


def _list_will_do(law: Distribution, values: Array) -> bool:
    """Prefer pieces for an unbounded law: a list hides that it goes on, and may have no mean."""
    moves = np.sign(np.diff(values))
    turns = np.count_nonzero(np.diff(moves[moves != 0]))
    return bool(np.isfinite(law.support()).all() or turns >= TAME_PIECES)


def _are_integers(values: Array) -> bool:
    return bool(np.all((values == np.floor(values)) & (abs(values) < 2.0**53)))


def _relabelled(atoms: Atoms, values: Array, g: UserFunction, integer: bool) -> Categorical:
    if np.isnan(values).any():
        g.refuse_nan(atoms.values[np.isnan(values)][0])
    if np.isinf(values).any():
        _refuse_pole(atoms.values[np.isinf(values)][0])
    return Categorical(atoms.masses, values=values.astype(np.int64) if integer else values)
