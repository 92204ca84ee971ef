from ._distribution import Distribution

class CompiledLaw:
    def __init__(self, distribution: Distribution) -> None: ...
