from .counts import CountLaw
from .kernel import Kernel

GEOMETRIC: CountLaw
LOG_SERIES: CountLaw
POWER_SUM: Kernel
REAL_GEOMETRIC: Kernel
SATURATING_GEOMETRIC: CountLaw
ZIPF: CountLaw
