from typing import Any

from numpy.random import BitGenerator

from .._kernels.vector.kernel import Kernel
from .._types import DType, Out, Result, Size, Values

class Source:
    bit_generator: BitGenerator
    threads: int
    is_own: bool
    def __init__(self, bit_generator: BitGenerator, threads: int | None = None) -> None: ...
    def uniform(self) -> float: ...
    def draw(
        self, kernel: Kernel, size: Size, dtype: DType, out: Out, /, *values: Values
    ) -> Result: ...
    def sample(
        self,
        kernel: Kernel,
        values: tuple[Any, ...],
        size: Size = None,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
