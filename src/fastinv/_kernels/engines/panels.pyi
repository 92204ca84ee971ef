from typing import Any

from numpy.typing import NDArray

from ..._types import Array

def fit(
    x: Array, y: Array, scan_x: Array, scan_y: Array, least_value: float, lattice: bool
) -> NDArray[Any]: ...
def tail_cuts(x: Array, y: Array, least_tail: float) -> list[int]: ...
