from typing import Any

import numpy as np

from .._types import DType, Out, Size

def check_output(out: Out, size: Size, dtype: np.dtype[Any]) -> None: ...
def output_dtype(integer: bool, dtype: DType, out: Out) -> np.dtype[Any]: ...
