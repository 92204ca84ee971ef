from ..vector.kernel import Kernel

WALD: Kernel
WALD_TAIL: Kernel
