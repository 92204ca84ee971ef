from typing import Any

from numpy.typing import NDArray

from .._driver.source import Source
from .._types import Array, Out, Size

def draw_distinct(
    source: Source, law: Array, logits: bool, name: str, size: Size, out: Out, /
) -> NDArray[Any]: ...
