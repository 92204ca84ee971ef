"""State that is built on first use, privately, and published once with no lock.

`functools.cached_property` has one lock for all instances on Python 3.11, which deadlocks and
survives `fork`. Later it has none, and two threads may each keep a result of their own.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from .._kernels.float_mode import in_default_mode

T = TypeVar("T")


class lazy(Generic[T]):
    """A property whose first finished result is the one that every thread gets."""

    def __init__(self, build: Callable[[Any], T]) -> None:
        self._build, self.__doc__ = in_default_mode(build), build.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value: T = vars(instance).setdefault(self._name, self._build(instance))
        return value
