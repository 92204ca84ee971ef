"""Lazy Dask arrays of draws, equal bit for bit to the same draw made in one call."""

import math
import operator
import uuid
from collections.abc import Mapping
from typing import Any

import dask
import dask.array as da
import numpy as np

from .._categorical import Categorical
from .._distribution import Distribution
from .._driver.partial_draws import Rows
from .._driver.seeds import bit_generator_for
from .._driver.source import Source
from .._types import DType, Seed
from ..bit_generator import Xoshiro256x16


def sample(
    X: Distribution, size: Any, seed: Seed = None, chunks: Any = "auto", *, dtype: DType = None
) -> da.Array:
    """Return `X.sample(size, rng=seed)` as a lazy array, split along its first axis.

    `chunks` is the rows in a chunk, a sequence of row counts, or a size such as "64 MiB". A
    Generator given as `seed` moves past the draws at once, as if it had made them.
    """
    shape = tuple(map(operator.index, size if np.iterable(size) else [size]))
    if not shape or min(shape) < 0 or math.prod(shape) >= 2**63:
        raise ValueError(f"size must have an axis, and from 0 to 2**63 values, but is {size}")
    if np.broadcast_shapes(shape, X.shape) != shape:
        raise ValueError(f"parameters of shape {X.shape} do not fit size {shape}")
    bits = bit_generator_for(seed)
    if not isinstance(bits, Xoshiro256x16):
        raise TypeError(f"seed must use fastinv's bit generator, not {type(bits).__name__}")
    meta = _rows(X, shape, dtype, bits.state, 0, 0)
    rows = tuple(chunks) if np.iterable(chunks) and not isinstance(chunks, str) else chunks
    layout = da.core.normalize_chunks((rows, *shape[1:]), shape, dtype=meta.dtype)
    with bits.lock:
        state = bits.state
        bits.advance(math.prod(shape))
    # One task holds the distribution, so that a worker receives and builds it once.
    shared = dask.delayed(X, name=f"distribution-{uuid.uuid4().hex}", traverse=False)
    return da.map_blocks(_chunk, shared, shape, dtype, state, chunks=layout, meta=meta)


def _chunk(X: Distribution, shape: Any, dtype: DType, state: Any, block_info: Any = None) -> Any:
    return _rows(X, shape, dtype, state, *block_info[None]["array-location"][0])


def _rows(
    X: Distribution, shape: Any, dtype: DType, state: Mapping[str, Any], start: int, stop: int
) -> Any:
    bits = Xoshiro256x16(0)
    bits.state = state
    if isinstance(X, Categorical):  # it draws labels in pieces, and its search ignores the size
        bits.advance(start * math.prod(shape[1:]))
        return X.sample((stop - start, *shape[1:]), Source(bits, 1), dtype=dtype)
    return X.sample(shape, Rows(bits, start, stop), dtype=dtype)
