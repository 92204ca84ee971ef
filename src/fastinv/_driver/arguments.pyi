from typing import Any

from .._kernels.vector.kernel import Kernel

def check(kernel: Kernel, values: tuple[Any, ...]) -> None: ...
