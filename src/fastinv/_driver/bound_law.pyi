from typing import Any

errors_set_aside: dict[int, BaseException]

class BoundLaw:
    distribution: Any
    def __init__(self, distribution: Any) -> None: ...

def layout() -> dict[str, int]: ...
