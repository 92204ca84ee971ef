from typing import Any

from .._kernels.engines.blocks import Side
from .._kernels.vector.kernel import Kernel
from .._types import Array, Values

def evaluate(kernel: Kernel, x: Values, values: tuple[Any, ...] = ()) -> Array: ...
def quantiles(
    kernel: Kernel, p: Values, side: Side, values: tuple[Any, ...] = (), *, as_drawn: bool = False
) -> tuple[Array, bool]: ...
