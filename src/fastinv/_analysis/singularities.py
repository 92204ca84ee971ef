"""What panels cannot settle: poles, stretches of NaN, and tails that run out of doubles."""

import numpy as np
from numpy.typing import NDArray

from .._kernels.engines.panels import fit
from .._types import Array
from .cancellation import lost_to_cancellation
from .cliffs import lost_at_cliffs
from .density import NEGLIGIBLE, TINY, Density
from .differences import MOST_U_ERROR
from .doubles import LARGEST
from .lost_parts import check_flanks
from .quadrature import Panels
from .splitting import are_indivisible, nodes

_ENDS = "low", "high"
_REACH = 4096  # doubles beside a pole, whose mass comes from a power law
_LEAST_AT_POLE = 1e-18  # a smaller share of the mass between two doubles needs no correction
# A pole falls by this share within a few reaches, with a power in this range.
_LEAST_FALL, _LEAST_POWER, _MOST_POWER = 1e-6, 1e-3, 0.9999
_FAINT_CLIFF = 1e20  # times the least tail: a cliff with less behind it is not looked into


def settle(density: Density, panels: Panels, least_tail: float) -> Panels:
    """Correct the masses beside poles, count what is lost as error, and refuse what is unknown."""
    mass, most, widths = panels["mass"], panels["most"], panels["high"] - panels["low"]
    total = float(mass.sum())
    single = are_indivisible(panels["low"], panels["high"], density.lattice)
    panels["error"][single] = 0  # no finer position exists
    _check_far_tails(density, panels, total)
    (occupied,) = most.nonzero()
    faintest = occupied[most[occupied].argmin()]
    density.check_underflow(widths[occupied].sum(), total, panels["low"][faintest])
    borders = (panels["least"] == 0) & (most > 0)
    extents = np.maximum(abs(panels["low"]), abs(panels["high"]))
    if (borders & (single | (most * extents > _FAINT_CLIFF * least_tail * total))).any():
        _check_borders(density, panels, borders)
    if density.lattice:
        return panels
    heavy = single & (most * widths > _LEAST_AT_POLE * total)
    if not heavy.any():
        return panels
    replacements = {}
    for index in np.flatnonzero(heavy & (panels["least"] == 0)):
        near, finer = _fit_pole(density, panels, int(index), total)
        heavy[near] = False
        if finer is not None:
            replacements[index] = finer
    if heavy.any():
        index = np.argmax(panels["mass"] * heavy)
        panels["error"][index] += _mass_hidden_by_spike(density, panels[index], total)
    for index, finer in reversed(replacements.items()):
        panels = np.concatenate([panels[:index], finer, panels[index + 1 :]])
    return panels


def _check_far_tails(density: Density, panels: Panels, total: float) -> None:
    """Where reading stops short of the domain's end, the last binade stands for what is beyond."""
    for side, sign, field in ((0, -1, "low"), (1, 1, "high")):
        x = float(panels[field][-side])
        if panels["most"][-side] and sign * x < sign * density.domain[side]:
            outermost = panels["mass"][sign * panels[field] > sign * x / 2].sum()
            if not outermost <= NEGLIGIBLE * total < np.inf:
                (density.refuse_divergence if abs(x) == LARGEST else density.refuse_noise)(x)
            panels["error"][-side] += outermost


def _check_borders(density: Density, panels: Panels, borders: NDArray[np.bool_]) -> None:
    """Look at each place where the mass stops."""
    x = nodes(panels["low"][borders], panels["high"][borders], density.lattice)
    raw = density.raw(x)
    (occupied,) = panels["mass"].nonzero()
    if not occupied.size:
        if not (raw < np.inf).all():
            density.refuse_undefined(x[~(raw < np.inf)][0])
        return
    lows, highs = panels["low"][occupied], panels["high"][occupied]
    masses = np.cumsum(panels["mass"][occupied])
    quartiles = np.searchsorted(masses, masses[-1] * np.array([0.25, 0.75]))
    spread = highs[quartiles[1]] - lows[quartiles[0]]
    _check_undefined(density, *_steps_into(x, ~(raw < np.inf)), spread, masses[-1])
    inside, outside = _steps_into(x, density.defined(raw) <= density.nothing)
    if not inside.size:
        return
    # A formula that fails on the way to zero has no more room than that to hide mass in.
    rises = outside > inside
    room = np.where(rises == (inside > 0), np.maximum(abs(inside), spread), abs(inside))
    after = np.append(lows, density.high)[lows.searchsorted(outside)]
    before = np.append(density.low, highs)[highs.searchsorted(outside, "right")]
    room = np.minimum(room, np.where(rises, after - inside, inside - before))
    lost = lost_at_cliffs(density, inside, outside, room, masses[-1])
    for k, inward in ((0, 1), (-1, -1)):
        if rises[k] == (inward < 0):
            cancelled = lost_to_cancellation(density, inside[k], inward, room[k], spread, panels)
            if cancelled > MOST_U_ERROR * masses[-1]:
                density.refuse_noise(inside[k])
            lost[k] += cancelled
            density.ends_too_soon[k] = cancelled > 0
    nearest = np.minimum(highs.searchsorted(inside), occupied.size - 1)
    np.add.at(panels["error"], occupied[nearest], lost)


