from collections.abc import Callable

from .._types import Array

class NotMonotone(ValueError):
    x: float
    value: float

def solve(
    function: Callable[[Array], Array],
    targets: Array,
    grid: Array,
    levels: Array,
    slack: Array,
    noise: float,
) -> Array: ...
