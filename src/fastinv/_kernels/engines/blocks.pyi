from enum import IntEnum

class Side(IntEnum):
    LOWER = 0
    UPPER = 1
    SIGNED = 2