def _steps_into(x: Array, marked: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Return the pairs of neighbours in a row of which only the second is marked."""
    row, column = np.nonzero(marked[:, 1:] != marked[:, :-1])
    starts = marked[row, column + 1]
    return x[row, column + ~starts], x[row, column + starts]


def _check_undefined(
    density: Density, edge: Array, inner: Array, spread: float, total: float
) -> None:
    """Refuse NaN or infinity, from `inner` on, unless the `edge` shows that it hides no mass."""
    if not edge.size:
        return

    def at(x: Array) -> Array:
        return np.clip(density.snapped(x), density.low, density.high)

    # How long the stretch may be, if the density stays as it is at its edge.
    value, step = density(edge), inner - edge
    allowed = NEGLIGIBLE * total / value
    across = at(inner + np.sign(step) * np.maximum(allowed, 2 * abs(step)))
    short = (density.raw(across) < np.inf) | np.isin(across, [density.low, density.high])
    harmless = allowed >= np.maximum(abs(edge), spread)
    if density.lattice:
        harmless |= short & (allowed >= 1)
    else:
        harmless |= short | (value < density(at(edge - 64 * step)) / 2)  # or it dies out there
    if not harmless.all():
        density.refuse_undefined(float(inner[np.argmax(np.where(harmless, 0, value))]))
    check_flanks(density, edge, inner)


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
    if not (drops.min() > _LEAST_FALL * values[0] and powers.min() > _LEAST_POWER):
        return slice(0), None

    def mass_within(distance: Array, power: float) -> Array:
        a = drops[0] / (1 - 2**-power)
        singular = a * reach * (distance / reach) ** (1 - power) / (1 - power)
        return np.asarray(singular + (values[0] - a) * distance)

    error = abs(np.subtract(*(mass_within(np.array(reach), power) for power in powers)))
    if powers[0] > _MOST_POWER or not error <= MOST_U_ERROR * total:
        density.refuse_divergence(pole)
    low, high = sorted([pole, x[0]])
    near = slice(
        np.searchsorted(panels["low"], low), np.searchsorted(panels["high"], high, "right")
    )
    before, after = (mass_within(abs(panels[end][near] - pole), powers[0]) for end in _ENDS)
    panels["mass"][near] = abs(after - before)
    panels["error"][index] = error
    if pole != 0:
        return near, None
    finer = _subnormal_panels(density, sign, powers[0])
    finer["mass"] = abs(np.subtract(*(mass_within(abs(finer[end]), powers[0]) for end in _ENDS)))
    finer["error"] = error * finer["mass"] / panels["mass"][index]
    return near, finer


def _subnormal_panels(density: Density, sign: float, power: float) -> Panels:
    """Return the shapes of a pole at zero in each binade of the subnormals, which are not read."""
    edges = np.sort(sign * np.r_[0, 2.0 ** np.arange(53)])  # in units of the least subnormal
    x = nodes(edges[:-1], edges[1:], False)
    panels = fit(x, np.maximum(abs(x), 1) ** -power, np.empty(0), np.empty(0), 0.0, False)
    for end in _ENDS:
        panels[end] *= 5e-324
    return panels


def _mass_hidden_by_spike(density: Density, panel: Panels, total: float) -> float:
    """A pole between two doubles has mass that no value shows. Refuse it if that could matter."""
    x = float(panel["low"])
    beside = np.clip(x + 64 * np.spacing(x) * np.array([-1, 1]), density.low, density.high)
    hidden = 2 * float(panel["mass"]) * (panel["most"] > 2 * density(beside).max())
    if hidden > MOST_U_ERROR * total:
        density.refuse_divergence(x)
    return float(hidden)
