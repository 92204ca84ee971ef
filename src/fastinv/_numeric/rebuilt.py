"""Pickles and reprs for laws that a public function builds."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from .._distribution import Distribution
from .._kernels.float_mode import in_default_mode

Builder = TypeVar("Builder", bound=Callable[..., Any])


def public(builder: Builder) -> Builder:
    builder.__module__ = "fastinv"  # the name in pickles
    return in_default_mode(builder)


class Rebuilt(Distribution):
    """Pickles as the call that made it, which gives the same bits again."""

    _call: partial[Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call, ()

    def __repr__(self) -> str:
        low, high = self.support()
        return f"<fastinv.{self._call.func.__name__} distribution on [{low}, {high}]>"
