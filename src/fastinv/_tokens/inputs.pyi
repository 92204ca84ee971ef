from typing import Any

from numpy.typing import NDArray

def as_ids(value: Any, name: str, tokens: int = ...) -> NDArray[Any]: ...
