"""Multinomial and multivariate hypergeometric draws, by halving the set of categories.

Each round splits the count of every group between its two halves, for all rows in one kernel call.
A multinomial draw with few trials for its categories counts the outcome of each trial instead.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._driver.conversion import as_shape
from .._driver.outputs import check_output
from .._driver.source import Source
from .._kernels.engines.steps import Steps
from .._kernels.laws.hypergeometric import HYPERGEOMETRIC
from .._kernels.laws.trials import BINOMIAL
from .._types import Out, Result, Size, Values

Table: TypeAlias = NDArray[Any]  # one row for each group, and one column for each draw
# Given the counts of some groups and the weights of their halves, write the second halves' counts.
Split: TypeAlias = Callable[[Source, Table, Table, Table, Table], None]

CELLS_AT_ONCE = 2**16
# A multivariate call with fewer counts than this is quicker by numpy's own method.
LEAST_COUNTS = 4000
FEW_TRIALS = 2  # for each category; up to this, drawing every trial is quicker than halving
FEW_ITEMS = 8  # numpy picks fewer than this from an urn more quickly too

numpy_multinomial: Any = np.random.Generator.multinomial
numpy_hypergeometric: Any = np.random.Generator.multivariate_hypergeometric


def multinomial(
    rng: np.random.Generator, source: Source, n: Values, pvals: Values, size: Size, out: Out
) -> Result:
    totals = n if isinstance(n, np.ndarray) else np.asarray(n, np.int64)
    weights = np.asarray(pvals)
    if out is not None:
        size = _size_for(out, size, weights)
    shape = _large_shape(size, totals, weights)
    if shape is None or not _is_multinomial(totals, weights):
        return _into(out, numpy_multinomial(rng, n, pvals, size))
    weights = weights.astype(np.float64)
    left = np.maximum(1 - weights[..., :-1].sum(axis=-1), 0)
    # A last weight that differs from that only by rounding knows better, above all if it is 0.
    np.copyto(weights[..., -1], left, where=abs(left - weights[..., -1]) > 1e-12)
    if out is None:
        out = np.empty(shape, np.int64)
    totals = totals.astype(np.int64)
    if weights.size == shape[-1] and totals.max() <= FEW_TRIALS * weights.size:
        return _count_trials(source, totals, weights.ravel(), out)
    return _split_counts(source, _with_replacement, totals, weights, out)


def hypergeometric(
    rng: np.random.Generator,
    source: Source,
    colors: Values,
    nsample: int,
    size: Size,
    method: str,
    out: Out,
) -> Result:
    numpy_hypergeometric(rng, colors, nsample, 0, method)  # only its checks
    weights = np.array(colors, np.int64)
    if out is not None:
        size = _size_for(out, size, weights)
    shape = _large_shape(size, np.asarray(nsample), weights)
    if shape is None or method != "marginals" or min(nsample, weights.sum() - nsample) < FEW_ITEMS:
        return _into(out, numpy_hypergeometric(rng, colors, nsample, size, method))
    if out is None:
        out = np.empty(shape, np.int64)
    return _split_counts(source, _without_replacement, int(nsample), weights, out)


def _size_for(out: Any, size: Any, weights: Any) -> tuple[int, ...]:
    """Check `out`, and return the size that fills it."""
    if size is None:
        size = np.shape(out)[:-1]
    size = as_shape(size)
    check_output(out, (*size, *weights.shape[-1:]), np.dtype(np.int64))
    if not out.flags.c_contiguous:
        raise ValueError("Supplied output array must be C-contiguous")
    return tuple(size)


def _large_shape(size: Any, totals: Any, weights: Any) -> tuple[int, ...] | None:
    """Return the shape of the result, or None if it is small or does not fit the parameters."""
    try:
        shape = weights.shape
        if totals.ndim:
            shape = np.broadcast_shapes((*totals.shape, 1), shape)
        if size is not None:
            wanted = (*as_shape(size), *shape[-1:])
            if math.prod(wanted) < LEAST_COUNTS or np.broadcast_shapes(wanted, shape) != wanted:
                return None
            shape = wanted
    except (TypeError, ValueError):
        return None
    return shape if weights.ndim and math.prod(shape) >= LEAST_COUNTS else None


def _is_multinomial(totals: Any, weights: Any) -> bool:
    """Return whether numpy surely accepts these. It is left to refuse the others itself."""
    return bool(
        np.can_cast(totals.dtype, np.int64)
        and np.can_cast(weights.dtype, np.float64)
        and totals.min() >= 0
        and 0 <= weights.min() <= weights.max() <= 1
        and weights[..., :-1].sum(axis=-1, dtype=np.float64).max() <= 1 + 1e-13
    )


def _into(out: Out, counts: Any) -> Result:
    if out is None:
        return counts
    out[...] = counts
    return out


def _count_trials(source: Source, totals: Table, weights: Table, out: Table) -> Table:
    width = len(weights)
    totals = np.broadcast_to(totals, out.shape[:-1]).ravel()
    steps, cells = Steps(weights, draws=0), np.asarray(out).reshape(-1)
    step = max(CELLS_AT_ONCE // width, 1)
    for start in range(0, len(totals), step):
        part = cells[start * width : (start + step) * width]
        places = np.arange(0, len(part), width).repeat(totals[start : start + step])
        places += source.sample(steps, (), len(places))
        part.fill(0)
        np.add.at(part, places, 1)
    return out


def _with_replacement(
    source: Source, counts: Table, first: Table, second: Table, out: Table
) -> None:
    # The lighter half is drawn, since the share of the heavier one can round to 1.
    share = np.minimum(first, second) / np.maximum(first + second, 5e-324)
    source.sample(BINOMIAL, (counts, share), out=out)
    flipped = first < second
    if flipped.any():
        out += flipped * (counts - 2 * out)


def _without_replacement(
    source: Source, counts: Table, first: Table, second: Table, out: Table
) -> None:
    source.sample(HYPERGEOMETRIC, (second, first, counts), out=out)


def _split_counts(source: Source, split: Split, totals: Any, weights: Table, out: Table) -> Table:
    """Share `totals` among the last axis of `out` in line with `weights`. Both broadcast."""
    width = out.shape[-1]
    rows = out.reshape(-1, width)
    if np.size(totals) > 1:
        totals = np.broadcast_to(totals, out.shape[:-1])
    if weights.size > width:
        weights = np.broadcast_to(weights, out.shape)
    totals, weights = np.reshape(totals, (-1, 1)), weights.reshape(-1, width)
    step = max(CELLS_AT_ONCE // width, 1)
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        total, weight = (x[part].T if len(x) > 1 else x.T for x in (totals, weights))
        rows[part] = _split_columns(source, split, total, weight, len(rows[part])).T
    return out


def _split_columns(source: Source, split: Split, totals: Table, weights: Table, n: int) -> Table:
    # Group i of one level is made of groups i and i + len(level) of the level before.
    levels = [np.ascontiguousarray(weights)]
    while len(finer := levels[-1]) > 1:
        levels.append(finer[: (len(finer) + 1) // 2].copy())
        levels[-1][: len(finer) // 2] += finer[len(levels[-1]) :]
    counts = np.empty((len(weights), n), np.int64)
    counts[0] = totals
    groups = 1
    for level in reversed(levels[:-1]):
        pairs, second = len(level) - groups, counts[groups : len(level)]
        # A single total stays a scalar, so that the first round can use a table.
        split(
            source, counts[:pairs] if groups > 1 else totals, level[:pairs], level[groups:], second
        )
        counts[:pairs] -= second
        groups = len(level)
    return counts
