"""What panels cannot settle: poles, stretches of NaN, and tails that run out of doubles."""

import numpy as np

from .._kernels.engines.panels import fit
from .._types import Array
from .density import TINY, Density
from .quadrature import Panels, nodes

_NEGLIGIBLE = 1e-12  # the share of the mass that may be undefined or out of range
_POLE_DOUBT = 1e-7  # and the share that may be uncertain beside a pole
_ENDS = "low", "high"
_REACH = 4096  # doubles beside a pole, whose mass comes from a power law


def settle(density: Density, panels: Panels) -> Panels:
    """Correct the masses beside poles, and refuse what has no right answer."""
    _check_far_tails(density, panels)
    _check_undefined(density, panels)
    single = density.grains(panels["low"], panels["high"]) == 1
    panels["error"][single] = 0  # no finer position exists
    if density.lattice:
        return panels
    total = panels["mass"].sum()
    heavy = single & (panels["most"] * (panels["high"] - panels["low"]) > 1e-18 * total)
    replacements = {}
    for index in np.flatnonzero(heavy & (panels["least"] == 0)):
        near, finer = _fit_pole(density, panels, int(index), total)
        heavy[near] = False
        if finer is not None:
            replacements[index] = finer
    if heavy.any():
        index = np.argmax(panels["mass"] * heavy)
        panels["error"][index] = _mass_hidden_by_spike(density, panels[index], total)
    for index, finer in reversed(replacements.items()):
        panels = np.concatenate([panels[:index], finer, panels[index + 1 :]])
    return panels


def _check_far_tails(density: Density, panels: Panels) -> None:
    """A formula that overflows far out looks like a law that ends there, but is none."""
    occupied, total = panels[panels["most"] > 0], panels["mass"].sum()
    for side, sign, field in ((0, -1, "low"), (1, 1, "high")):
        x = float(occupied[field][-side])
        if np.isinf(density.domain[side]) and sign * x > 1e30:
            outermost = sign * occupied[field] > sign * x / 2
            if not occupied["mass"][outermost].sum() <= _NEGLIGIBLE * total < np.inf:
                density.refuse_divergence(x)


def _check_undefined(density: Density, panels: Panels) -> None:
    """Refuse NaN or infinity unless the density beside it shows that it hides no mass."""
    borders = panels[(panels["least"] == 0) & (panels["most"] > 0)]
    x = nodes(density, borders["low"], borders["high"])
    raw = density.raw(x)
    undefined = ~(raw < np.inf)
    row, column = np.nonzero(np.diff(undefined, axis=1))
    if not row.size:
        return
    starts = undefined[row, column + 1]
    edge, inner = x[row, column + ~starts], x[row, column + starts]
    occupied = panels[panels["mass"] > 0]
    if not occupied.size:
        density.refuse_undefined(inner[0])
    masses = np.cumsum(occupied["mass"])
    quartiles = np.searchsorted(masses, masses[-1] * np.array([0.25, 0.75]))
    spread = occupied["high"][quartiles[1]] - occupied["low"][quartiles[0]]

    def at(x: Array) -> Array:
        return np.clip(density.snapped(x), density.low, density.high)

    # How long the stretch may be, if the density stays as it is at its edge.
    value, step = density(edge), inner - edge
    allowed = _NEGLIGIBLE * masses[-1] / value
    across = at(inner + np.sign(step) * np.maximum(allowed, 2 * abs(step)))
    short = (density.raw(across) < np.inf) | np.isin(across, [density.low, density.high])
    harmless = allowed >= np.maximum(abs(edge), spread)
    if density.lattice:
        harmless |= short & (allowed >= 1)
    else:
        harmless |= short | (value < density(at(edge - 64 * step)) / 2)  # or it dies out there
    if not harmless.all():
        density.refuse_undefined(float(inner[np.argmax(np.where(harmless, 0, value))]))


def _fit_pole(
    density: Density, panels: Panels, index: int, total: float
) -> tuple[slice, Panels | None]:
    """If this panel ends in a pole, take the density nearby for a * distance**-power + b.

    Returns the panels that were given new masses, and any that should replace this one.
    """
    ends = np.array([panels["low"][index], panels["high"][index]])
    pole, beside = ends if density(ends)[0] == 0 else ends[::-1]
    sign, reach = np.sign(beside - pole), _REACH * max(np.spacing(abs(pole)), TINY)
    x = pole + sign * reach * np.array([1, 2, 4, 8])
    if not density.low <= x[-1] <= density.high:
        return slice(0), None
    values = density(x)
    drops = -np.diff(values)
    powers = np.log2(drops[:-1] / drops[1:])
    if not (drops.min() > 1e-6 * values[0] and powers.min() > 1e-3):
        return slice(0), None

    def mass_within(distance: Array, power: float) -> Array:
        a = drops[0] / (1 - 2**-power)
        singular = a * reach * (distance / reach) ** (1 - power) / (1 - power)
        return np.asarray(singular + (values[0] - a) * distance)

    doubt = abs(np.subtract(*(mass_within(np.array(reach), power) for power in powers)))
    if powers[0] > 0.9999 or not doubt <= _POLE_DOUBT * total:
        density.refuse_divergence(pole)
    low, high = sorted([pole, x[0]])
    near = slice(
        np.searchsorted(panels["low"], low), np.searchsorted(panels["high"], high, "right")
    )
    before, after = (mass_within(abs(panels[end][near] - pole), powers[0]) for end in _ENDS)
    panels["mass"][near] = abs(after - before)
    panels["error"][index] = doubt
    if pole != 0:
        return near, None
    finer = _subnormal_panels(density, sign, powers[0])
    finer["mass"] = abs(np.subtract(*(mass_within(abs(finer[end]), powers[0]) for end in _ENDS)))
    finer["error"] = doubt * finer["mass"] / panels["mass"][index]
    return near, finer


def _subnormal_panels(density: Density, sign: float, power: float) -> Panels:
    """Return the shapes of a pole at zero in each binade of the subnormals, which are not read."""
    edges = np.sort(sign * np.r_[0, 2.0 ** np.arange(53)])  # in units of the least subnormal
    x = nodes(density, edges[:-1], edges[1:])
    panels = fit(x, np.maximum(abs(x), 1) ** -power, np.empty(0), np.empty(0), 0.0, False)
    for end in _ENDS:
        panels[end] *= 5e-324
    return panels


def _mass_hidden_by_spike(density: Density, panel: Panels, total: float) -> float:
    """A pole between two doubles has mass that no value shows. Refuse it if that could matter."""
    x = float(panel["low"])
    beside = np.clip(x + 64 * np.spacing(x) * np.array([-1, 1]), density.low, density.high)
    hidden = 2 * float(panel["mass"]) * (panel["most"] > 2 * density(beside).max())
    if hidden > _POLE_DOUBT * total:
        density.refuse_divergence(x)
    return float(hidden)
