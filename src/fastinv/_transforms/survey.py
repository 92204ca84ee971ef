"""Find the monotone pieces and the flats of a user's function, by looking where X has mass."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from .._analysis.brackets import solve
from .._analysis.callbacks import UserFunction
from .._analysis.doubles import Function, ladder
from .._analysis.held_numbers import held_places
from .._distribution import Distribution
from .._kernels.combinators.formulas import UsersFunction
from .._kernels.engines.blocks import Side
from .._types import Array

PROBES = 2**16
MOST_PIECES = 64
# A tame function is followed to the end of each tail. Any other is followed further than a draw
# can reach, and its wiggles are ignored if they are below the rounding of its typical values.
FULL_DEPTH, TAME_PIECES = 1e-300, 16
DRAWN_DEPTH = 2.0**-64
_ROUNDING = 2.0**-48
_SEARCH_SLACK = 2.0**-44  # from this near its target, one more secant step is right to rounding
_OFFSETS = 0.5 ** np.arange(36)
# Steps are sought at these shares of the distance between percentiles, up to the probes' own. One
# counts if it is above the error that a table may have, and a few of them make g a staircase.
_FINE_OFFSETS = np.r_[0.3, 0.3 + 2.0 ** np.arange(-50, -6, 2)]
_LEAST_STEP, _FEWEST_STEPS = 1e-12, 3


@dataclass(frozen=True)
class Piece:
    """g never falls, or never rises, from `low` to `high`.

    `levels` are its values on `grid`, negated if it falls. `inverse` is the user's, if that holds.
    """

    low: float
    high: float
    rising: bool
    grid: Array
    levels: Array
    reach: tuple[float, float]  # the levels at its ends, which may be infinite
    inverse: Function | None = None

    def crossings(self, g: Function, exactly: bool, y: Array) -> Array:
        """Return the last x before g passes each y: to the last double, if `exactly`."""
        targets = np.nextafter(y, np.inf) if self.rising else -y
        first, last = self.reach
        is_inside = (first < targets) & (targets <= last) & (y < np.inf)
        x = np.where((targets <= first) & ~(self.rising & (y == np.inf)), -np.inf, np.inf)
        if not is_inside.any():
            return x
        if self.inverse and not exactly:
            x[is_inside] = np.clip(self.inverse(y[is_inside]), self.low, self.high)
            return x
        targets = targets[is_inside]
        rising = g if self.rising else lambda at: -g(at)
        slack = np.zeros(targets.size) if exactly else _SEARCH_SLACK * abs(targets)
        found = solve(rising, targets, self.grid, self.levels, slack, np.inf)
        x[is_inside] = np.nextafter(found, -np.inf)
        return x


def survey(
    law: Distribution,
    g: UserFunction,
    inverse: Callable[..., Any] | None,
    derivative: Callable[..., Any] | None,
    atoms: Array,
) -> tuple[UsersFunction, Array]:
    """Describe g, and list its poles, on the support of a law whose known atoms are `atoms`."""
    places = held_places(g.function)
    if law._is_integer:
        places = np.add.outer(np.rint(places), [-1, 0, 1]).ravel()
    atoms = np.concatenate([atoms, places])
    body = law.ppf(np.linspace(0.01, 0.99, 99))
    spread = body[-1] - body[0]
    typical = float(np.median(np.nan_to_num(abs(g(body)))))
    x, y, turns = _look(law, g, atoms, _ROUNDING * typical)
    x, y, corners = _refined(g, x, y, turns)
    pieces = _pieces(x, y, corners)
    # Past the last probes, the function counts as constant.
    pieces[0] = replace(pieces[0], low=-np.inf)
    pieces[-1] = replace(pieces[-1], high=np.inf)
    if inverse is not None:
        pieces = _with_inverse(pieces, g, UserFunction(inverse, "inverse", "y"), x)

    def measured(at: Array) -> Array:
        return _slope(g, at, x[corners], spread)

    slope = measured if derivative is None else _checked(derivative, measured, body)

    def log_slope(at: Array) -> Array:
        # A value that g jumps over, or stays at, has no density.
        # Steps too fine for the probes, as from float32, count as a slope.
        rise, steep = abs(g(at) - g(np.nextafter(at, x[0]))), abs(slope(at))
        stride = 256 * np.spacing(abs(at)) + spread / PROBES
        jumps = rise > steep * stride + 1e-10 * (abs(g(at)) + typical)
        return np.where(jumps | (steep == 0), np.inf, np.log(steep))

    levels, all_flat = _flats(law, x, y)

    def is_flat(low: Array, high: Array) -> Any:
        return all_flat | (np.searchsorted(levels, low) < np.searchsorted(levels, high, "right"))

    def held(at: Array) -> Array:
        return g(np.asarray(np.clip(at, x[0], x[-1])))

    noise = _noise(g, body) if law._has_density else 0.0
    is_stepped = law._has_density and _has_fine_steps(g, body, typical)
    exactly = law._has_atoms or is_stepped or levels.size > 0  # or it could round past an atom
    described = UsersFunction(
        held,
        [(p.low, p.high, p.rising, partial(p.crossings, g, exactly)) for p in pieces],
        None if all_flat else log_slope,
        is_flat if levels.size else None,
        noise=noise,
        is_stepped=is_stepped,
    )
    return described, x[corners][np.isinf(y[corners])]


def _look(
    law: Distribution, g: UserFunction, atoms: Array, noise: float
) -> tuple[Array, Array, list[int]]:
    """Return probes, the values there, and the positions at which those turn."""
    x = _probes(law, FULL_DEPTH, atoms)
    y = g(x)
    if not np.isnan(y).any() and len(turns := _turns(y, 0.0)) < TAME_PIECES:
        x, y = _with_ends(law, g, x, y)
        if len(wider := _turns(y, 0.0)) <= len(turns) + 2:
            return x, y, wider
    x = _probes(law, DRAWN_DEPTH, atoms)
    y = g(x)
    if (missing := np.isnan(y)).any():
        g.refuse_nan(x[missing][np.count_nonzero(missing) // 2])
    if len(turns := _turns(y, noise)) >= 2 * MOST_PIECES:  # a jump turns twice
        _refuse_turns(x[turns])
    return x, y, turns


def _refuse_turns(at: Array) -> NoReturn:
    raise ValueError(
        f"g must be monotone on at most {MOST_PIECES} pieces of the support, but turns "
        f"{len(at)} times or more from x = {at[0]} to {at[-1]}; truncate the variable first"
    )


def _probes(law: Distribution, depth: float, atoms: Array) -> Array:
    k = np.arange(1, PROBES // 2)
    body = (k + k * 0.6180339887498949 % 1 / 2) / PROBES  # uneven, lest a period hide in it
    tails = np.concatenate([np.geomspace(depth, 0.01, 4096), body])
    x = law._quantiles(np.concatenate([tails, -tails]), Side.SIGNED)
    x = np.unique(x[np.isfinite(x)])
    # Midpoints look into gaps, and into the long strides of a tail.
    extra = [x[:-1] / 2 + x[1:] / 2, atoms[(x[0] <= atoms) & (atoms <= x[-1])]]
    return np.unique(np.concatenate([x, *extra, [0.0] * int(x[0] < 0 < x[-1])]))


def _with_ends(law: Distribution, g: UserFunction, x: Array, y: Array) -> tuple[Array, Array]:
    """Carry the probes on to the ends of the support, as far as g has values there."""
    low, high = law.support()
    far = np.unique([low, *ladder(low, high), high])
    far = far[(far < x[0]) | (far > x[-1])]
    try:
        values = g(far)
    except (ArithmeticError, LookupError, ValueError):  # nothing is drawn there
        return x, y
    x, order = np.unique(np.concatenate([x, far]), return_index=True)
    y = np.concatenate([y, values])[order]
    gone, middle = np.flatnonzero(np.isnan(y)), np.searchsorted(x, law.median())
    kept = slice(gone[gone < middle].max(initial=-1) + 1, gone[gone > middle].min(initial=x.size))
    return x[kept], y[kept]


def _turns(y: Array, noise: float) -> list[int]:
    """Return the peaks and troughs from which y retreats by more than its rounding."""
    moves = np.flatnonzero(y[1:] != y[:-1])
    up = y[moves + 1] > y[moves]
    candidates = [*moves[1:][up[1:] != up[:-1]].tolist(), len(y) - 1]
    turns, best, direction = [], 0, 0
    for k in candidates:
        change = y[k] - y[best]
        if change * direction > 0:
            best = k
        elif abs(change) > noise + _ROUNDING * min(abs(y[k]), abs(y[best])):
            turns += [best] * (direction != 0)
            best, direction = k, 1 if change > 0 else -1
    return turns


def _refined(g: Function, x: Array, y: Array, turns: list[int]) -> tuple[Array, Array, Any]:
    """Add the exact turning points to the probes; return also the positions of all corners."""
    k = np.array(turns, dtype=np.intp)
    sign = np.where(y[k] > y[k + 1], 1.0, -1.0)[:, None]
    left, best, right = x[k - 1], x[k], x[k + 1]
    rows, shares = np.arange(k.size), np.linspace(0, 1, 17)[1:]
    for _ in range(600):  # enough to close in on zero
        before, after = (best[:, None] + np.outer(end - best, shares) for end in (left, right))
        tried = np.column_stack([before[:, ::-1], best, after])
        values = np.nan_to_num(sign * g(tried), nan=-np.inf, posinf=np.inf, neginf=-np.inf)
        top = np.where(values[:, 16] == values.max(axis=1), 16, values.argmax(axis=1))
        left, best, right = (tried[rows, np.clip(top + step, 0, 32)] for step in (-1, 0, 1))
        if np.all((left == right) | (np.ptp(values, axis=1) == 0)):
            break
    x, order = np.unique(np.concatenate([x, best]), return_index=True)
    y = np.concatenate([y, g(best)])[order]
    return x, y, np.array([0, *np.searchsorted(x, np.sort(best)), x.size - 1])


def _pieces(x: Array, y: Array, corners: Any) -> list[Piece]:
    pieces: list[Piece] = []
    rising = y[corners[1]] >= y[0]
    for first, last in pairwise(corners):
        # A jump between adjacent doubles needs no piece, as the next one starts where it lands.
        follows = pieces and pieces[-1].high == x[first] and last < x.size - 1
        if not (follows and x[last] == np.nextafter(x[first], np.inf)):
            pieces.append(_piece(x[first : last + 1], y[first : last + 1], rising))
        rising = not rising
    if len(pieces) > MOST_PIECES:
        _refuse_turns(x[corners[1:-1]])
    return pieces


def _piece(x: Array, y: Array, rising: bool) -> Piece:
    levels, finite = y if rising else -y, np.isfinite(x)
    grid, rises = x[finite], np.maximum.accumulate(levels[finite])
    return Piece(x[0], x[-1], rising, grid, rises, (levels[0], levels[-1]))


def _with_inverse(pieces: list[Piece], g: Function, inverse: Function, x: Array) -> list[Piece]:
    """Give the inverse to the pieces on which it holds."""
    result = []
    for piece in pieces:
        inside = x[(piece.low < x) & (x < piece.high)]
        tried = inside[len(inside) // 10 : len(inside) * 9 // 10 : 1 + len(inside) // 256]
        back = inverse(values := g(tried))
        holds = np.isclose(back, tried, rtol=1e-9, atol=0) | (
            np.isclose(g(back), values, rtol=1e-13, atol=0)
            & (piece.low <= back)
            & (back <= piece.high)
        )
        strict = tried.size and holds.all() and np.all(np.diff(values))
        result.append((holds.any() and holds.mean() > 0.9, piece, strict))
    if not any(holds for holds, _, _ in result):
        middle = x[[len(x) // 3]]
        raise ValueError(
            f"inverse must undo g, but inverse(g({middle[0]})) is {inverse(g(middle))[0]}"
        )

    def on_arrays(y: Array) -> Array:
        return inverse(np.asarray(y))

    return [replace(p, inverse=on_arrays) if strict else p for _, p, strict in result]


def _checked(derivative: Callable[..., Any], measured: Function, x: Array) -> Function:
    slope = UserFunction(derivative, "derivative")
    given, found = abs(slope(x)), abs(measured(x))
    wrong = np.flatnonzero(~np.isclose(given, found, rtol=1e-3, atol=0) & (found > 0))
    if wrong.size > x.size // 8:
        k = wrong[wrong.size // 2]
        raise ValueError(
            f"derivative must be the slope of g, of size {found[k]:.6g} at x = {x[k]}, "
            f"but has size {given[k]}"
        )
    return slope


def _slope(g: Function, x: Array, corners: Array, spread: float) -> Array:
    """Differentiate within a piece, where a central difference could step out of g's domain."""
    flat = np.ravel(x)
    k = np.clip(np.searchsorted(corners, flat), 1, len(corners) - 1)
    left, right = flat - corners[k - 1], corners[k] - flat
    reach = np.minimum(np.maximum(left, right), np.maximum(abs(flat), spread))
    # g may vary on the scale of the law, or on that of the distance to a corner or to zero.
    near = np.minimum(np.minimum(left, right), np.minimum(abs(flat), reach))
    spans = np.where(left > right, -0.5, 0.5)[:, None] * np.column_stack([reach, near])
    parts = [
        _steadiest(g, flat[i : i + 4096], spans[i : i + 4096]) for i in range(0, flat.size, 4096)
    ]
    return np.concatenate([[], *parts]).reshape(np.shape(x))


