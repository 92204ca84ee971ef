from .._driver.source import Source
from .._types import Array, DType, Out, Result, Size

def draw_dirichlet(source: Source, alpha: Array, size: Size, dtype: DType, out: Out) -> Result: ...
