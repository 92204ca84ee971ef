"""A pytest plugin that runs numpy's own Generator tests against fastinv: `make test-numpy`."""

import numpy as np

import fastinv

np.random.Generator = fastinv.Generator
np.random.default_rng = fastinv.default_rng
