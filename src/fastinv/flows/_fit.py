"""Maximum likelihood for the chain HeavyTails, Spline, Affine.

The spline's knots sit on data points. It starts with three, and gains one wherever the data in a
bin depart significantly from the fit. While knots are being chosen, a few weighted points stand in
for each bin; the last round uses every point.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtri

from .._analysis.progress import report
from .._driver.conversion import as_reals, finite_vector
from .._generator import default_rng
from .._types import Array, Seed, Values
from ._layers import Affine, Bins, HeavyTails, Layer, Spline
from ._ties import refuse_atoms, tie_widths, tied_values

Ranks = NDArray[np.intp]

LEAST_PER_BIN = 8
MOST_KNOTS = 256
MOST_ROUNDS = 24
STAND_INS = 48  # for each bin
SPLIT_EVIDENCE = 5.0  # a log-likelihood ratio that chance seldom reaches in a fitted bin
CHUNK = 8192  # points whose temporaries stay in cache
LARGEST_SCALE = 1e300
FURTHEST = 1e150  # in typical spreads; a square must not overflow
LEAST_MASS = 1e-300  # of a bin, so that its log is finite


@dataclass(frozen=True)
class Model:
    tails: HeavyTails
    spline: Spline


def fit_layers(data: Values, rng: Seed) -> list[Layer]:
    x, affine = _standardised(_checked(data), rng)
    ranks = _first_ranks(x)
    if len(ranks) < 2:  # too few points for any shape but the normal's
        return [Affine(x.mean(), x.std()), affine]
    heaviest = HeavyTails(_heaviest_tail(x), _heaviest_tail(-x[::-1]))
    model = _first_guess(x, ranks, HeavyTails(heaviest.left / 4, heaviest.right / 4))
    for rounds_left in reversed(range(MOST_ROUNDS)):
        model = _maximise(model, heaviest, *_stand_ins(x, ranks))
        splits = _best_splits(model, x, ranks)[: MOST_KNOTS - len(ranks)]
        if not (splits and rounds_left):
            break
        ranks = np.sort([*ranks, *splits])
        model = _first_guess(x, ranks, model.tails)
    model = _maximise(model, heaviest, x, np.ones_like(x))
    return [model.tails, model.spline, affine]


def _checked(data: Values) -> Array:
    x = as_reals(data, "data")
    if x.size < 2 or x.size != max(x.shape):
        raise ValueError(f"data must be one row of 2 or more values, but has shape {x.shape}")
    x = finite_vector(x.ravel(), "data")
    if x.min() == x.max():
        raise ValueError(f"data must vary to have a density, but every value is {x[0]}")
    return x


def _standardised(data: Array, rng: Seed) -> tuple[Array, Affine]:
    """Return the data sorted, without ties and of moderate size, and the map back."""
    values, counts = tied_values(data)
    refuse_atoms(values, counts)
    # Shifting by the value nearest to zero keeps the digits of data that crowd around zero.
    loc = values[abs(values).argmin()]
    with np.errstate(over="ignore"):
        offsets = abs(values - loc)
        affine = Affine(loc, min(np.median(offsets[offsets > 0]), LARGEST_SCALE))
        x = affine.inverse(values)[0]
    if not abs(x).max() < FURTHEST:
        raise ValueError(
            f"data must lie within {FURTHEST} times their typical spread, {affine.scale}, "
            f"but reach {values[abs(x).argmax()]}"
        )
    if counts.max() > 1:
        widths = np.where(counts > 1, tie_widths(x), 0)
        noise = default_rng(rng).random(len(data)) - 0.5
        if values[0] == 0:  # no value below zero was rounded to it
            noise[: counts[0]] = abs(noise[: counts[0]])
        if values[-1] == 0:
            noise[-counts[-1] :] = -abs(noise[-counts[-1] :])
        x = np.sort(np.repeat(x, counts) + np.repeat(widths, counts) * noise)
    return x, affine


def _first_ranks(x: Array) -> Ranks:
    """Return the positions in x of the first knots."""
    if len(x) < 3 * LEAST_PER_BIN:
        return np.empty(0, np.intp)
    outer = max(len(x) // 8, LEAST_PER_BIN)
    middle = [len(x) // 2] if len(x) >= 4 * LEAST_PER_BIN else []
    return np.unique(np.searchsorted(x, x[[outer, *middle, -1 - outer]]))


def _heaviest_tail(x: Array) -> float:
    """Return a limit on the left tail's h: well above Hill's estimate from any few of its points.

    Without one, h would bend the bulk of the law, at the price of wild draws past a sharp edge.
    """
    limit = 0.0
    for k in np.geomspace(LEAST_PER_BIN, max(math.isqrt(len(x)), LEAST_PER_BIN), 6).astype(int):
        distances = x[min(16 * k, len(x) // 2)] - x[: k + 1]
        if distances[k] > 0:
            limit = max(limit, 1.5 * np.log(distances[:k] / distances[k]).mean())
    return min(limit, 8.0)


def _first_guess(x: Array, ranks: Ranks, tails: HeavyTails) -> Model:
    """Match the empirical CDF at each knot, and its slope over the points nearby."""

    def empirical(ranks: Ranks) -> Array:
        return tails.forward(ndtri((ranks + 0.5) / len(x)))

    room = np.diff(ranks, prepend=0, append=len(x) - 1)
    reach = np.maximum(np.minimum(room[:-1], room[1:]) // 4, LEAST_PER_BIN // 2)
    low = np.maximum(np.minimum(ranks - reach, ranks - 1), 0)
    high = np.minimum(np.maximum(ranks + reach, np.searchsorted(x, x[ranks], "right")), len(x) - 1)
    slopes = (x[high] - x[low]) / (empirical(high) - empirical(low))
    return Model(tails, Spline(empirical(ranks), x[ranks], slopes))


def _stand_ins(x: Array, ranks: Ranks) -> tuple[Array, Array]:
    """Cut each bin into runs of points; return the middle point and the length of each run."""
    edges = np.array([0, *ranks, len(x)])
    # Runs shorten toward the ends of a bin, where a tail or the edge of a gap may lie.
    shares = np.sin(np.linspace(0, np.pi / 2, STAND_INS + 1)) ** 2
    cuts = np.rint(edges[:-1, None] + np.diff(edges)[:, None] * shares).astype(np.intp)
    cuts = np.unique([*cuts.flat, *range(LEAST_PER_BIN), *range(len(x) - LEAST_PER_BIN, len(x))])
    return x[(cuts[:-1] + cuts[1:]) // 2], np.diff(cuts).astype(np.float64)


def _best_splits(model: Model, x: Array, ranks: Ranks) -> list[int]:
    """Return a new knot for each bin that fits badly, the worst first.

    It lies where the counts on either side differ most from the model's, by likelihood ratio.
    """
    found = []
    for start, stop in itertools.pairwise([0, *ranks, len(x)]):
        count = stop - start
        if count < 2 * LEAST_PER_BIN:
            continue
        steps = np.geomspace(LEAST_PER_BIN, count // 2, 64).astype(np.intp)
        tried = np.searchsorted(x, x[np.concatenate([start + steps, stop - steps])])
        tried = tried[(tried >= start + LEAST_PER_BIN) & (x[tried] < x[-1])]
        ends = [x[start] if start else -np.inf, x[stop] if stop < len(x) else np.inf]
        z = model.tails.inverse(model.spline.inverse(np.concatenate([ends, x[tried]]))[0])[0]
        whole = _log_normal_mass(z[0], z[1])
        evidence = sum(
            seen * (np.log(seen / count) - (expected - whole))
            for seen, expected in (
                (tried - start, _log_normal_mass(z[0], z[2:])),
                (stop - tried, _log_normal_mass(z[2:], z[1])),
            )
        )
        if np.max(evidence, initial=0) > SPLIT_EVIDENCE:
            found.append((np.max(evidence), int(tried[np.argmax(evidence)])))
    return [rank for _, rank in sorted(found, reverse=True)]


def _log_normal_mass(low: Array, high: Array) -> Array:
    upper = log_ndtr(np.minimum(high, -low))  # mirrored into the lower tail
    lower = log_ndtr(np.minimum(low, -high))
    mass: Array = upper + np.log(np.maximum(-np.expm1(lower - upper), LEAST_MASS))
    return mass


def _maximise(guess: Model, heaviest: HeavyTails, x: Array, weights: Array) -> Model:
    """Return the most likely model with the knots of `guess`, for sorted, weighted points."""
    knots, total = guess.spline.x, weights.sum()
    anchor = int(abs(guess.spline.z).argmin())
    start = to_vector(guess, anchor)
    # In units of roughly one standard error, all parameters are about equally stiff.
    counts = np.bincount(np.searchsorted(knots, x, "right"), weights, len(knots) + 1) + 1
    unit = np.concatenate([[total] * 3, counts[1:-1], (counts[:-1] + counts[1:]) / 4]) ** -0.5
    low = np.concatenate([[0, 0], start[2:] - 12])
    high = np.concatenate([[heaviest.left, heaviest.right], start[2:] + 12])

    def objective(step: Array) -> tuple[float, Array]:
        model = to_model(np.clip(start + unit * step, low, high), knots, anchor)
        chunks = (slice(i, i + CHUNK) for i in range(0, len(x), CHUNK))
        parts = [log_likelihood(model, anchor, x[chunk], weights[chunk]) for chunk in chunks]
        value, gradient = map(sum, zip(*parts, strict=True))
        report("{} knots on {:,.0f} points, score {:.6f}", len(knots), total, value / total)
        return -value, -gradient * unit

    result = minimize(
        objective,
        np.zeros_like(start),
        jac=True,
        method="L-BFGS-B",
        bounds=list(zip((low - start) / unit, (high - start) / unit, strict=True)),
        options={"maxfun": 400, "maxcor": 20, "ftol": 1e-3 / total, "gtol": 0.01},
    )
    return to_model(np.clip(start + unit * result.x, low, high), knots, anchor)


def to_vector(model: Model, anchor: int) -> Array:
    """Return the two tail weights, one knot's z, the log gaps in z and the log slopes."""
    z = model.spline.z
    scalars = [model.tails.left, model.tails.right, z[anchor]]
    return np.concatenate([scalars, np.log(np.diff(z)), np.log(model.spline.slopes)])


