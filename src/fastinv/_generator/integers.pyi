from typing import Any

from .._driver.source import Source
from .._types import Out, Result, Size

def draw_integers(
    source: Source, low: Any, high: Any, size: Size, dtype: Any, endpoint: bool, out: Out, /
) -> Result: ...
