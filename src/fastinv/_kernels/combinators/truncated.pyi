from collections.abc import Callable
from typing import Any

from .composed import Composed

class Truncated(Composed):
    kept: Any
    def __init__(self, part: Composed, low: Any, high: Any) -> None: ...
    @property
    def inner_ends(self) -> tuple[Any, Any]: ...
    def follow_tails(self, build: Callable[[], Composed | None]) -> None: ...
