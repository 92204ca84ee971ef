"""The names that Dask and other array libraries look for under `<package>.random`."""

from ._generator import Generator, default_rng

__all__ = ["Generator", "default_rng"]
