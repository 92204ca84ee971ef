from typing import Any

from .._kernels.vector.kernel import Kernel

def checked(kernel: Kernel, given: tuple[Any, ...]) -> tuple[Any, ...]: ...
