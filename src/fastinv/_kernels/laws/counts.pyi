from enum import IntEnum

from ..vector.kernel import Kernel

class CountLaw(Kernel): ...

class Quantity(IntEnum):
    CDF = 0
    SF = 1
    LOG_MASS = 2
    END = 3

class Function(Kernel):
    def __init__(self, law: CountLaw, quantity: Quantity) -> None: ...
