"""Type aliases of the public signatures."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Values: TypeAlias = ArrayLike
Number: TypeAlias = float | np.floating[Any] | np.integer[Any]
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Size: TypeAlias = Shape | None
DType: TypeAlias = DTypeLike | None
Out: TypeAlias = NDArray[Any] | None
Array: TypeAlias = NDArray[np.float64]
# A number or an array, as the arguments decide.
Result: TypeAlias = Any
# A seed, a bit generator, a Generator or, for `sample`, a scipy.stats.qmc engine.
Seed: TypeAlias = Any
