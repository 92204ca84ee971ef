from typing import Any

from .._types import Out, Result, Size, Values

def choose(
    rng: Any,
    a: Any,
    size: Size,
    replace: bool,
    p: Values | None,
    axis: int,
    shuffle: bool,
    out: Out,
    /,
) -> Result: ...
