"""The search for a density's mass: a dense scan at every scale, and a climb up each sharp peak."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._driver.conversion import as_reals, finite_vector
from .._driver.errors import require
from .._types import Array, Values
from .cancellation import without_false_modes
from .density import Density
from .doubles import LARGEST
from .held_numbers import held_places
from .splitting import cuts, merged

MOST_POINTS = 10_000
_MOST_PEAKS = 4096
_WATCHED_PEAKS = 8  # whose surroundings are scanned again
_SHARP = 1.5  # a peak that is this much higher than the next point has only been grazed
_MOST_CLIMBS = 24  # each cuts in eight, so these reach a single double
_FAINT = 1e-100  # a peak that is lower than the highest by this factor is no landmark


class Scan(NamedTuple):
    x: Array  # sorted, without the inside of long runs of no mass
    values: Array  # scaled, finite and >= 0
    landmarks: Array  # places where panels should meet


def checked_points(points: Values, domain: tuple[float, float]) -> Array:
    hints = finite_vector(as_reals(points, "points").ravel(), "points", least=0)
    if hints.size > MOST_POINTS:
        raise ValueError(f"points must have at most {MOST_POINTS} items, but has {hints.size}")
    inside = (domain[0] <= hints) & (hints <= domain[1])
    require(inside.all() or inside, hints, "points", f"in the domain {domain}")
    return hints


def _binades(first: int, stop: int, points: int) -> Array:
    return np.outer(np.ldexp(1.0, np.arange(first, stop)), 1 + np.arange(points) / points).ravel()


def _mirrored(parts: Iterable[Array]) -> Array:
    x = np.unique(np.concatenate(list(parts)))
    return np.concatenate([-x[::-1], [0.0], x])


@cache
def _standard_grid(dense: bool) -> Array:
    if not dense:
        return _mirrored([_binades(-1022, 1024, 1)[::64], _binades(-44, 44, 1)])
    round_numbers = np.array([float(f"{m}e{e}") for e in range(-13, 12) for m in range(10, 100)])
    scales = [(-1022, 1024, 1), (-44, 44, 256), (-4, 16, 2048)]
    return _mirrored([round_numbers, np.array([LARGEST]), *(_binades(*scale) for scale in scales)])


@cache
def _offsets(per_binade: int) -> Array:
    return _mirrored([_binades(-53, 1, per_binade) if per_binade else _binades(-53, 1, 1)[1::2]])


def _around(centres: Array, dense: bool = True) -> Array:
    """Return points at every distance from each centre, up to its own size."""
    offsets = _offsets(max(1, 256 // max(centres.size, 8)) if dense else 0)
    size = np.ldexp(1.0, np.frexp(centres)[1]) * (centres != 0)
    return np.asarray((centres[:, None] + size[:, None] * offsets).ravel())


def scan(density: Density, points: Array, *, dense: bool = True) -> Scan:
    """Search the domain, or with `dense` false just glance at it, and set the density's scale."""
    anchors = np.concatenate([points, [end for end in density.domain if math.isfinite(end)]])
    extra = [np.array([density.low, density.high]), _around(anchors, dense)]
    if math.isfinite(density.domain[1] - density.domain[0]):
        extra.append(np.linspace(density.low, density.high, 2**15 + 1 if dense else 17))
    x = _readable(density, np.concatenate(extra), _standard_grid(dense))
    first = density.raw(x)
    x, raw = _without_empty_runs(density, x, density.defined(first))
    if dense:
        held = held_places(density.source.function)
        if density.lattice:
            held = np.concatenate([held - 1, held, held + 1])
        x, raw = _with(density, x, raw, held[(density.low <= held) & (held <= density.high)])
    if not raw.max() > density.nothing:
        if dense and not (raw != density.nothing).any() and not np.isnan(first).all():
            x, raw = _with(density, x, raw, _mirrored([_binades(-44, 44, 2**14)]))
        if not raw.max() > density.nothing:
            density.refuse_empty(x, raw)

    x, raw, peaks = _climbed(density, *without_false_modes(density, x, raw))
    top = x[[raw.argmax()]]
    if dense and (peaks.size or _is_narrow(density, x, raw).any()):
        narrow = np.concatenate([peaks[:_WATCHED_PEAKS], top[_is_narrow(density, x, raw)]])
        x, raw = _with(density, x, raw, _around(np.unique(narrow)))
        x, raw, more = _climbed(density, x, raw)
        peaks = np.concatenate([peaks, more])
    density.choose_scale(x, raw)
    landmarks = np.concatenate([[density.low, 0.0, density.high], points, peaks, top])
    return Scan(x, density.positive(x, density.scaled(raw)), _inside(density, landmarks))


