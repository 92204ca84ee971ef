from typing import Any

# A family's kernel needs no stub.
def __getattr__(name: str) -> Any: ...
