from enum import IntEnum

from ..vector.kernel import Kernel

class Variable(IntEnum):
    GAMMA = 0
    BETA = 1
    F = 2
    STUDENT = 3

class Quantity(IntEnum):
    CDF = 0
    SF = 1
    LOG_DENSITY = 2

class Function(Kernel):
    def __init__(self, variable: Variable, quantity: Quantity) -> None: ...