def _inside(density: Density, x: Array) -> Array:
    return np.minimum(np.maximum(density.snapped(x), density.low), density.high)


def _readable(density: Density, x: Array, grid: Array | None = None) -> Array:
    """Return the distinct points in the domain, merged into a sorted grid if there is one."""
    x = np.unique(_inside(density, x))
    if grid is None:
        return x
    grid = grid[np.searchsorted(grid, density.low) : np.searchsorted(grid, density.high, "right")]
    if density.lattice:
        # The grid's large numbers are all even, which would miss a law on the odd ones.
        uneven = grid + np.arange(grid.size) % 7
        origin = np.clip(0, density.low, density.high) + np.arange(-(2**15), 2**15)
        return _readable(density, np.concatenate([x, grid, uneven[grid < 2.0**53], origin]))
    return merged(grid, grid, x, x)[0]


def _without_empty_runs(density: Density, x: Array, raw: Array) -> tuple[Array, Array]:
    keep = raw != density.nothing
    keep[1:-1] |= keep[2:] | keep[:-2]
    keep[[0, -1, np.searchsorted(x[:-1], 0)]] = True
    if np.count_nonzero(keep) > 0.9 * keep.size:
        return x, raw
    # Slices copy faster than a mask, and there are usually few.
    runs = np.concatenate([[0], (keep[1:] != keep[:-1]).nonzero()[0] + 1, [x.size]]).reshape(-1, 2)
    if len(runs) > 64:
        return x[keep], raw[keep]
    return np.concatenate([x[a:b] for a, b in runs]), np.concatenate([raw[a:b] for a, b in runs])


def _with(density: Density, x: Array, raw: Array, new_x: Array) -> tuple[Array, Array]:
    new_x = _readable(density, new_x)
    x, raw = merged(x, raw, new_x, density.defined(density.raw(new_x)))
    return _without_empty_runs(density, x, raw)


def _stands_out(density: Density, peak: Array, beside: Array) -> NDArray[np.bool_]:
    if density.log:
        return np.asarray(peak - beside > math.log(_SHARP))
    return np.asarray(peak > _SHARP * np.maximum(beside, 0))


def _is_narrow(density: Density, x: Array, raw: Array) -> NDArray[np.bool_]:
    """Return whether the highest peak is narrow beside its distance from zero."""
    top = np.argmax(raw)
    beside = np.searchsorted(x[:-1], x[top] * np.array([0.99, 1.01]))
    return _stands_out(density, raw[[top]], raw[beside].min(keepdims=True))


def _climbed(density: Density, x: Array, raw: Array) -> tuple[Array, Array, Array]:
    """Add points up each peak that the scan only grazed. Also return the tops, highest first."""
    index = np.flatnonzero((raw[1:-1] > raw[:-2]) & (raw[1:-1] > raw[2:])) + 1
    index = index[_stands_out(density, raw[index], np.minimum(raw[index - 1], raw[index + 1]))]
    index = index[np.argsort(-raw[index], kind="stable")[:_MOST_PEAKS]]
    if not index.size:
        return x, raw, x[index]
    tops, heights, climbing = x[index], raw[index], np.arange(index.size)
    left, right = x[index - 1], x[index + 1]
    seen = []
    while climbing.size:
        top = tops[climbing]
        sides = cuts(left, top, 8, density.lattice), cuts(top, right, 8, density.lattice)
        row = np.column_stack([left, sides[0], top, sides[1], right])
        values = density.defined(density.raw(row))
        seen.append((row.ravel(), values.ravel()))
        rows = np.arange(climbing.size)
        best = np.where(values.max(axis=1) > values[:, 8], values.argmax(axis=1), 8)
        tops[climbing], heights[climbing] = row[rows, best], values[rows, best]
        before = np.maximum((row < tops[climbing, None]).sum(axis=1) - 1, 0)
        after = np.minimum((row <= tops[climbing, None]).sum(axis=1), 16)
        beside = np.minimum(values[rows, before], values[rows, after])
        again = _stands_out(density, heights[climbing], beside) & (len(seen) < _MOST_CLIMBS)
        again &= (row[rows, before] > left) | (row[rows, after] < right)
        left, right, climbing = row[rows, before][again], row[rows, after][again], climbing[again]
    new_x, new_raw = map(np.concatenate, zip(*seen, strict=True))
    new_x, order = np.unique(new_x, return_index=True)
    x, raw = merged(x, raw, new_x, new_raw[order])
    tall = heights > (raw.max() + math.log(_FAINT) if density.log else raw.max() * _FAINT)
    return x, raw, tops[tall][np.argsort(-heights[tall], kind="stable")]
