from collections.abc import Callable, Sequence
from typing import Any

from ..._types import Array

class Function:
    has_slope: bool

class Formula(Function):
    def __init__(
        self,
        name: str,
        pieces: Sequence[tuple[float, float]] = ...,
        *,
        in_numpy: Callable[[Array, Any], Any] | None = None,
        has_slope: bool = True,
        has_flats: bool = False,
        has_jumps: bool = False,
    ) -> None: ...

class UsersFunction(Function):
    def __init__(
        self,
        function: Callable[[Array], Array],
        pieces: Sequence[tuple[float, float, bool, Callable[[Array], Array]]],
        log_slope: Callable[[Array], Array] | None,
        is_flat: Callable[[Array, Array], Any] | None,
        *,
        noise: float,
        is_stepped: bool,
    ) -> None: ...
