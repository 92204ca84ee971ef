"""Numbers that sum up any law: closed forms where it has them, and else one numerical routine."""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, Protocol

import numpy as np

from .._driver.conversion import as_floats
from .._driver.errors import require
from .._kernels.combinators.atoms import LEAST_TAIL, Atoms
from .._types import Array, Result, Values
from .callbacks import UserFunction
from .doubles import Function
from .moments import HasQuantiles, Moments
from .poles import expectation_with_poles

_EPSILON = np.finfo(float).eps
_MOST_INTEGERS = 2**22  # that are summed one by one
_MOST_BATCHED = 2**26  # integers that a user's function is summed over, in about a second
_ROUGHNESS_PROBES = 2**14  # on either side of the integers that were summed
_FEW_STEPS = 8  # probes that may fall on steps, which an integral handles
_CENTRAL_INTEGERS = 2**16  # on either side of the median, where there are more
_MOST_UNSUMMED = 1e-14  # of the mass, for which a rough integral will do
_ATOM_PROBES = 2**16  # quantiles, among which an atom beside a density shows as a tie
_LARGEST_SPIKE = 1e3  # over g's usual size; a larger one, as beside a guarded 1 / x, would cancel
_NEGLIGIBLE = 1e-12  # of a sum, as what seems to lie beyond its last term
_MOST_BEND = 1e-6  # of a smooth function from one integer to the next, as a share of its size
_MOST_MASS_AT_AN_END = 1e-7  # within rounding of it, where the density cannot be read
_GOLDEN_RATIO = 0.6180339887498949  # its multiples fall on no grid
_LEAST_MEASURED_TAIL = 1e-16  # about the least that a draw reaches
_BATCH = 2**18  # values in a temporary array


