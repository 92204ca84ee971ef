"""Pictures of a distribution. Each function draws on `ax`, or on a new figure, and returns it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError("fastinv.plot needs matplotlib: pip install matplotlib") from error

from ._analysis.callbacks import UserFunction
from ._calibration import calibration
from ._distribution import Distribution
from ._driver.conversion import as_floats
from ._types import Array, Seed, Values

__all__ = ["change_of_variables", "histogram", "inversion", "pit_histogram"]

_DATA, _LAW, _GUIDE = "#8fb8de", "#1b2a41", "#d1495b"
_BANDS = ("#3f88c5", "#f2a541", "#44af69", "#9b5de5")
_LABEL: dict[str, Any] = {
    "textcoords": "offset points",
    "va": "top",
    "fontsize": "small",
    "bbox": {"color": "white", "pad": 0.5},
}
_HEADROOM = 0.18  # for the legend
_MOST_ATOMS = 200  # that a histogram draws one by one


def histogram(
    X: Distribution,
    size: int = 100_000,
    rng: Seed = None,
    *,
    bins: int = 100,
    ax: Axes | None = None,
) -> Axes:
    """Draw a histogram of `size` draws under the density of X.

    Atoms are bars under dots at their probabilities, on an axis of their own if X has both.

    Parameters
    ----------
    X : Distribution
        A law with scalar parameters.
    size : int
        The number of draws.
    rng : seed or Generator, optional
        Where they come from.
    bins : int
        The number of bins.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> ax = fi.plot.histogram(fi.Gamma(3), 1000, rng=0)
    """
    low, high = _window(X)
    if size < 1 or bins < 1:
        raise ValueError(f"size and bins must be >= 1, but are {size} and {bins}")
    draws = np.ravel(X.sample(size, rng))
    ax = _axes(ax, "x", "density")
    atoms = _atoms(X, low, high)
    is_atom = np.isin(draws, atoms)
    label = f"{draws.size:,} draws"
    if X._has_density or not atoms.size:
        edges = np.linspace(low, high, bins + 1)
        if not X._has_density:
            edges = _between_atoms(X, edges)
        heights = np.histogram(draws[~is_atom], edges)[0] / (draws.size * np.diff(edges))
        ax.stairs(heights, edges, fill=True, color=_DATA, label=label)
        x, density = _density_curve(X, edges)
        ax.plot(x, density, color=_LAW, label="density")
        ax.set_ylim(0, _ceiling(heights, density))
    if atoms.size:
        on = ax.twinx() if X._has_density else ax
        shares = np.bincount(np.searchsorted(atoms, draws[is_atom]), None, atoms.size) / draws.size
        room = np.diff(atoms).min(initial=(high - low) / (60 if X._has_density else 6))
        colour = _GUIDE if X._has_density else _DATA
        on.bar(atoms, shares, max(0.8 * room, (high - low) / 300), color=colour, label=label)
        on.plot(atoms, _jumps(X, atoms), "o", color=_LAW, markersize=4, label="probability")
        on.set_ylabel("probability", color=_GUIDE if X._has_density else ax.xaxis.label.get_color())
        on.margins(y=_HEADROOM)
    ax.legend(frameon=False, loc="upper right", fontsize="small")
    return ax


def inversion(
    X: Distribution, u: Values = (0.1, 0.3, 0.5, 0.7, 0.9), *, ax: Axes | None = None
) -> Axes:
    """Draw the CDF of X, and a path from each u across to it and down to x = ppf(u).

    Parameters
    ----------
    X : Distribution
        A law with scalar parameters.
    u : array_like
        Probabilities strictly between 0 and 1.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> ax = fi.plot.inversion(fi.Poisson(4), [0.2, 0.8])
    """
    low, high = _window(X)
    levels = as_floats(u, "u").ravel()
    if not np.all((levels > 0) & (levels < 1)):
        raise ValueError(f"u must lie strictly between 0 and 1, but is {u!r}")
    points = X.ppf(levels)
    low, high = _padded(points.min(initial=low), points.max(initial=high))
    ax = _axes(ax, "x", "u")
    atoms = _atoms(X, low, high)
    x = np.sort([*np.linspace(low, high, 1001), *points, *atoms, *np.nextafter(atoms, -np.inf)])
    ax.plot(x, X.cdf(x), color=_LAW, label="CDF")
    for level, point in zip(levels, points, strict=True):
        ax.plot([low, point, point], [level, level, 0], color=_GUIDE, linewidth=1)
        ax.plot(point, 0, "v", color=_GUIDE, markersize=5, clip_on=False, zorder=3)
        if levels.size <= 10:
            ax.annotate(f"{point:.4g}", (point, level), (5, -3), **_LABEL)
    ax.set(xlim=(low, high), ylim=(0, 1.03))
    if levels.size <= 10:
        ax.set_yticks([0, *levels, 1], [f"{level:g}" for level in (0, *levels, 1)])
    return ax


def change_of_variables(
    X: Distribution,
    g: Callable[..., Any],
    bands: int | Sequence[tuple[float, float]] = 8,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw y = g(x), with the density of X below it and that of g(X) to its left.

    Each band of x is carried through g, and keeps its probability.

    Parameters
    ----------
    X : Distribution
        A law with scalar parameters.
    g : callable
        The function. Both X and g(X) must have a density.
    bands : int or sequence of (low, high)
        A number of bands of equal probability, or intervals, which are labelled with theirs.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> ax = fi.plot.change_of_variables(fi.Normal(), np.exp)
    """
    x_low, x_high = _window(X)
    Y, function = X.map(g), UserFunction(g, "g")
    if not (X._has_density and Y._has_density):
        raise ValueError("both X and g(X) must have a density")
    y_low, y_high = _window(Y)
    if isinstance(bands, int | np.integer):
        cuts = np.clip(X.ppf(np.linspace(0, 1, max(bands, 0) + 1)), x_low, x_high)
        intervals = np.column_stack([cuts[:-1], cuts[1:]])
    else:
        intervals = np.array(bands, dtype=np.float64)
    if not intervals.size or intervals.shape[1:] != (2,) or not np.all(np.diff(intervals) >= 0):
        raise ValueError(f"bands must be a count >= 1 or pairs (low, high), but is {bands!r}")

    # Each density hangs outside the frame of the graph, a third as deep as that is wide.
    x, x_density = _density_curve(X, np.array([x_low, x_high]))
    y, y_density = _density_curve(Y, np.array([y_low, y_high]))
    below = y_low - (y_high - y_low) / 3 * _capped(x_density)
    beside = x_low - (x_high - x_low) / 3 * _capped(y_density)
    ax = _axes(ax, "x", "y = g(x)")
    for k, (start, stop) in enumerate(np.clip(intervals, x_low, x_high)):
        shade: dict[str, Any] = {
            "color": _BANDS[k % (len(_BANDS) if np.ndim(bands) else 2)],
            "linewidth": 0,
        }
        along = np.linspace(np.nextafter(start, stop), np.nextafter(stop, start), 101)  # no pole
        image = np.clip(function(along), y_low, y_high)
        across = np.linspace(np.nanmin(image), np.nanmax(image), 101)
        label = f"P = {np.diff(X.cdf(intervals[k]))[0]:.3g}"
        ax.fill_between(along, np.interp(along, x, below), y_low, alpha=0.7, label=label, **shade)
        ax.fill_betweenx(across, np.interp(across, y, beside), x_low, alpha=0.7, **shade)
        ax.fill_between(along, y_low, image, alpha=0.18, **shade)
        ax.fill_betweenx(image, x_low, along, alpha=0.18, **shade)
    if np.ndim(bands):
        ax.legend(frameon=False, loc="lower left", fontsize="small")
    ax.plot(x, below, color=_LAW, linewidth=1)
    ax.plot(beside, y, color=_LAW, linewidth=1)
    ax.plot([x_low, x_low, x_high], [y_high, y_low, y_low], color="0.6", linewidth=0.8)
    graph = np.where((y_low <= function(x)) & (function(x) <= y_high), function(x), np.nan)
    ax.plot(x, graph, color=_LAW, linewidth=2)
    ax.set(xlim=_padded(beside.min(), x_high), ylim=_padded(below.min(), y_high))
    ax.set_xticks([tick for tick in ax.get_xticks() if x_low <= tick <= x_high])
    ax.set_yticks([tick for tick in ax.get_yticks() if y_low <= tick <= y_high])
    return ax


