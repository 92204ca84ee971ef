from ..vector.kernel import Kernel

GAMMA: Kernel
ALPHA_GAMMA: Kernel
ALPHA_LOG_GAMMA: Kernel
CHI_SQUARE: Kernel
BETA: Kernel
FISHER: Kernel
STUDENT: Kernel
BETA_DRAWS: Kernel
FISHER_DRAWS: Kernel
