from ..vector.kernel import Kernel

NORMAL_TAIL: Kernel
