from ..vector.kernel import Kernel

CHI_SQUARE_LOGPDF: Kernel
CHI_SQUARE_TAIL: Kernel
F_LOGPDF: Kernel
F_TAIL: Kernel
NONCENTRAL_CHI_SQUARE: Kernel
NONCENTRAL_F: Kernel
