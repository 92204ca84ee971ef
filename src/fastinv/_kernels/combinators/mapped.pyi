from typing import Any

from .composed import Composed
from .formulas import Function

class Mapped(Composed):
    def __init__(
        self, part: Composed, g: Function, constants: tuple[Any, ...], integer: bool
    ) -> None: ...
