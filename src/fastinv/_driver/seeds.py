"""What a `seed` or `rng` argument may be."""

import numpy as np

from .._types import Seed
from ..bit_generator import Xoshiro256x16
from .source import Source

_NumpyGenerator = np.random.Generator


def bit_generator_for(seed: Seed) -> np.random.BitGenerator:
    if isinstance(seed, np.random.BitGenerator):
        return seed
    if isinstance(seed, _NumpyGenerator):
        return seed.bit_generator
    if isinstance(seed, np.random.RandomState):
        return seed._bit_generator
    return Xoshiro256x16(seed)


def source_for(rng: Seed) -> Source:
    """Return the source that `rng` is or holds, or else a new one."""
    source = getattr(rng, "_source", rng)
    return source if isinstance(source, Source) else Source(bit_generator_for(rng))
