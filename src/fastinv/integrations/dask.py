"""Lazy Dask arrays of draws, equal bit for bit to the same draw made in one call."""

import math
import operator
from collections.abc import Mapping
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks
from dask.base import tokenize
from dask.utils import parse_bytes
from numpy.typing import NDArray

from .._categorical import Categorical
from .._categorical.items import are_numbers
from .._distribution import Distribution
from .._driver.partial_draws import Part
from .._driver.seeds import bit_generator_for
from .._types import DType, Seed
from ..bit_generator import Xoshiro256x16


def sample(
    X: Distribution, size: Any, seed: Seed = None, chunks: Any = "auto", *, dtype: DType = None
) -> da.Array:
    """Return `X.sample(size, rng=seed)` as a lazy array.

    Parameters
    ----------
    X : Distribution
        Any law of one variable. The axes of vector-valued categories follow those of `size`.
    size : int or tuple of ints
    seed : seed or Generator, optional
        A Generator moves past the draws at once, as if it had made them.
    chunks : int, str, tuple or dict
        Any of Dask's forms for the axes of `size`, or a sequence of row counts. A single number,
        or a size such as "64 MiB", splits the first axis, and the others only if a row is too
        large for that size. The values do not depend on the chunks.
    dtype : dtype, optional

    Examples
    --------
    >>> import fastinv as fi
    >>> sample(fi.Gamma(2), (1000, 6), seed=7, chunks=(500, 3)).chunks
    ((500, 500), (3, 3))
    """
    if not isinstance(X, Distribution):
        raise TypeError(f"X must be a distribution of one variable, but is a {type(X).__name__}")
    shape = tuple(map(operator.index, size if np.iterable(size) else [size]))
    if not shape or min(shape) < 0 or math.prod(shape) >= 2**63:
        raise ValueError(f"size must have an axis, and from 0 to 2**63 values, but is {size}")
    if np.broadcast_shapes(shape, X.shape) != shape:
        raise ValueError(f"parameters of shape {X.shape} do not fit size {shape}")
    bits = bit_generator_for(seed)
    if not isinstance(bits, Xoshiro256x16):
        raise TypeError(f"seed must use fastinv's bit generator, not {type(bits).__name__}")
    kind = X.sample((0, *X.shape), 0, dtype=dtype).dtype
    X, labels = _indices_and_labels(X)
    item = () if labels is None else labels.shape[1:]
    layout = _layout(chunks, shape, item, kind)
    # One task holds the distribution, so that a worker receives and builds it once.
    holder = np.empty((1,) * len(layout), object)
    holder.flat[0] = {"X": X, "labels": labels}
    shared = da.from_array(holder, -1, name=f"distribution-{tokenize(X, labels, holder.ndim)}")
    with bits.lock:
        state = bits.state
        bits.advance(math.prod(shape))
    name = f"fastinv-sample-{tokenize(shared.name, state, layout, kind)}"
    places = da.empty(tuple(map(sum, layout)), chunks=layout, dtype=bool)  # takes no memory
    meta = np.empty((0,) * len(layout), kind)
    return da.map_blocks(_chunk, places, shared, shape, dtype, state, meta=meta, name=name)


def _indices_and_labels(X: Distribution) -> tuple[Distribution, NDArray[Any] | None]:
    """Part a law of labels, which are drawn in pieces, into that of their indices and them."""
    if not isinstance(X, Categorical):
        return X, None
    law = dict(X.params)
    labels = law.pop("values", None)
    return (X, None) if labels is None or are_numbers(labels) else (Categorical(**law), labels)


def _layout(chunks: Any, shape: tuple[int, ...], item: tuple[int, ...], dtype: Any) -> Any:
    """Return the lengths of the chunks along each axis. Those of an `item` stay whole."""
    whole = (*shape, *item)
    if isinstance(chunks, Mapping):
        given = {range(len(whole))[axis]: chunk for axis, chunk in chunks.items()}
        chunks = [given.get(axis, -1) for axis in range(len(shape))]
    elif isinstance(chunks, str):
        limit = parse_bytes(dask.config.get("array.chunk-size") if chunks == "auto" else chunks)
        fits = math.prod(whole[1:]) * dtype.itemsize <= limit
        chunks = [chunks, *shape[1:]] if fits else [chunks] * len(shape)
    elif not np.iterable(chunks):
        chunks = [chunks, *shape[1:]]
    elif _are_row_counts(chunks := list(chunks), shape, whole):
        chunks = [tuple(chunks), *shape[1:]]
    if len(chunks) not in (len(shape), len(whole)):
        raise ValueError(f"chunks must have an entry for each axis of {shape}, but is {chunks}")
    sized = np.dtype(np.intp) if dtype.hasobject else dtype  # Dask will not guess an object's size
    return normalize_chunks((*chunks[: len(shape)], *item), whole, dtype=sized)


def _are_row_counts(chunks: list[Any], shape: tuple[int, ...], whole: tuple[int, ...]) -> bool:
    if not all(isinstance(chunk, (int, np.integer)) and chunk >= 0 for chunk in chunks):
        return False
    if len(chunks) not in (len(shape), len(whole)):
        return True
    return sum(chunks) == shape[0] and any(map(operator.gt, chunks, whole))


def _chunk(
    _: Any, shared: Any, shape: tuple[int, ...], dtype: DType, state: Any, block_info: Any = None
) -> Any:
    X, labels = shared.item().values()
    bits = Xoshiro256x16(0)
    bits.state = state
    part = Part(bits, (slice(*ends) for ends in block_info[0]["array-location"][: len(shape)]))
    if labels is None:
        return X.sample(shape, part, dtype=dtype)
    return labels[X.sample(shape, part)]
