"""What a `seed` or `rng` argument may be."""

import threading

import numpy as np

from .._types import Seed
from ..bit_generator import Xoshiro256x16
from .source import Source
from .threads import after_fork

_NumpyGenerator = np.random.Generator


def bit_generator_for(seed: Seed) -> np.random.BitGenerator:
    if isinstance(seed, np.random.BitGenerator):
        return seed
    if isinstance(seed, _NumpyGenerator):
        return seed.bit_generator
    if isinstance(seed, np.random.RandomState):
        return seed._bit_generator
    return Xoshiro256x16(seed)


class _Unseeded(threading.local):
    """What a thread draws with when it is given no `rng`. Fresh entropy costs 40 scalar draws."""

    def __init__(self) -> None:
        self.source = Source(Xoshiro256x16())


unseeded = _Unseeded()
after_fork(unseeded.__init__)  # type: ignore[misc]  # or a child would repeat its parent's draws


def source_for(rng: Seed) -> Source:
    """Return the source that `rng` is or holds, this thread's for None, or else a new one."""
    if rng is None:
        return unseeded.source
    source = getattr(rng, "_source", rng)
    return source if isinstance(source, Source) else Source(bit_generator_for(rng))