def _steadiest(g: Function, x: Array, spans: Array) -> Array:
    """Extrapolate one-sided differences over halving steps, and keep the surest result."""
    x = x[:, None, None]
    steps = (
        x + np.copysign(np.exp2(np.floor(np.log2(abs(spans)))), spans)[..., None] * _OFFSETS
    ) - x
    centre = g(x)
    slopes = (g(x + steps) - centre) / steps
    for order in range(1, 6):
        slopes = slopes[..., 1:] + (slopes[..., 1:] - slopes[..., :-1]) / (2**order - 1)
    doubt = abs(np.diff(slopes)) + 2.0**-50 * abs(centre / steps[..., 6:])
    slopes = slopes[..., 1:].reshape(len(x), -1)
    doubt = np.nan_to_num(doubt.reshape(len(x), -1) / abs(slopes), nan=np.inf)
    best = np.take_along_axis(slopes, doubt.argmin(axis=1)[:, None], axis=1)[:, 0]
    return np.where(doubt.min(axis=1) < 1, best, 0)


def _has_fine_steps(g: Function, x: Array, typical: float) -> bool:
    """Return whether g moves in steps that are too fine to list, yet well above rounding."""
    near = x[:-1] + np.outer(_FINE_OFFSETS, np.diff(x))
    values = g(near)
    moves = abs(np.diff(values, axis=0))
    first = (moves > 0).argmax(axis=0), np.arange(near.shape[1])
    # A smooth g would have moved by far less at the offset before.
    has_stayed = near[first] - near[0] > 4 * np.spacing(abs(near[0]))
    is_large = moves[first] > _LEAST_STEP * np.maximum(abs(values[0]), typical)
    return bool(np.count_nonzero(has_stayed & is_large) >= _FEWEST_STEPS)


