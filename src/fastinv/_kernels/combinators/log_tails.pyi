from ..engines.law import Law
from ..vector.kernel import Kernel

class LogTail(Kernel):
    def __init__(self, law: Law, upper: bool) -> None: ...
