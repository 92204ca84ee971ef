from collections.abc import Sequence
from typing import Any

from .composed import Composed

class Mixed(Composed):
    def __init__(self, parts: tuple[Composed, ...], weights: Sequence[Any]) -> None: ...
