"""The law of g(X) for a user's g: from its values at the atoms, or from its monotone pieces."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction
from .._categorical import Categorical
from .._distribution import Distribution
from .._kernels.engines.blocks import Side
from .._types import Array
from .atoms import MOST_ATOMS, Atoms, list_atoms
from .formulas import UNARY
from .intervals import has_density
from .mapped import Mapped
from .operations import apply_ufunc
from .survey import TAME_PIECES, survey


class _OnIntegers(UserFunction):
    def __call__(self, x: Array) -> Array:
        return super().__call__(np.asarray(np.floor(x)))


def apply_function(
    law: Distribution,
    g: Callable[..., Any],
    inverse: Callable[..., Any] | None,
    derivative: Callable[..., Any] | None,
) -> Distribution:
    if isinstance(g, np.ufunc) and g in UNARY:
        return apply_ufunc(g, (law,))
    if law.shape:
        raise ValueError(
            f"a general function needs a law with scalar parameters, but these have shape "
            f"{law.shape}; arithmetic, powers, exp, log, abs, clip and round take arrays"
        )
    function = (_OnIntegers if law._is_integer else UserFunction)(g, "g")
    x = law.ppf([0.2, 0.4, 0.7, 0.99])
    if law._is_integer:
        function.adapt_to_integers(x)
    if not np.allclose(function(x)[:2], function(x[:2]), rtol=1e-6, atol=0, equal_nan=True):
        raise ValueError(f"g(x) must depend on x alone, but gave two results at x = {x[:2]}")
    atoms, integer = np.empty(0), False
    with np.errstate(all="ignore"):
        if not has_density(law):
            listed = _listed(law)
            if function.takes_ints and not listed.complete:  # a factorial of 1e18 would never end
                raise ValueError(
                    f"g takes only ints, so X must have at most {MOST_ATOMS} atoms; "
                    "let g take floats, or truncate the variable first"
                )
            atoms, values = listed.values, function(listed.values)
            integer = law._is_integer and _are_integers(values)
            if listed.complete and (function.takes_ints or _list_will_do(law, values)):
                return _relabelled(listed, values, function, integer)
        described = replace(survey(law, function, inverse, derivative, atoms), integer=integer)
    call = partial(Distribution.map, inverse=inverse, derivative=derivative), (law, g)
    return Mapped(law, described, f"{law!r}.map({getattr(g, '__name__', 'g')})", call)


def _listed(law: Distribution) -> Atoms:
    if not isinstance(law, Categorical):
        return list_atoms(law, lambda tails: law._quantiles(tails, Side.SIGNED))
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
        raise ValueError(f"g is infinite on an atom, at x = {atoms.values[np.isinf(values)][0]}")
    return Categorical(atoms.masses, values=values.astype(np.int64) if integer else values)
