class Domain:
    low: float
    high: float
    description: str
    def __init__(
        self,
        description: str,
        low: float,
        high: float,
        *,
        takes_nan: bool = False,
        takes_negative_zero: bool = True,
    ) -> None: ...

class Parameter:
    name: str
    strict: Domain
    lenient: Domain
    integer: bool
    def __init__(
        self, name: str, strict: Domain, lenient: Domain | None = None, *, integer: bool = False
    ) -> None: ...

class Kernel:
    parameters: tuple[Parameter, ...]
    integer: bool
    cost: float