class Summarised(HasQuantiles, Protocol):
    """What is read from a Distribution."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def _has_atoms(self) -> bool: ...
    @property
    def _is_integer(self) -> bool: ...
    def cdf(self, x: Values) -> Result: ...
    def sf(self, x: Values) -> Result: ...
    def mean(self) -> Result: ...
    def std(self) -> Result: ...
    def truncate(self, low: Any, high: Any) -> "Summarised": ...
    def _log_weight(self, x: Any) -> Result: ...
    def _skew_and_kurtosis(self) -> tuple[Any, Any] | None: ...
    def _entropy(self) -> Any: ...
    def _element(self, index: tuple[int, ...]) -> "Summarised": ...
    def _listed_atoms(self) -> Atoms: ...
    def _integrator(self) -> Moments: ...


def stats(law: Summarised, letters: str) -> Result:
    if not isinstance(letters, str) or not letters or set(letters) - set("mvsk"):
        raise ValueError(f"moments must be letters of 'mvsk', but is {letters!r}")
    found = [law.mean()] if "m" in letters else []
    with np.errstate(all="ignore"):
        if "v" in letters:
            found.append(law.std() ** 2)
        found += [_standardised(law, order) for order in (3, 4) if "sk"[order - 3] in letters]
    return found[0] if len(found) == 1 else tuple(found)


def _standardised(law: Summarised, order: int) -> Result:
    """Return the skewness, or at order 4 the excess kurtosis."""

    def numerically(one: Summarised) -> float:
        mean, std = one.mean(), one.std()
        if not 0 < std < np.inf:
            return np.nan
        name = "skewness" if order == 3 else "kurtosis"
        return expectation(one, lambda x: ((x - mean) / std) ** order, name) - 3 * (order == 4)

    if (known := law._skew_and_kurtosis()) is None:
        return _for_each(law, numerically)
    return np.where(law.std() > 0, known[order - 3], np.nan)[()]


def moment(law: Summarised, order: Any) -> Result:
    if not isinstance(order, Real) or order < 0 or order % 1 != 0:
        raise ValueError(f"order must be a whole number >= 0, but is {order!r}")
    k = int(float(order))
    if k < 2:
        return law.mean() if k else np.ones(law.shape)[()]
    known: Any = np.nan
    with np.errstate(all="ignore"):
        if k == 2:
            mean, std = law.mean(), law.std()
            return np.where(np.isnan(mean), np.inf, mean * mean + std * std)[()]
        if k <= 4 and (shape := law._skew_and_kurtosis()) is not None:
            mean, std = law.mean(), law.std()
            third, fourth = shape[0] * std**3, (shape[1] + 3) * std**4
            known = third + mean * (3 * std**2 + mean**2)
            if k == 4:
                known = fourth + mean * (3 * third + 3 * mean * std**2 + known)
    return _for_each(law, lambda one: expectation(one, lambda x: x**k, "moment"), known)


def entropy(law: Summarised) -> Result:
    with np.errstate(all="ignore"):
        known = law._entropy()
    return _for_each(law, _entropy_by_integration, np.nan if known is None else known)


def _entropy_by_integration(law: Summarised) -> float:
    low, high = ends = np.array(law.support())
    if law._has_density:
        if low == high:
            return -np.inf
        if law._has_atoms:
            raise ValueError("a law with both atoms and a density has no entropy")
        # The density may be infinite, or zero, at an end that a quantile rounds to.
        low, high = np.where(np.isinf(ends), ends, np.nextafter(ends, ends[::-1]))
        if law.ppf(_MOST_MASS_AT_AN_END) <= low or law.isf(_MOST_MASS_AT_AN_END) >= high:
            raise ValueError("the entropy cannot be determined: too much mass rounds to an end")

    def surprise(x: Array) -> Array:
        y = -law._log_weight(np.clip(x, low, high))
        return np.where(np.isinf(y) & np.isfinite(x), 0, y)  # x was rounded to where no mass is

    return 0 + expectation(law, surprise, "entropy")


def expect(law: Summarised, func: Callable[..., Any] | None) -> Result:
    if func is None:
        return law.mean()

    def for_one(one: Summarised) -> float:
        function = UserFunction(func, "func")
        if one._is_integer:
            function.adapt_to_integers(one.ppf(np.linspace(0.01, 0.99, 9)))

        def values(x: Array) -> Array:
            y = np.full(x.shape, np.nan)
            y[np.isfinite(x)] = function(x[np.isfinite(x)])
            return y

        return expectation(one, values, "expectation", is_users=True)

    return _for_each(law, for_one)


def expect_between(
    law: Summarised, func: Callable[..., Any] | None, low: Any, high: Any, conditional: bool
) -> Result:
    for bound, name in ((low, "lb"), (high, "ub")):
        if bound is not None and (np.ndim(bound) or np.isnan(as_floats(bound, name))):
            raise ValueError(f"{name} must be one number, but is {bound!r}")
    if low is not None and high is not None and low > high:
        raise ValueError(f"lb must be at most ub = {high}, but is {low}")

    def for_one(one: Summarised) -> float:
        before = -np.inf if low is None else np.nextafter(low, -np.inf) if one._has_atoms else low
        last = np.inf if high is None else high
        is_upper = one.cdf(before) > 0.5
        mass = one.sf(before) - one.sf(last) if is_upper else one.cdf(last) - one.cdf(before)
        if mass == 0 and not conditional:
            return 0.0
        return float(expect(one.truncate(low, high), func) * (1 if conditional else mass))

    return _for_each(law, for_one)


def expectation(law: Summarised, g: Function, name: str, is_users: bool = False) -> float:
    """Return the mean of g(X), for scalar parameters. Atoms are summed, so that none is missed."""
    if law._has_density:
        if not is_users:
            return law._integrator().expectation(g, name)
        g, at_atoms = _without_spikes(law, g) if law._has_atoms else (g, 0.0)
        return at_atoms + expectation_with_poles(law, g, name)
    atoms = _run_of_integers(law) or law._listed_atoms()
    x, masses = atoms.values[atoms.masses > 0], atoms.masses[atoms.masses > 0]
    with np.errstate(all="ignore"):
        values = g(x)
        terms = masses * values
        kept = _settled(terms, masses)
        total, size = float(terms[kept].sum()), abs(terms[kept]).sum()
        beyond = abs(values[kept][[0, -1]]) @ [atoms.below, atoms.above]  # if g stays as it is
    is_all = atoms.complete or (size > 0 and atoms.below + atoms.above <= _MOST_UNSUMMED)
    if not np.isfinite(total) or (is_all and beyond <= _NEGLIGIBLE * size):
        return total
    first, last = x[0], x[-1]
    if is_users and law._is_integer and atoms.below + atoms.above > _MOST_UNSUMMED:
        low, high = _quantile_range(law, _MOST_UNSUMMED / 2)
        if high - low < _MOST_BATCHED and max(-low, high) < 2**53:
            total += _sum_between(law, g, low, first - 1) + _sum_between(law, g, last + 1, high)
            first, last = min(first, low), max(last, high)
        else:
            _require_smooth(law, g, atoms, size, name)

    def unlisted(y: Array) -> Array:
        return np.where((y < first) | (y > last), g(y), 0)

    return total + law._integrator().expectation(unlisted, name, is_users)


def _without_spikes(law: Summarised, g: Function) -> tuple[Function, float]:
    """Give g its neighbouring value at each atom, and return what that takes from its mean.

    An integral could step over an atom at which g stands out, as `x == 0` does.
    """
    x = law.ppf((np.arange(_ATOM_PROBES) + 0.5) / _ATOM_PROBES)
    atoms = np.unique(x[1:][x[1:] == x[:-1]])
    beside = np.nextafter(atoms, np.where(atoms < law.support()[1], np.inf, -np.inf))
    with np.errstate(all="ignore"):
        spikes = g(atoms) - g(beside)
        size = np.maximum(abs(g(atoms)), np.median(abs(g(x[:: _ATOM_PROBES // 64]))))
        kept = np.isfinite(spikes) & (abs(spikes) <= _LARGEST_SPIKE * size) & (spikes != 0)
    atoms, beside, spikes = atoms[kept], beside[kept], spikes[kept]
    if not atoms.size:
        return g, 0.0

    def levelled(y: Array) -> Array:
        nearest = np.minimum(np.searchsorted(atoms, y), atoms.size - 1)
        return g(np.where(y == atoms[nearest], beside[nearest], y))

    return levelled, float(spikes @ (law.cdf(atoms) - law.cdf(np.nextafter(atoms, -np.inf))))


def _run_of_integers(law: Summarised) -> Atoms | None:
    """Return all the integers that matter or, if those are too many, the central ones."""
    if not law._is_integer:
        return None
    for tail in (LEAST_TAIL, _EPSILON**2, _MOST_UNSUMMED / 2):
        first, last = _quantile_range(law, tail)
        if last - first < _MOST_INTEGERS:
            break
    else:
        centre = law.median()
        first, last = max(first, centre - _CENTRAL_INTEGERS), min(last, centre + _CENTRAL_INTEGERS)
    if max(-first, last) >= 2**53:
        return None
    k = np.arange(first, last + 1)
    masses = np.exp(law._log_weight(k))
    if np.count_nonzero(masses) < k.size / 2 and last - first == 2 * _CENTRAL_INTEGERS:
        return None  # the atoms lie far apart, so listing them reaches further
    return Atoms(k, masses, law.cdf(first - 1), law.sf(last))


def _quantile_range(law: Summarised, tail: float) -> tuple[float, float]:
    try:
        return law.ppf(tail), law.isf(tail)
    except OverflowError:  # of int64
        return -np.inf, np.inf


def _sum_between(law: Summarised, g: Function, first: float, last: float) -> float:
    """Return the sum of g times the mass, over these integers."""
    total = 0.0
    for start in np.arange(first, last + 1, _BATCH):
        k = np.arange(start, min(start + _BATCH, last + 1))
        with np.errstate(all="ignore"):
            masses = np.exp(law._log_weight(k))
            total += float(np.sum(masses[masses > 0] * g(k[masses > 0])))
    return total


def _require_smooth(law: Summarised, g: Function, atoms: Atoms, size: float, name: str) -> None:
    """Refuse a g, such as k % 2, that an integral over the unlisted integers would get wrong.

    `size` is the sum of the listed terms' absolute values.
    """
    shares = np.arange(1, _ROUGHNESS_PROBES + 1) * _GOLDEN_RATIO % 1
    roughness = 0.0
    for quantile, mass in ((law.ppf, atoms.below), (law.isf, atoms.above)):
        if mass == 0:
            continue
        k = quantile(shares * mass)
        k, weight = k[np.isfinite(k)], mass / shares.size
        with np.errstate(all="ignore"):
            values = g(k)
            bends = abs(g(k + 1) - 2 * values + g(k - 1))
            roughness += weight * np.sort(bends[np.isfinite(bends)])[:-_FEW_STEPS].sum()
            size += weight * abs(values[np.isfinite(values)]).sum()
    if roughness > _MOST_BEND * size:
        raise ValueError(
            f"the {name} cannot be determined: its terms jump from one integer to the next, and "
            f"more than {_MOST_BATCHED} of them have mass"
        )


def _settled(terms: Array, masses: Array) -> slice:
    """Return the terms that count: all, but for an end that overflows after they have died away."""
    peak = int(masses.argmax())
    lost = np.flatnonzero(~np.isfinite(terms))
    start = lost[lost < peak].max(initial=-1) + 1
    stop = lost[lost >= peak].min(initial=len(terms))
    kept = abs(terms[start:stop])
    edges = [edge for edge, is_cut in [(0, start > 0), (-1, stop < len(terms))] if is_cut]
    has_died = kept.size and np.all(kept[edges] < _EPSILON * kept.sum())
    return slice(start, stop) if has_died else slice(None)


def _for_each(law: Summarised, find: Callable[[Summarised], float], known: Any = np.nan) -> Result:
    """Fill in, one set of parameters at a time, whatever of `known` is NaN."""
    result = np.full(law.shape, known, np.float64)
    for index in map(tuple, np.argwhere(np.isnan(result))):
        result[index] = find(law._element(index) if index else law)
    return result[()]


def interval(law: Summarised, confidence: Any) -> tuple[Result, Result]:
    share = as_floats(confidence, "confidence")
    require(~((share < 0) | (share > 1)), share, "confidence", "in [0, 1]")
    return law.ppf((1 - share) / 2), law.isf((1 - share) / 2)


def measured_u_error(law: Summarised, count: int = 8192) -> float:
    """Return the least e with F(x-) - e <= u <= F(x+) + e, at 2.5 times `count` values of u.

    x- and x+ lie two doubles either side of ppf(u).
    """
    worst = 0.0
    for tails in _trial_tails(law.shape, count):
        below, above = _two_doubles_around(law.ppf(tails))
        lower = np.maximum(law.cdf(below) - tails, tails - law.cdf(above))
        below, above = _two_doubles_around(law.isf(tails))
        upper = np.maximum(tails - law.sf(below), law.sf(above) - tails)
        worst = max(worst, float(np.maximum(lower, upper).max(initial=0)))
    return worst


def _trial_tails(shape: tuple[int, ...], count: int) -> Iterator[Array]:
    body = (np.arange(count) + np.arange(count) * _GOLDEN_RATIO % 1)[1:] / (2 * count)
    tails = np.concatenate([body, np.geomspace(_LEAST_MEASURED_TAIL, 0.5, count // 4)])
    laws = max(1, int(np.prod(shape)))
    tails = tails[
        :: min(laws, tails.size // 16)
    ]  # many laws share the work, with 16 tails at least
    for part in np.array_split(tails, 1 + min(tails.size - 1, tails.size * laws // _BATCH)):
        yield part.reshape(-1, *[1] * len(shape))


def _two_doubles_around(x: Array) -> tuple[Array, Array]:
    with np.errstate(all="ignore"):
        below, above = (np.nextafter(np.nextafter(x, end), end) for end in (-np.inf, np.inf))
    return below, above
