"""Laws from SciPy's frozen distributions and from its newer distribution objects."""

import warnings
from functools import partial
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction
from .._analysis.density import Density
from .._analysis.quadrature import Effort
from .._families.discrete import Poisson
from .atoms import Atoms
from .cdf import FromCdf
from .pdf import FromPdf
from .pmf import ListedPmf, WidePmf, lattice_law
from .rebuilt import public

# SciPy's densities add up to one, which shows whether a glance has found all the mass.
_GLANCE = Effort(dense=False, budget=2**19)
# These take about a millisecond for each value, and are good to some ten digits.
_SLOW = ("levy_stable", "studentized_range")
_FRUGAL = Effort(dense=False, least_tail=1e-14, budget=2**13, tolerance=1e-11)


@public
def from_scipy(dist: Any) -> FromPdf | FromCdf | Atoms | WidePmf:
    """Return the law of a `scipy.stats` distribution with scalar parameters.

    It may be frozen, as `gamma(2.5)` is, or a newer object such as `Normal()` or `Mixture(...)`.
    """
    frozen = _frozen(dist)
    low, high = frozen.support()
    if np.ndim(low):
        raise ValueError(f"dist must have scalar parameters, but they have shape {np.shape(low)}")
    if not low <= high:
        raise ValueError(f"dist has invalid parameters: its support is ({low}, {high})")
    build = _discrete if _is_discrete(frozen) else _continuous
    with warnings.catch_warnings(action="ignore"):  # about the extreme arguments of the search
        law = build(frozen, (float(low), float(high)))
    law._call = partial(from_scipy, dist)
    return law


def _frozen(dist: Any) -> Any:
    from scipy import stats

    if isinstance(dist, stats.rv_continuous | stats.rv_discrete):
        if dist.shapes:
            raise TypeError(f"dist must be frozen: call {dist.name}({dist.shapes}) with values")
        dist = dist()
    if isinstance(getattr(dist, "dist", None), type(stats.vonmises)):
        return stats.vonmises_line(*dist.args, **dist.kwds)  # one turn of an endless density
    if isinstance(dist, type) or not (hasattr(dist, "support") and hasattr(dist, "cdf")):
        raise TypeError(f"dist must be a univariate scipy.stats distribution, but is {dist!r}")
    return dist


def _is_discrete(dist: Any) -> bool:
    # The newer objects all have both methods, and the base of the discrete ones is not public.
    bases = {base.__name__ for base in type(dist).__mro__}
    return not hasattr(dist, "pdf") or "DiscreteDistribution" in bases


def _continuous(dist: Any, support: tuple[float, float]) -> FromPdf | FromCdf:
    """Prefer the density, whose tails SciPy gets right more often. Failing that, use the CDF."""
    from scipy import stats

    def by_density(effort: Effort, allowed: float) -> FromPdf:
        density = Density(UserFunction(dist.pdf, "pdf"), support)
        law = FromPdf(density, np.empty(0), effort)
        if not abs(law._total - 1) <= allowed:
            raise ValueError(f"pdf integrates to {law._total}, not 1")
        return law

    def by_cdf() -> FromCdf:
        sf = getattr(dist, "sf", None) or dist.ccdf
        return FromCdf(dist.cdf, support, sf, dist.pdf)

    def inherits(method: str) -> bool:
        """Whether SciPy gets this one from the other, by quadrature or by differences."""
        return getattr(type(family), method, None) is getattr(stats.rv_continuous, method)

    family = getattr(dist, "dist", None)
    name = getattr(family, "name", None)
    if name in _SLOW:
        return by_density(_FRUGAL, 1e-9)
    if name == "kstwo":  # its density comes from differences, and its survival function is slow
        return FromCdf(dist.cdf, support, None, dist.pdf)
    if inherits("_pdf"):
        return by_cdf()
    try:
        return by_density(_GLANCE, 1e-11)
    except ValueError:
        pass  # the next way reports what is still wrong
    return by_density(Effort(), 1e-9) if inherits("_cdf") else by_cdf()


def _discrete(dist: Any, support: tuple[float, float]) -> Atoms | WidePmf:
    from scipy import stats

    shift = 0.0
    if family := getattr(dist, "dist", None):
        shapes = {name: value for name, value in dist.kwds.items() if name != "loc"}
        shift = dist.kwds.get("loc", (*dist.args[family.numargs :], 0)[0])
        if hasattr(family, "xk"):  # rv_discrete(values=...)
            return Atoms(family.pk, values=family.xk + shift)
        if shift := shift * (shift % 1 != 0):
            dist = family(*dist.args[: family.numargs], **shapes)
            support = float(dist.support()[0]), float(dist.support()[1])
    # Where a pmf loses digits, as `geom`'s does for a small p, its logarithm may not.
    pmfs, points = [dist.pmf, lambda k: np.exp(dist.logpmf(k))], []
    if isinstance(family, type(stats.poisson)):  # both lose a digit for each digit of the mean
        poisson = Poisson(dist.var())
        pmfs, points = [lambda k: poisson.pmf(k - support[0])], [dist.mean()]
    for pmf in pmfs:
        source = UserFunction(pmf, "pmf", "k")
        law = lattice_law(Density(source, support, lattice=True), np.array(points))
        if abs(law._total - 1) <= 1e-12:
            break
    if abs(law._total - 1) > 1e-9:
        raise ValueError(f"dist is inconsistent: its pmf adds up to {law._total}")
    if not shift:
        return law
    if not isinstance(law, ListedPmf):
        raise ValueError(f"loc must be whole for a law on so many integers, but is {shift}")
    return Atoms(law.params["weights"], values=law.params["values"] + shift)
