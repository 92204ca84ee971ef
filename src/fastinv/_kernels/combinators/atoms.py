"""List the atoms of a discrete law with scalar parameters, from its CDF and its quantiles."""

from typing import Any, NamedTuple

import numpy as np

from ..._types import Array
from ..engines.steps import Steps
from ..vector.kernel import Kernel

LEAST_TAIL = 1e-300
MOST_ATOMS = 2**17
_BATCH = 2**13
_MOST_ROUNDS = 64  # each halves every gap, or lists a whole batch
_LEAST_GAP = 2.0**-42  # of its tail: a narrower one is the slack at a step

# Draws beyond these tails go to the solver. If more is left to it, steps are not worth having.
_DRAWN_TAILS, _MOST_UNLISTED = np.array([2.0**-20, -(2.0**-20)]), 0.01
_MOST_COUNTS = 2**14  # up to so many integers in a row are listed with no values


class Atoms(NamedTuple):
    """Consecutive atoms in order, and the mass on either side of them."""

    values: Array
    masses: Array
    below: float
    above: float

    @property
    def complete(self) -> bool:
        return max(self.below, self.above) <= 2 * LEAST_TAIL


def list_atoms(law: Any, least_tail: float = LEAST_TAIL, most: int = MOST_ATOMS) -> Atoms:
    """Return all atoms, or else the heaviest unbroken run among the `most` found first.

    A *gap* is a range of signed tails whose atoms are not known yet. The quantile at its middle is
    one of them, whose jump leaves at most a smaller gap on either side.
    """
    edges = np.geomspace(least_tail, 0.5, int(-np.log2(least_tail) / 4) + 2)
    gaps = np.array([[*edges[:-1], *-edges[1:]], [*edges[1:], *-edges[:-1]]])
    found = []
    for _ in range(_MOST_ROUNDS):
        order = np.argsort(gaps[0] - gaps[1], kind="stable")
        (start, stop), gaps = gaps[:, order[:_BATCH]], gaps[:, order[_BATCH:]]
        middle = start / 2 + stop / 2
        found.append(x := law.quantiles(middle))
        before, after = (_on_side(law.tails(z), middle < 0) for z in (_previous(x), x))
        gaps = np.hstack([gaps, [start, np.fmin(before, middle)], [np.fmax(after, middle), stop]])
        gaps = gaps[:, gaps[1] - gaps[0] > _LEAST_GAP * abs(gaps[1])]
        if not gaps.size or sum(map(len, found)) >= most:
            break
    values = np.unique(np.concatenate(found))
    masses = np.exp(law.log_masses(values))
    before, after = law.tails(_previous(values)), law.tails(values)
    if gaps.size:
        run = np.cumsum([0, *(before[1:] != after[:-1])])
        kept = run == np.bincount(run, masses).argmax()
        values, masses, before, after = values[kept], masses[kept], before[kept], after[kept]
    return Atoms(values, masses, _on_side(before, False)[0], -_on_side(after, True)[-1])


def steps_for(law: Any, solver: Kernel, most: int) -> Kernel:
    """Return a kernel that searches the heavy atoms and solves for others, or else `solver`."""
    first, last = law.quantiles(_DRAWN_TAILS).tolist()
    if not max(-first, last) < 2.0**53:
        return solver
    if law.integer and last - first < min(most, _MOST_COUNTS):
        tails = law.tails(np.arange(first - 1, last + 1))
        masses = np.maximum(np.diff(tails) + np.diff(np.signbit(tails)), 0)
        return Steps(masses, below=tails[0], above=abs(tails[-1]), offset=int(first), beyond=solver)
    values, masses, below, above = list_atoms(law, _DRAWN_TAILS[0], most)
    if below + above > _MOST_UNLISTED:
        return solver
    values = values.astype(np.int64) if law.integer else values
    return Steps(masses, below=below, above=above, values=values, beyond=solver)


def _previous(x: Array) -> Array:
    return np.nextafter(x, -np.inf)


def _on_side(tails: Array, upper: Any) -> Array:
    """Turn signed tails into the CDF, less 1 where `upper`."""
    return np.asarray(tails + (np.signbit(tails) * 1.0 - upper))
