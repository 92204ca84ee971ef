"""Recognise the laws of scipy.stats that are named families here."""

from inspect import signature
from typing import Any

import numpy as np

from .._distribution import Distribution
from .._driver.conversion import as_reals
from .base import FAMILIES, Family, Twin

# SciPy's newer objects: the attributes that are the arguments of our class of the same name.
_OBJECTS = {
    "Normal": ("mu", "sigma"),
    "Uniform": ("a", "b"),
    "Logistic": (),
    "Binomial": ("n", "p"),
}


def family_of(frozen: Any) -> Distribution | None:
    """Return our own law for one of SciPy's, or None if its type or its parameters have no twin.

    Only SciPy's exact types count, since a subclass may mean anything. A `loc` or a `scale` that
    the family lacks is applied to it.
    """
    from scipy import stats

    try:
        if hasattr(frozen, "dist"):
            return _from_frozen(frozen, stats)
        for name, attributes in _OBJECTS.items():
            kind = getattr(stats, name, None)  # older releases have none
            if kind and type(frozen) in (kind, type(kind()) if name == "Normal" else kind):
                return FAMILIES[name](*(getattr(frozen, each) for each in attributes))
    except ValueError:  # beyond the limits of our family
        pass
    return None


def _from_frozen(frozen: Any, stats: Any) -> Distribution | None:
    dist = frozen.dist
    if type(frozen) not in (type(stats.norm()), type(stats.poisson(1))):
        return None
    for family in FAMILIES.values():
        if family._twin is None:
            continue
        original = getattr(stats, family._twin.name)
        # An instance of the same type can have been made with another support.
        if type(dist) is type(original) and _limits(dist) == _limits(original):
            return _converted(family, family._twin, frozen)
    return None


def _limits(dist: Any) -> tuple[Any, Any]:
    return dist.a, dist.b


def _widened(value: Any, name: str) -> Any:
    """Return int64 or float64, since numpy negates a uint8 to 255 and takes its log in float16."""
    array = as_reals(value, name)
    is_whole = array.dtype.kind != "f" and np.all(array < 2**63)
    return array.astype(np.int64 if is_whole else np.float64)[()]


def _converted(family: type[Family], twin: Twin, frozen: Any) -> Distribution | None:
    if np.isnan(frozen.support()).any():  # SciPy's mark of invalid parameters
        return None
    shapes = (frozen.dist.shapes or "").replace(",", " ").split()
    given = {"loc": 0, "scale": 1} | dict(zip([*shapes, "loc", "scale"], frozen.args, strict=False))
    given = {name: _widened(value, name) for name, value in (given | frozen.kwds).items()}
    taken = signature(twin.convert or family).parameters
    arguments = [given.pop(name) for name in shapes]
    arguments += [given.pop(name) for name in ("loc", "scale") if name in taken]
    law: Distribution = family(*(twin.convert(*arguments) if twin.convert else arguments))
    if np.ndim(scale := given.get("scale", 1)) or scale != 1:
        law = law * scale
    if np.ndim(loc := given.get("loc", 0)) or loc != 0:
        law = law + loc
    return law
