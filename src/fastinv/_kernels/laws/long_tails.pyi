from ..vector.kernel import Kernel
from .counts import CountLaw

GEOMETRIC: CountLaw
LOG_SERIES: CountLaw
POWER_SUM: Kernel
REAL_GEOMETRIC: Kernel
SATURATING_GEOMETRIC: CountLaw
ZIPF: CountLaw
