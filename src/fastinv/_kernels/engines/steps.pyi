from enum import IntEnum
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ..._types import Array
from ..vector.kernel import Kernel

class Rule(IntEnum):
    ATOMS = 0
    BINS = 1
    CHOICE = 2

class Steps(Kernel):
    count: int
    total: float
    def __init__(
        self,
        masses: ArrayLike,
        *,
        below: float = 0.0,
        above: float = 0.0,
        offset: int = 0,
        values: NDArray[Any] | None = None,
        beyond: Kernel | None = None,
        draws: int = -1,
        rule: Rule = ...,
        name: str = "weights",
    ) -> None: ...
    def mass_before(self, items: ArrayLike) -> Array: ...
    def mass_from(self, items: ArrayLike) -> Array: ...
