"""A density as polynomial panels, refined until every tail probability is known to 13 digits."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._kernels.engines.panels import fit, tail_cuts
from .._types import Array
from .density import Density
from .search import Scan
from .splitting import nodes, nodes_of_parts, urgencies, with_parts

Panels: TypeAlias = NDArray[Any]  # in order, of dtype panels.PANEL

_MOST_ROUNDS = 200
_MOST_SPLITS = 8192  # in one round
_MOST_FIRST_GAPS = 1000  # more are found by splitting
_ACCEPTABLE = 1e-9  # the error that may remain when the budget is spent
# A rough far tail is given up: below the first share of the mass after so many rounds, and below
# the second after so many evaluations.
_TAIL_AFTER_ROUNDS, _ROUNDS_FOR_TAILS = 1e-30, 6
_TAIL_AFTER_EVALUATIONS, _EVALUATIONS_FOR_TAILS = 1e-17, 2**18


class Effort(NamedTuple):
    search: bool = True  # whether to look for mass that may hide, or only glance
    least_tail: float = 1e-300
    budget: int = 2**22  # evaluations, after the search
    tolerance: float = 2e-14  # of each panel's mass, relative to the tail beyond it


def integrate(density: Density, scan: Scan, effort: Effort) -> Panels:
    """Split panels that fit badly or contradict the scan, within the budget."""

    def fitted(x: Array) -> Panels:
        return fit(x, density(x), scan.x, scan.values, density.least_value, density.lattice)

    start, least = density.source.evaluations, effort.least_tail
    edges = _first_edges(scan, least)
    panels = fitted(nodes(edges[:-1], edges[1:], density.lattice))
    for rounds in range(_MOST_ROUNDS):
        spent = density.source.evaluations - start
        if rounds >= _ROUNDS_FOR_TAILS:
            least = max(least, _TAIL_AFTER_ROUNDS)
        if spent > min(effort.budget / 4, _EVALUATIONS_FOR_TAILS):
            least = max(least, _TAIL_AFTER_EVALUATIONS)
        urgency = urgencies(panels, least, effort.tolerance, density.lattice)
        (chosen,) = urgency.nonzero()
        if not chosen.size:
            return panels
        if spent > effort.budget:
            break
        if chosen.size > _MOST_SPLITS:
            chosen = np.sort(np.argsort(-urgency, kind="stable")[:_MOST_SPLITS])
        panels = with_parts(panels, chosen, fitted(nodes_of_parts(panels, chosen, density.lattice)))
    if not urgency.sum() <= _ACCEPTABLE:
        raise ValueError(
            f"{density.source.name} is too rough to resolve in {effort.budget} evaluations, "
            f"most of all near {density.at(panels['low'][np.argmax(urgency)])}; "
            "if it underflows or cancels there, rewrite it, as with log=True, or narrow the domain"
        )
    return panels


def _first_edges(scan: Scan, least_tail: float) -> Array:
    """Cut where the mass beyond has grown by a factor of e, and at both sides of each gap."""
    x, has_mass = scan.x, scan.values > 0
    gaps = (has_mass[1:] != has_mass[:-1]).nonzero()[0][:_MOST_FIRST_GAPS]
    cuts = np.concatenate([tail_cuts(x, scan.values, least_tail), gaps, gaps + 1])
    return np.unique(np.concatenate([x[cuts], scan.landmarks]))
