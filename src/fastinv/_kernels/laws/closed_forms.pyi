from ..vector.kernel import Kernel

CAUCHY: Kernel
EXPONENTIAL: Kernel
GUMBEL: Kernel
LAPLACE: Kernel
LOGISTIC: Kernel
PARETO: Kernel
POWER: Kernel
RAYLEIGH: Kernel
TRIANGULAR: Kernel
UNIFORM: Kernel
WEIBULL: Kernel
