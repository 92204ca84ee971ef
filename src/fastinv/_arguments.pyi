from typing import Any

from ._kernels.kernel import Kernel

def check(kernel: Kernel, values: tuple[Any, ...]) -> None: ...
