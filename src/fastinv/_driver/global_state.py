"""What `random_state=None` means in SciPy: the state that `numpy.random.seed` sets."""

import math

import numpy as np

from .._types import Seed, Size
from ..bit_generator import Xoshiro256x16
from .conversion import as_shape

_OWN_STREAM_SIZE = 2**13  # from here on, seeding a faster stream pays for itself


def from_global_state(size: Size) -> Seed:
    """Return the bits for a draw of this size."""
    bits = np.random.get_bit_generator()  # type: ignore[attr-defined]
    if size is None or math.prod(as_shape(size)) < _OWN_STREAM_SIZE:
        return bits
    return Xoshiro256x16(bits.random_raw(4))
