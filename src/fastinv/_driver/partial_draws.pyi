from collections.abc import Iterable

import numpy as np

from .source import Source

class Part(Source):
    def __init__(self, bit_generator: np.random.BitGenerator, slices: Iterable[slice]) -> None: ...
