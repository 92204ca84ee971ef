"""Vectors of lanes, blocks of vectors, and the kernel: a function over one block."""
