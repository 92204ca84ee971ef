import numpy as np

from ._types import Seed

# The methods have numpy's types.
class RandomState(np.random.RandomState):
    def __init__(self, seed: Seed = None) -> None: ...
    def _note_seed(self, seed: Seed) -> None: ...
