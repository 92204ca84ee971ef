from typing import final

from ._distribution import Distribution

@final
class CompiledLaw:
    def __init__(self, distribution: Distribution) -> None: ...
