from typing import Any

from .call import Call

class Engine:
    @property
    def seed(self) -> Any: ...
    @property
    def rows(self) -> int: ...
    @property
    def by_row(self) -> str: ...
    @property
    def reads_text(self) -> bool: ...
    counters: tuple[int, int]
    def __init__(self, arguments: dict[str, Any], seed: Any, threads: int | None) -> None: ...
    def take_key(self) -> list[int]: ...
    def call(
        self,
        logits: Any,
        prompt: Any,
        history: Any,
        mask: Any,
        allowed: Any,
        position: Any,
        u: Any,
        /,
    ) -> Call: ...
