"""The search for a density's mass: a dense scan at every scale, and a climb up each sharp peak."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._driver.conversion import as_reals, finite_vector
from .._driver.errors import require
from .._types import Array, Values
from .density import Density
from .doubles import LARGEST

MOST_POINTS = 10_000
_MOST_PEAKS = 4096
_WATCHED_PEAKS = 8  # whose surroundings are scanned again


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
        return _mirrored([_binades(-1022, 1024, 1)[::16], _binades(-44, 44, 2)])
    round_numbers = np.array([float(f"{m}e{e}") for e in range(-13, 12) for m in range(10, 100)])
    scales = [(-1022, 1024, 1), (-44, 44, 256), (-4, 16, 2048)]
    return _mirrored([round_numbers, np.array([LARGEST]), *(_binades(*scale) for scale in scales)])


def _around(centres: Array, per_binade: int) -> Array:
    """Return points at every distance from each centre, up to its own size."""
    offsets = _mirrored([_binades(-53, 1, max(1, per_binade * 8 // max(centres.size, 8)))])
    size = np.ldexp(1.0, np.frexp(centres)[1]) * (centres != 0)
    return np.asarray((centres[:, None] + size[:, None] * offsets).ravel())


def scan(density: Density, points: Array, *, dense: bool = True) -> Scan:
    """Search the domain, or with `dense` false just glance at it, and set the density's scale."""
    ends = np.array([density.low, density.high])
    anchors = np.concatenate([points, ends[np.isfinite(density.domain)]])
    extra = [ends, _around(anchors, 32 if dense else 1)]
    if np.isfinite(density.high - density.low) and np.isfinite(density.domain).all():
        extra.append(np.linspace(density.low, density.high, 2**15 + 1 if dense else 65))
    x = _readable(density, np.concatenate(extra), _standard_grid(dense))
    first = density.raw(x)
    x, raw = _without_empty_runs(density, x, density.defined(first))
    if dense and not (raw != density.nothing).any() and not np.isnan(first).all():
        x, raw = _with(density, x, raw, _mirrored([_binades(-44, 44, 2**14)]))
    if not (raw > density.nothing).any():
        density.refuse_empty(x, raw)

    x, raw, peaks = _climbed(density, x, raw)
    top = x[[np.argmax(raw)]]
    narrow = np.concatenate([peaks[:_WATCHED_PEAKS], top[_is_narrow(density, x, raw)]])
    if dense and narrow.size:
        x, raw = _with(density, x, raw, _around(np.unique(narrow), 32))
        x, raw, more = _climbed(density, x, raw)
        peaks = np.concatenate([peaks, more])
    density.choose_scale(x, raw)
    landmarks = np.concatenate([ends, [0.0], points, peaks, top])
    return Scan(x, density.positive(x, density.scaled(raw)), _readable(density, landmarks))


def _readable(density: Density, x: Array, grid: Array | None = None) -> Array:
    """Return the distinct points in the domain, merged into a sorted grid if there is one."""
    x = np.unique(np.clip(density.snapped(x), density.low, density.high))
    if grid is None:
        return x
    grid = grid[np.searchsorted(grid, density.low) : np.searchsorted(grid, density.high, "right")]
    if density.lattice:
        # The grid's large numbers are all even, which would miss a law on the odd ones.
        uneven = grid + np.arange(grid.size) % 7
        origin = np.clip(0, density.low, density.high) + np.arange(-(2**15), 2**15)
        return _readable(density, np.concatenate([x, grid, uneven[grid < 2.0**53], origin]))
    place = np.searchsorted(grid, x)
    new = np.searchsorted(grid, x, "right") == place
    return np.insert(grid, place[new], x[new]) if new.any() else grid


def _without_empty_runs(density: Density, x: Array, raw: Array) -> tuple[Array, Array]:
    keep = raw != density.nothing
    keep[1:-1] |= keep[2:] | keep[:-2]
    keep[[0, -1, np.searchsorted(x[:-1], 0)]] = True
    if np.count_nonzero(keep) > 0.9 * keep.size:
        return x, raw
    # Slices copy faster than a mask, and there are usually few.
    runs = np.flatnonzero(np.diff(keep, prepend=False, append=False)).reshape(-1, 2)
    if len(runs) > 64:
        return x[keep], raw[keep]
    return np.concatenate([x[a:b] for a, b in runs]), np.concatenate([raw[a:b] for a, b in runs])


def _merged(x: Array, raw: Array, new_x: Array, new_raw: Array) -> tuple[Array, Array]:
    new_x, order = np.unique(new_x, return_index=True)
    place = np.searchsorted(x, new_x)
    new = x[place] != new_x
    return np.insert(x, place[new], new_x[new]), np.insert(raw, place[new], new_raw[order][new])


def _with(density: Density, x: Array, raw: Array, new_x: Array) -> tuple[Array, Array]:
    new_x = _readable(density, new_x)
    x, raw = _merged(x, raw, new_x, density.defined(density.raw(new_x)))
    return _without_empty_runs(density, x, raw)


def _stands_out(density: Density, peak: Array, beside: Array) -> NDArray[np.bool_]:
    return np.asarray(peak - beside > 0.4 if density.log else peak > 1.5 * np.maximum(beside, 0))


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
        sides = density.cuts(left, top, 8), density.cuts(top, right, 8)
        row = np.column_stack([left, sides[0], top, sides[1], right])
        values = density.defined(density.raw(row))
        seen.append((row.ravel(), values.ravel()))
        rows = np.arange(climbing.size)
        best = np.where(values.max(axis=1) > values[:, 8], values.argmax(axis=1), 8)
        tops[climbing], heights[climbing] = row[rows, best], values[rows, best]
        before = np.maximum((row < tops[climbing, None]).sum(axis=1) - 1, 0)
        after = np.minimum((row <= tops[climbing, None]).sum(axis=1), 16)
        beside = np.minimum(values[rows, before], values[rows, after])
        again = _stands_out(density, heights[climbing], beside) & (len(seen) < 24)
        again &= (row[rows, before] > left) | (row[rows, after] < right)
        left, right, climbing = row[rows, before][again], row[rows, after][again], climbing[again]
    x, raw = _merged(x, raw, *map(np.concatenate, zip(*seen, strict=True)))
    tall = heights > (raw.max() - 230 if density.log else raw.max() * 1e-100)
    return x, raw, tops[tall][np.argsort(-heights[tall], kind="stable")]
