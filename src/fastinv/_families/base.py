"""A named family: a kernel's parameters, checked and kept."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from .._distribution import Distribution
from .._driver.arguments import checked
from .._types import Values


class Family(Distribution):
    """Subclasses name their `_law` and pass its parameters on from a typed `__init__`."""

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("fastinv._") and not cls.__name__.startswith("_"):
            cls.__module__ = "fastinv"  # the name in pickles
        if "_law" in vars(cls):
            cls._kernel = cls._law

    def __init__(self, *values: Values) -> None:
        self.__dict__["_values"] = checked(self._law, values)  # __setattr__ would take as long

    @property
    def params(self) -> Mapping[str, Any]:
        """The parameters by name, as numpy scalars or read-only arrays."""
        names = (parameter.name for parameter in self._law.parameters)
        return MappingProxyType(dict(zip(names, self._values, strict=True)))

    @property
    def _has_atoms(self) -> bool:
        return self._law.has_atoms or bool(np.any(np.equal(*self.support())))  # a scale of 0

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
