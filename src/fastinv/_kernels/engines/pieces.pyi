from collections.abc import Callable

from ..._types import Array
from ..vector.kernel import Kernel
from .steps import Steps

class Pieces(Kernel):
    def __init__(self, steps: Steps, edges: Array, data: Array = ...) -> None: ...

class SlopedPieces(Pieces): ...
class CurvedPieces(Pieces): ...

class DeferredTable(CurvedPieces):
    def __init__(
        self, steps: Steps, edges: Array, data: Array, tabulate: Callable[[], Kernel]
    ) -> None: ...

class LatticePieces(CurvedPieces):
    def __init__(self, steps: Steps, edges: Array, data: Array, *, integer: bool) -> None: ...
