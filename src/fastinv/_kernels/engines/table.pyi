from collections.abc import Callable

from ..._types import Array
from ..vector.kernel import Kernel

class Callback(Kernel):
    def __init__(self, function: Callable[[Array], Array], *, cost: float = ...) -> None: ...

class Table(Kernel):
    def __init__(
        self,
        function: Callable[[Array], Array],
        *,
        rtol: float = ...,
        atol: float = ...,
        tail_rtol: float = ...,
        tail_atol: tuple[float, float] = ...,
        least_split_mass: float = ...,
        least_tail: float = ...,
        max_cells: int = ...,
    ) -> None: ...
    def unfit_mass(self) -> float: ...
