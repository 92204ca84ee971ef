from collections.abc import Callable
from typing import Any

from ..._types import Array
from ..vector.kernel import Kernel

class Table(Kernel):
    def __init__(
        self,
        function: Callable[[Array], Array],
        solver: Kernel | None = None,
        *,
        rtol: float = ...,
        atol: float = ...,
        tail_rtol: float = ...,
        tail_atol: tuple[float, float] = ...,
        least_split_mass: float = ...,
        least_tail: float = ...,
        max_cells: int = ...,
    ) -> None: ...
    def cubic_bits(self) -> int: ...
    def unfit_mass(self) -> float: ...

class BoundedTable(Table):
    def __init__(
        self,
        rough: Callable[[Array], Array],
        exact: Kernel,
        low: float,
        high: float,
        **options: Any,
    ) -> None: ...
