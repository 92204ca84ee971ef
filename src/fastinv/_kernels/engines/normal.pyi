from ..vector.kernel import Kernel

LOGNORMAL: Kernel
NORMAL: Kernel
NORMAL_CDF: Kernel
NORMAL_TAIL: Kernel
