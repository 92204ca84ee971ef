"""A density as polynomial panels, refined until every tail probability is known to 13 digits."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._kernels.engines.panels import fit, tail_cuts
from .._types import Array
from .density import Density
from .search import Scan

Panels: TypeAlias = NDArray[Any]  # in order, of dtype panels.PANEL

_NODES = (1 - np.cos(np.pi * np.arange(13) / 12)) / 2
_PARTS = 4
_MOST_SPLITS = 8192  # in one round
_ACCEPTABLE = 1e-9  # the error that may remain when the budget is spent


class Effort(NamedTuple):
    dense: bool = True  # whether to search for mass that may hide
    least_tail: float = 1e-300
    budget: int = 2**22  # evaluations, after the search
    tolerance: float = 2e-14  # of each panel's mass, relative to the tail beyond it


def nodes(density: Density, low: Array, high: Array) -> Array:
    """Return a row of Chebyshev points for each panel. They include its ends."""
    x = low[:, None] + (high - low)[:, None] * _NODES
    x[:, -1] = high
    return np.clip(density.snapped(x), low[:, None], high[:, None])


def integrate(density: Density, scan: Scan, effort: Effort) -> Panels:
    """Split panels that fit badly or contradict the scan, within the budget."""

    def fitted(low: Array, high: Array) -> Panels:
        x = nodes(density, low, high)
        return fit(x, density(x), scan.x, scan.values, density.quantum, density.lattice)

    start = density.source.evaluations
    edges = _first_edges(scan, effort.least_tail)
    panels = fitted(edges[:-1], edges[1:])
    noisy = np.zeros(panels.size, dtype=bool)
    for rounds in range(200):
        spent = density.source.evaluations - start
        # Far tails get a few rounds and a small part of the budget.
        least = 1e-17 if spent > min(effort.budget / 4, 2**18) else 1e-30 if rounds > 5 else 0
        urgency = _urgency(density, panels, noisy, max(least, effort.least_tail), effort.tolerance)
        chosen = np.flatnonzero(urgency)
        if not chosen.size:
            return panels
        if spent > effort.budget:
            break
        if chosen.size > _MOST_SPLITS:
            chosen = np.sort(np.argsort(-urgency, kind="stable")[:_MOST_SPLITS])
        parents = panels[chosen]
        cuts = density.cuts(parents["low"], parents["high"], _PARTS)
        edges = np.column_stack([parents["low"], cuts, parents["high"]])
        real = edges[:, :-1] < edges[:, 1:]
        parts = fitted(edges[:, :-1][real], edges[:, 1:][real])
        counts, is_chosen = np.ones(panels.size, np.intp), np.zeros(panels.size, bool)
        counts[chosen], is_chosen[chosen] = real.sum(axis=1), True
        replaced = np.repeat(is_chosen, counts)
        panels, noisy = np.repeat(panels, counts), np.repeat(noisy, counts)
        panels[replaced], noisy[replaced] = parts, _is_noise(parents, parts, counts[chosen])
    if not urgency.sum() <= _ACCEPTABLE:
        raise ValueError(
            f"{density.source.name} is too rough to resolve in {effort.budget} evaluations, "
            f"most of all near {density.at(panels['low'][np.argmax(urgency)])}"
        )
    return panels


def _first_edges(scan: Scan, least_tail: float) -> Array:
    """Cut where the mass beyond has grown by a factor of e, and at both sides of each gap."""
    x, values = scan.x, scan.values
    gaps = np.flatnonzero(np.diff(values > 0))[:1000]
    cuts = np.concatenate([tail_cuts(x, values, least_tail), gaps, gaps + 1])
    return np.unique(np.concatenate([x[cuts], scan.landmarks]))


def _urgency(
    density: Density, panels: Panels, noisy: NDArray[np.bool_], least: float, tolerance: float
) -> Array:
    """Return the share of the mass in doubt for each panel that should be split, and else 0."""
    low, high, total = panels["low"], panels["high"], max(panels["mass"].sum(), 1e-300)
    mass, error = panels["mass"] / total, panels["error"] / total
    bound = np.maximum(panels["most"] * (high - low), panels["surprise"]) / total
    beyond = np.minimum(np.cumsum(np.r_[0, mass[:-1]]), np.cumsum(np.r_[0, mass[:0:-1]])[::-1])
    split = (error > np.where(beyond > 1e-18, 1, 500) * tolerance * beyond + least) & ~noisy
    split |= mass > 32 * beyond  # rounding within it would swamp the tail
    split |= (panels["least"] == 0) & (bound > 1e-30)  # the edge of a gap
    split |= panels["surprise"] > 0
    if density.lattice:
        split |= panels["roughness"] == 1
    split &= (bound > least) & (density.grains(low, high) > 1)
    return np.where(split, np.maximum(error + panels["surprise"] / total, 1e-300), 0)


def _is_noise(parents: Panels, parts: Panels, counts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Splitting mends a kink in all parts but one, and anything smooth in all. Noise it leaves."""
    roughness, before = parts["roughness"], np.repeat(parents["roughness"], counts)
    stuck = (before / 16 < roughness) & (roughness < np.minimum(16 * before, 1e-6))
    stuck &= parts["most"] < 16 * parts["least"]  # a power of x is as rough at every scale
    most_stuck = np.add.reduceat(stuck.astype(np.intp), np.cumsum(counts) - counts) >= _PARTS - 1
    return np.asarray(np.repeat(most_stuck, counts) & stuck)
