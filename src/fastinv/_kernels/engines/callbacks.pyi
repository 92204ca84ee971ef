from collections.abc import Callable

from ..._types import Array
from ..vector.kernel import Kernel
from .law import Law

class Callback(Kernel):
    def __init__(self, function: Callable[[Array], Array], *, cost: float = ...) -> None: ...

class CallbackLaw(Law):
    def __init__(self, owner: object, drawn: Kernel, reals: Kernel) -> None: ...
