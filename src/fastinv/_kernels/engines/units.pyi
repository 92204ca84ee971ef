from ..vector.kernel import Kernel

UNIT: Kernel
UNIT_FOR_FLOAT32: Kernel
