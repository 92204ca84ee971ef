from .._driver.source import Source
from .._types import Out, Result, Size, Values

def draw_categorical(
    source: Source, weights: Values | None, logits: Values | None, size: Size, out: Out, /
) -> Result: ...
