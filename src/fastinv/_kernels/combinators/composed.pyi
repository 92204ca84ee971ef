from collections.abc import Iterable
from typing import Self

from ..._types import Array
from ..engines.law import Law

class Composed(Law):
    parts: tuple[Composed, ...]
    shape: tuple[int, ...]
    is_direct: bool
    calls_python: bool
    leaves: float
    hull: tuple[float, float]
    tail_noise: tuple[float, float]
    unfit_mass: float
    def widen(self, shapes: Iterable[tuple[int, ...]]) -> None: ...
    def finish(self) -> Self: ...
    def quantiles(self, tails: Array) -> Array: ...
    def tails(self, x: Array) -> Array: ...
    def log_masses(self, x: Array) -> Array: ...
