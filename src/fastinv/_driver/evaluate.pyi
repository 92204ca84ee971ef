from typing import Any

from .._kernels.engines.blocks import Side
from .._kernels.engines.law import Law, Quantity
from .._kernels.vector.kernel import Kernel
from .._types import Result, Values

def evaluate(kernel: Kernel, x: Values, values: tuple[Any, ...] = ()) -> Result: ...
def find(law: Law, values: tuple[Any, ...], quantity: Quantity, x: Values) -> Result: ...
def quantiles(
    kernel: Kernel, p: Values, side: Side, values: tuple[Any, ...] = (), as_drawn: bool = False
) -> Result: ...
