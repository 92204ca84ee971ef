from collections.abc import Callable
from typing import Any

from ..._types import Array
from ..vector.kernel import Kernel
from .table import Table

class BoundedTable(Table):
    def __init__(
        self,
        rough: Callable[[Array], Array],
        exact: Kernel,
        low: float,
        high: float,
        **options: Any,
    ) -> None: ...
