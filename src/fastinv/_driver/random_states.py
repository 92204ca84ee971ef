"""What SciPy's `random_state` means. None is the state that `numpy.random.seed` sets."""

import math
from types import ModuleType

import numpy as np

from .._types import Seed, Size
from ..bit_generator import Xoshiro256x16
from .conversion import as_shape
from .source import Source

_OWN_STREAM_SIZE = 2**13  # from here on, seeding a faster stream pays for itself

_RandomState, _MODULE = np.random.RandomState, np.random
_global_bits = np.random.get_bit_generator  # type: ignore[attr-defined]
_last = Source(_global_bits())  # making a source takes longer than one draw


def as_rng(random_state: Seed, size: Size) -> Seed:
    """Return the `rng` for a draw of this size."""
    global _last
    if random_state is None or random_state is _MODULE:
        bits = _global_bits()
        if size is not None and math.prod(as_shape(size)) >= _OWN_STREAM_SIZE:
            return Xoshiro256x16(bits.random_raw(4))
    elif isinstance(random_state, ModuleType):  # fastinv.random
        bits = random_state.get_bit_generator()
    elif type(random_state) is _RandomState:
        bits = random_state._bit_generator
    else:
        return random_state
    source = _last
    if source.bit_generator is not bits:
        source = _last = Source(bits)
    return source
