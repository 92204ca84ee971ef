from typing import Any

from numpy.typing import NDArray

def holds_reals(array: NDArray[Any]) -> bool: ...
