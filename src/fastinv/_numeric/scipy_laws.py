"""Laws from SciPy's frozen distributions and from its newer distribution objects."""

import warnings
from functools import partial
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction
from .._analysis.density import Density
from .._analysis.progress import Progress
from .._analysis.quadrature import Effort
from .._distribution import Distribution
from .._families.scipy_twins import family_of
from .atoms import Atoms
from .cdf import FromCdf
from .pdf import FromPdf
from .pmf import ListedPmf, WidePmf, lattice_law
from .rebuilt import public

# SciPy's densities add up to one, which shows whether a glance has found all the mass.
_GLANCE = Effort(search=False, budget=2**19)
# These take about a millisecond for each value, and are good to some ten digits.
_SLOW = ("levy_stable", "studentized_range")
_FRUGAL = Effort(search=False, least_tail=1e-14, budget=2**13, tolerance=1e-11)
_SURE_TOTAL = 1e-11  # a total this near to 1 needs no second try
_SURE_SUM = 1e-12
_WRONG_TOTAL = 1e-9
_FURTHEST = 1e300  # beyond, SciPy's masses may be anything: those of `skellam` are 1


@public
def from_scipy(dist: Any) -> Distribution:
    """Return the law of a `scipy.stats` distribution.

    One that is a named family here becomes that family, and may have arrays for parameters. Any
    other is built from its density or its CDF.

    Parameters
    ----------
    dist : a distribution of `scipy.stats`
        It may be frozen, as `gamma(2.5)` is, or a newer object such as `Normal()`.

    Examples
    --------
    >>> import scipy.stats
    >>> round(float(fi.from_scipy(scipy.stats.semicircular()).std()), 9)
    0.5
    """
    frozen = _frozen(dist)
    if (family := family_of(frozen)) is not None:
        return family
    low, high = frozen.support()
    if np.ndim(low):
        raise ValueError(
            "dist must have scalar parameters, or valid ones of a named family, "
            f"but they have shape {np.shape(low)}"
        )
    if not low <= high:
        raise ValueError(f"dist has invalid parameters: its support is ({low}, {high})")
    build = _discrete if _is_discrete(frozen) else _continuous
    # The warnings are about the extreme arguments of the search.
    with Progress("from_scipy"), warnings.catch_warnings(action="ignore"):
        law = build(frozen, (float(low), float(high)))
    law._call = partial(from_scipy, dist)
    return law


def _frozen(dist: Any) -> Any:
    from scipy import stats

    if isinstance(dist, stats.rv_continuous | stats.rv_discrete):
        if dist.shapes:
            raise TypeError(f"dist must be frozen: call {dist.name}({dist.shapes}) with values")
        dist = dist()
    if _is_exactly(dist, "vonmises"):
        return stats.vonmises_line(*dist.args, **dist.kwds)  # one turn of an endless density
    if isinstance(dist, type) or not (hasattr(dist, "support") and hasattr(dist, "cdf")):
        raise TypeError(f"dist must be a univariate scipy.stats distribution, but is {dist!r}")
    return dist


def _is_exactly(dist: Any, name: str) -> bool:
    """Return whether this is a frozen `scipy.stats.<name>`. A subclass may mean anything."""
    from scipy import stats

    family, original = getattr(dist, "dist", dist), getattr(stats, name)
    return type(family) is type(original) and (family.a, family.b) == (original.a, original.b)


def _newest(dist: Any, *methods: str) -> list[str]:
    """Return those of the methods that the last class to define any of them defines.

    What a subclass inherits besides may describe its parent's law.
    """
    for kind in type(getattr(dist, "dist", None)).__mro__:
        if defined := [method for method in methods if method in vars(kind)]:
            return defined
    return list(methods)


def _is_scipys_own(dist: Any) -> bool:
    return type(getattr(dist, "dist", dist)).__module__.startswith("scipy.")


def _is_discrete(dist: Any) -> bool:
    # The newer objects all have both methods, and the base of the discrete ones is not public.
    bases = {base.__name__ for base in type(dist).__mro__}
    return not hasattr(dist, "pdf") or "DiscreteDistribution" in bases


