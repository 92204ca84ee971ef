"""Fast, accurate random sampling by inversion."""

import importlib
from typing import Any

from ._distribution import Continuous, Discrete, Distribution
from ._generator import Generator, default_rng
from ._kernels import TARGET
from .bit_generator import Xoshiro256x16

__version__ = "0.1.0"

# These load on first use, which keeps `import fastinv` quick.
_MODULES = {
    "_families.location_scale": "Normal Exponential Logistic Laplace Gumbel Cauchy Rayleigh",
    "_families.closed_forms": "Uniform Triangular LogNormal Weibull Pareto Power",
    "_families.gamma_beta": "Gamma ChiSquare Beta StudentT F",
    "_families.special": "Wald VonMises NoncentralChiSquare NoncentralF TruncatedNormal",
    "_families.discrete": (
        "Poisson Binomial Geometric NegativeBinomial Hypergeometric Zipf LogSeries"
    ),
    "_categorical": "Categorical DynamicCategorical",
    "_numeric": (
        "from_cdf from_pdf from_pmf from_ppf from_scipy from_histogram from_grid from_samples"
    ),
    "_tokens": "TokenSampler speculative_accept",
    "_transforms": "Mixture",
    "_calibration": "pit calibration",
    "flows": "Flow",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name in ("plot", "flows", "random", "bench"):
        return importlib.import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'fastinv' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
    return globals()[name]
