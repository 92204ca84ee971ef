"""List the atoms of a discrete law, knowing only its CDF and its quantiles."""

from typing import Any, NamedTuple

import numpy as np

from .._analysis.doubles import Function
from .._types import Array
from .intervals import previous

LEAST_TAIL = 1e-300
MOST_ATOMS = 2**17
_BATCH = 2**13


class Atoms(NamedTuple):
    """Consecutive atoms in order, and the mass on either side of them."""

    values: Array
    masses: Array
    below: float
    above: float

    @property
    def complete(self) -> bool:
        return max(self.below, self.above) <= 2 * LEAST_TAIL


def list_atoms(law: Any, quantiles: Function) -> Atoms:
    """Return all atoms, or else the heaviest unbroken run among the MOST_ATOMS found first.

    A *gap* is a range of signed tails whose atoms are not known yet. The quantile at its middle is
    one of them, whose jump leaves at most a smaller gap on either side.
    """
    edges = np.geomspace(LEAST_TAIL, 0.5, 257)
    gaps = np.array([[*edges[:-1], *-edges[1:]], [*edges[1:], *-edges[:-1]]])
    found = []
    for _ in range(64):
        order = np.argsort(gaps[0] - gaps[1], kind="stable")
        (start, stop), gaps = gaps[:, order[:_BATCH]], gaps[:, order[_BATCH:]]
        middle = start / 2 + stop / 2
        found.append(x := quantiles(middle))
        before, after = (np.where(middle > 0, law.cdf(z), -law.sf(z)) for z in (previous(x), x))
        gaps = np.hstack([gaps, [start, np.fmin(before, middle)], [np.fmax(after, middle), stop]])
        gaps = gaps[:, gaps[1] - gaps[0] > 2.0**-44 * abs(gaps[1])]
        if not gaps.size or sum(map(len, found)) >= MOST_ATOMS:
            break
    values = np.unique(np.concatenate(found))
    masses = law.pmf(values)
    if gaps.size:
        lower = law.cdf(previous(values[1:])) - law.cdf(values[:-1])
        upper = law.sf(values[:-1]) - law.sf(previous(values[1:]))
        run = np.cumsum([0, *(np.maximum(lower, upper) > 0)])
        kept = run == np.bincount(run, masses).argmax()
        values, masses = values[kept], masses[kept]
    return Atoms(values, masses, law.cdf(previous(values[0])), law.sf(values[-1]))