def _noise(g: Function, x: Array) -> float:
    """Bound the rounding error of g, from how far it strays from a smooth curve around each x."""
    shares = np.sort(np.arange(1, 17) * 0.6180339887498949 % 1)
    at = x[:-1] + np.outer(shares, np.diff(x)) / 1024
    rises = np.nan_to_num(g(at) - g(at[0]), posinf=0, neginf=0)
    rounded_shares = (at - at[0]) / (at[-1] - at[0])  # a fit cannot scale a subnormal span itself
    misses = [
        abs(y - np.polynomial.Legendre.fit(points, y, 3)(points)).max()
        for points, y in zip(rounded_shares.T[::4], rises.T[::4], strict=True)
        if np.all(np.diff(points) > 0)
    ]
    return 8 * float(np.median(misses or [0.0]))


def _flats(law: Distribution, x: Array, y: Array) -> tuple[Array, bool]:
    """Return the values at which g stays on whole intervals, and whether it always does."""
    if not law._has_density:
        return np.empty(0), False
    first = np.flatnonzero(np.r_[True, y[1:] != y[:-1]])
    last = np.r_[first[1:], y.size] - 1
    values = y[first]
    # Rounding makes flats too, but light ones, whose neighbours are the next few doubles.
    apart = np.r_[True, abs(np.diff(values)) > 1e-11 * abs(values[1:]) + 1e-290, True]
    runs = last > first
    start, stop = x[first[runs]], x[last[runs]]
    masses = np.maximum(law.cdf(stop) - law.cdf(start), law.sf(start) - law.sf(stop))
    real = (masses > 1e-6) | ((masses > 1e-18) & apart[:-1][runs] & apart[1:][runs])
    moving = x[first[~runs]]
    all_flat = real.any() and not np.any(np.minimum(law.cdf(moving), law.sf(moving)) > 1e-9)
    return np.unique(values[runs][real]), bool(all_flat)
