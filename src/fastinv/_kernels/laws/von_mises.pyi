from ..vector.kernel import Kernel

VON_MISES: Kernel
VON_MISES_CDF: Kernel