def to_model(vector: Array, knots: Array, anchor: int) -> Model:
    gaps, slopes = np.split(np.exp(vector[3:]), [len(knots) - 1])
    below, above = np.cumsum(gaps[:anchor][::-1])[::-1], np.cumsum(gaps[anchor:])
    z = vector[2] + np.concatenate([-below, [0], above])
    return Model(HeavyTails(*vector[:2]), Spline(z, knots, slopes))


def log_likelihood(model: Model, anchor: int, x: Array, weights: Array) -> tuple[float, Array]:
    """Return the log-likelihood, less a constant, and its gradient with respect to `to_vector`."""
    tails, spline, knots = model.tails, model.spline, len(model.spline.x)
    y, log_dy_dx = spline.inverse(x)
    z, log_dz_dy = tails.inverse(y)
    value = float(weights @ (log_dy_dx + log_dz_dy - 0.5 * z * z))

    # Through the tails, where dz/dh = -z**3 / (2 (1 + h z**2)) at a fixed y.
    h = np.where(y < 0, tails.left, tails.right)
    damping = 1 / (1 + h * z * z)
    by_z = -weights * z * (1 + h + 2 * h * damping)
    by_h = -z * z * (weights * (0.5 + damping) + 0.5 * by_z * z * damping)
    by_y = by_z * np.exp(log_dz_dy)

    # Through the spline. Each by_name is the derivative with respect to the log of that name.
    at = Bins(spline, spline.x, x)
    p, q, r = at.rational_terms()
    gaps = np.diff(spline.z)
    by_share, cross = by_y * gaps[at.index] / (p + q), at.before * at.after / (p + q)
    by_a = at.a * (weights * (at.after**2 / r - 2 * cross) + by_share * cross * q)
    by_b = at.b * (weights * (at.before**2 / r - 2 * cross) - by_share * cross * p)
    by_gap: Any = np.bincount(at.index, weights + by_share * p - by_a - by_b, knots - 1)
    by_slope = -(
        np.bincount(at.index, by_a, knots)
        + np.bincount(at.index + 1, by_b, knots)
        + np.bincount(at.nearest_end, by_y * at.beyond, knots) / spline.slopes
    )
    # A wider gap also moves every bin that it separates from the anchor.
    pull = np.bincount(at.index, by_y, knots)
    by_gap[:anchor] -= gaps[:anchor] * np.cumsum(pull)[:anchor]
    by_gap[anchor:] += gaps[anchor:] * np.cumsum(pull[::-1])[::-1][anchor + 1 :]
    return value, np.concatenate([np.bincount(y >= 0, by_h, 2), [pull.sum()], by_gap, by_slope])
