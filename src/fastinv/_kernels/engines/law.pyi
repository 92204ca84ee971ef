from enum import IntEnum

from ..vector.kernel import Kernel

class Quantity(IntEnum):
    CDF = 0
    SF = 1
    DENSITY = 2
    LOG_DENSITY = 3
    MASS = 4
    LOG_MASS = 5
    LOWER_END = 6
    UPPER_END = 7

class Law(Kernel):
    has_density: bool
    has_atoms: bool
    has_gaps: bool
