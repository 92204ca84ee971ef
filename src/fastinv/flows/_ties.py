"""Tied data. A density could peak without bound on a tie, so a tie is taken for a rounded value."""

import numpy as np
from numpy.typing import NDArray

from .._types import Array

Counts = NDArray[np.intp]

# Arithmetic on rounded data leaves gaps that are smaller than all others by a factor of at least:
_JUMP_IN_FLOAT32, _JUMP, _SURE_JUMP = 50, 1e6, 1e9
_MOST_VARIANTS = 16  # of one value, from a few steps of arithmetic
_LARGEST_BIT = 2.0**-8  # a larger power of two is more likely the data's own step
_LEAST_ATOM, _LEAST_ATOM_SHARE = 8, 0.005  # fewer points are too few to tell, or to matter
# How many times more frequent than its neighbours an atom is. Inside, a heap is often a habit of
# rounding, and spreading it does no harm. At an end, it would spill over the bound.
_EXCESS_AT_END, _EXCESS_INSIDE = 4, 20


def tied_values(data: Array) -> tuple[Array, Counts]:
    """Return the distinct values and their counts. Those that differ only by rounding are one."""
    values, counts = np.unique(data, return_counts=True)
    with np.errstate(over="ignore", invalid="ignore"):
        gaps = np.diff(values)
        sizes = np.sort(gaps)
        jumps = sizes[1:] / sizes[:-1]
    for k in np.flatnonzero(jumps >= _JUMP_IN_FLOAT32)[::-1]:
        starts = np.flatnonzero(np.append(True, gaps > sizes[k]))
        variants = np.diff(starts, append=values.size)
        if _is_rounding(sizes[: k + 1], jumps[k], variants):
            nearest_zero = np.clip(abs(values).argmin(), starts, starts + variants - 1)
            return values[nearest_zero], np.add.reduceat(counts, starts)
    return values, counts


def _is_rounding(small_gaps: Array, jump: float, variants: Counts) -> bool:
    """Tell errors of arithmetic from narrow modes, which have many values or are few."""
    clusters = np.count_nonzero(variants > 1)
    if jump >= _SURE_JUMP:
        return bool(clusters >= 2)
    are_bits = np.frexp(small_gaps[0])[0] == 0.5 and small_gaps[-1] <= _LARGEST_BIT
    is_plain = clusters >= 2 if are_bits else clusters >= 4 and jump >= _JUMP
    return bool(is_plain and variants.max() <= _MOST_VARIANTS)


def refuse_atoms(values: Array, counts: Counts) -> None:
    """Refuse a value that is far more frequent than rounding explains."""
    beside = np.maximum(np.append(0, counts[:-1]), np.append(counts[1:], 0))
    excess = np.full(counts.size, _EXCESS_INSIDE)
    excess[[0, -1]] = _EXCESS_AT_END
    least = max(_LEAST_ATOM, _LEAST_ATOM_SHARE * counts.sum())
    # A spike between neighbouring doubles is as good as an atom.
    is_spread = tie_widths(values) > 2 * np.spacing(abs(values))
    is_atom = (counts >= least) & (counts > excess * (beside + np.sqrt(beside))) & is_spread
    if is_atom.any():
        k = np.argmax(counts * is_atom)
        atom, share = float(values[k]), counts[k] / counts.sum()
        raise ValueError(
            f"a flow has no atoms, but {share:.1%} of the data are {atom}. Fit the rest and mix it "
            f"in: fastinv.Mixture([{atom}, fastinv.Flow.fit(data[data != {atom}])], "
            f"[{share:.6g}, {1 - share:.6g}])"
        )


def tie_widths(values: Array) -> Array:
    """Return each value's distance to the nearest other one."""
    with np.errstate(over="ignore"):
        gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    return np.minimum(gaps[:-1], gaps[1:])
