from .._driver.source import Source
from .._types import Out, Result, Size, Values

def draw_multinomial(
    source: Source, n: Values, pvals: Values, size: Size, out: Out, /
) -> Result: ...
def draw_from_urn(
    source: Source, colors: Values, nsample: int, size: Size, method: str, out: Out, /
) -> Result: ...