def pit_histogram(
    X: Distribution,
    observations: Values,
    rng: Seed = None,
    *,
    bins: int = 20,
    ax: Axes | None = None,
) -> Axes:
    """Draw the histogram of `pit(X, observations)`, which is flat if X is calibrated.

    Each bar of a calibrated forecast ends inside the grey band 19 times in 20.

    Parameters
    ----------
    X, observations, rng
        As for `fastinv.pit`.
    bins : int
        The number of bins.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> ax = fi.plot.pit_histogram(fi.Normal(), fi.Logistic().sample(500, rng=0))
    """
    from scipy.stats import binom

    result = calibration(X, observations, rng, bins=bins)
    expected = result.values.size / bins
    ax = _axes(ax, "PIT", "density")
    heights = result.counts / expected
    ax.bar(result.edges[:-1], heights, 1 / bins, align="edge", color=_DATA, edgecolor="white")
    least, most = np.divide(binom.interval(0.95, result.values.size, 1 / bins), expected)
    ax.axhspan(least, most, color="0.3", alpha=0.18, linewidth=0)
    ax.axhline(1, color=_LAW, linewidth=1)
    ax.set(xlim=(0, 1), title=f"uniformity p = {result.pvalue:.2g}")
    return ax


def _axes(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    if ax is None:
        ax = pyplot.subplots(layout="constrained")[1]
    ax.set(xlabel=x_label, ylabel=y_label)
    return ax


def _window(X: Distribution) -> tuple[float, float]:
    """Return the range worth showing: nearly all of a light tail, and the start of a heavy one."""
    if not isinstance(X, Distribution):
        raise TypeError(f"X must be a fastinv distribution, but is {X!r}")
    if X.shape:
        raise ValueError(f"X must have scalar parameters, but they have shape {X.shape}")
    tails = [0, 0.001, 0.005, 0.08]
    (start, far_low, outer_low, low), (stop, far_high, outer_high, high) = (
        X.ppf(tails),
        X.isf(tails),
    )
    reach = 1.5 * (high - low) or far_high - far_low
    # A tail that ends soon after going far is a distant mode.
    low = far_low if outer_low - far_low < (low - far_low) / 4 else max(far_low, low - reach)
    high = (
        far_high if far_high - outer_high < (far_high - high) / 4 else min(far_high, high + reach)
    )
    near = (high - low) / 8
    low, high = start if low - start <= near else low, stop if stop - high <= near else high
    return (low, high) if low < high else (low - max(abs(low), 1), high + max(abs(high), 1))


def _padded(low: float, high: float) -> tuple[float, float]:
    return low - (high - low) / 20, high + (high - low) / 20


def _jumps(X: Distribution, x: Array) -> Array:
    return np.asarray(X.cdf(x) - X.cdf(X._left_of(x)))


def _atoms(X: Distribution, low: float, high: float) -> Array:
    """Return the atoms that are heavy enough to see, or none if there are too many."""
    x = np.unique(X.ppf(np.linspace(0, 1, 4097)[1:-1]))
    x = x[(low <= x) & (x <= high) & (_jumps(X, x) > 1e-6 * X._has_density)]
    return x if x.size <= _MOST_ATOMS else x[:0]


def _between_atoms(X: Distribution, edges: Array) -> Array:
    """Move edges midway between atoms, lest bins that hold one atom more show as spikes."""
    below, width = X.cdf(edges), edges[1] - edges[0]
    middles = X.ppf(below * (1 - 1e-11)) / 2 + X.ppf(np.minimum(below + 1e-11, 1)) / 2
    moved = np.where(abs(middles - edges) < width, middles, edges)
    moved[0] = min(moved[0], 2 * edges[0] - moved[0])  # the first atom stays inside
    return np.unique(moved)


def _density_curve(X: Any, edges: Array) -> tuple[Array, Array]:
    """Return points on the density; for crowded atoms, on their mean density in each bin."""
    if not X._has_density:
        return (edges[:-1] + edges[1:]) / 2, np.diff(X.cdf(edges)) / np.diff(edges)
    # Quantiles catch a spike that an even grid would step over.
    x = np.sort([*np.linspace(edges[0], edges[-1], 801), *X.ppf(np.linspace(0.01, 0.99, 199))])
    x = x[(edges[0] <= x) & (x <= edges[-1])]
    density = X.pdf(x)
    return x[density < np.inf], density[density < np.inf]


def _ceiling(heights: Array, density: Array) -> float:
    """Leave room for the peak of a density, but not for a pole."""
    return (
        float((1 + _HEADROOM) * np.clip(density.max(), heights.max(), 1.3 * heights.max())) or 1.0
    )


def _capped(density: Array) -> Array:
    """Scale a density to a height of 1, cutting off a pole."""
    top = min(density.max(), 4 * np.quantile(density[density > 0], 0.75))
    return np.asarray(np.minimum(density / top, 1))
