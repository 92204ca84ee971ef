from ..vector.kernel import Kernel

TRUNCATED_NORMAL: Kernel
TRUNCATED_NORMAL_CDF: Kernel
TRUNCATED_NORMAL_LOGPDF: Kernel
