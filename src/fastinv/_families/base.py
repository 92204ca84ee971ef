"""A named family: a kernel's parameters, checked and kept."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from .._distribution import Distribution
from .._driver.arguments import check
from .._driver.operands import as_array
from .._kernels.vector.kernel import Parameter
from .._types import Values


class Family(Distribution):
    """Subclasses name their `_kernel` and pass its parameters on from a typed `__init__`."""

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("fastinv._") and not cls.__name__.startswith("_"):
            cls.__module__ = "fastinv"  # the name in pickles

    def __init__(self, *values: Values) -> None:
        values = tuple(map(_frozen, self._kernel.parameters, values))
        check(self._kernel, values)
        self._values = values

    @property
    def params(self) -> Mapping[str, Any]:
        """The parameters by name, as numpy scalars or read-only arrays."""
        names = (parameter.name for parameter in self._kernel.parameters)
        return MappingProxyType(dict(zip(names, self._values, strict=True)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._values

    def __repr__(self) -> str:
        shown = (f"{k}={v if np.ndim(v) == 0 else repr(v)}" for k, v in self.params.items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Family) or type(other) is not type(self):
            return NotImplemented
        return all(map(np.array_equal, self._values, other._values))

    def __hash__(self) -> int:
        return hash((type(self), *(tuple(np.ravel(value).tolist()) for value in self._values)))


def _frozen(parameter: Parameter, value: Values) -> Any:
    """Return a private copy, as float64, or as int64 for a count."""
    if isinstance(value, float) and not parameter.integer:
        return np.float64(value)
    array = np.asarray(as_array(value))
    if array.dtype == object and not any(x is None or isinstance(x, str) for x in array.flat):
        array = array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{parameter.name} must be real, but is {value!r}")
    with np.errstate(invalid="ignore"):
        copy = array.astype(np.int64 if parameter.integer else np.float64, order="C")
    if parameter.integer and (wrong := (copy != array) | (array >= 2**63)).any():
        index = [int(i) for i in np.argwhere(wrong)[0]]
        raise ValueError(
            f"{parameter.name} must be a whole number that fits int64, "
            f"but {parameter.name}{index or ''} is {array[tuple(index)]}"
        )
    copy.flags.writeable = False
    return copy[()] if copy.ndim == 0 else copy