def _continuous(dist: Any, support: tuple[float, float]) -> FromPdf | FromCdf:
    """Prefer the density, whose tails SciPy gets right more often. Failing that, use the CDF."""
    from scipy import stats

    defined = ["_pdf", "_cdf", "_sf"]
    if not _is_scipys_own(dist):
        defined = _newest(dist, "_pdf", "_logpdf", "_cdf", "_sf")

    def by_density(effort: Effort, allowed: float) -> FromPdf:
        log = "_pdf" not in defined
        density = Density(UserFunction(dist.logpdf if log else dist.pdf, "pdf"), support, log=log)
        law = FromPdf.searched(density, np.empty(0), effort)
        if not abs(law._total - 1) <= allowed:
            raise ValueError(f"pdf integrates to {law._total}, not 1")
        return law

    def by_cdf() -> FromCdf:
        sf = (getattr(dist, "sf", None) or dist.ccdf) if "_sf" in defined else None
        return FromCdf(dist.cdf, support, sf, dist.pdf if "_pdf" in defined else None)

    def inherits(method: str) -> bool:
        """Whether SciPy gets this one from the other, by quadrature or by differences."""
        return getattr(type(family), method, None) is getattr(stats.rv_continuous, method)

    family = getattr(dist, "dist", None)
    if any(_is_exactly(dist, name) for name in _SLOW):
        return by_density(_FRUGAL, _WRONG_TOTAL)
    if _is_exactly(dist, "kstwo"):  # its density comes from differences, and its sf is slow
        return FromCdf(dist.cdf, support, None, dist.pdf)
    if not {"_pdf", "_logpdf"} & set(defined) or (inherits("_pdf") and "_pdf" in defined):
        return by_cdf()
    try:
        return by_density(_GLANCE, _SURE_TOTAL)
    except ValueError:
        pass  # the next way reports what is still wrong
    has_cdf = "_cdf" in defined and not inherits("_cdf")
    return by_cdf() if has_cdf else by_density(Effort(), _WRONG_TOTAL)


def _discrete(dist: Any, support: tuple[float, float]) -> Atoms | WidePmf:
    shift = 0.0
    if family := getattr(dist, "dist", None):
        shapes = {name: value for name, value in dist.kwds.items() if name != "loc"}
        shift = dist.kwds.get("loc", (*dist.args[family.numargs :], 0)[0])
        if hasattr(family, "xk") and _is_scipys_own(dist):  # rv_discrete(values=...)
            return Atoms(family.pk, values=_widened(family.xk) + shift)
        if shift := shift * (shift % 1 != 0):
            dist = family(*dist.args[: family.numargs], **shapes)
            support = float(dist.support()[0]), float(dist.support()[1])
    # Where a pmf loses digits, as `geom`'s does for a small p, its logarithm may not.
    pmfs = [dist.pmf, lambda k: np.exp(dist.logpmf(k))]
    if not _is_scipys_own(dist):
        defined = _newest(dist, "_pmf", "_logpmf", "_cdf")
        pmfs = [pmf for pmf, name in zip(pmfs, ("_pmf", "_logpmf"), strict=True) if name in defined]
        pmfs = pmfs or [lambda k: dist.cdf(k) - dist.cdf(k - 1)]
    for pmf in pmfs:
        density = Density(UserFunction(pmf, "pmf", "k"), support, lattice=True)
        density.low, density.high = max(density.low, -_FURTHEST), min(density.high, _FURTHEST)
        law = lattice_law(density, np.empty(0))
        if abs(law._total - 1) <= _SURE_SUM:
            break
    if abs(law._total - 1) > _WRONG_TOTAL:
        raise ValueError(f"dist is inconsistent: its pmf adds up to {law._total}")
    if not shift:
        return law
    if not isinstance(law, ListedPmf):
        raise ValueError(f"loc must be whole for a law on so many integers, but is {shift}")
    return Atoms(law.params["weights"], values=law.params["values"] + shift)


def _widened(values: Any) -> Any:
    """Return integers as int64 and floats as float64, so that adding `loc` cannot wrap around."""
    return values.astype(np.int64 if np.can_cast(values.dtype, np.int64) else np.float64)
