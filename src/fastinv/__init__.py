"""Fast, accurate random sampling by inversion."""

import importlib
from typing import TYPE_CHECKING

from ._calibration import calibration, pit
from ._categorical import Categorical, DynamicCategorical
from ._distribution import Continuous, Discrete, Distribution
from ._families.closed_forms import LogNormal, Pareto, Power, Triangular, Uniform, Weibull
from ._families.discrete import (
    Binomial,
    Geometric,
    Hypergeometric,
    LogSeries,
    NegativeBinomial,
    Poisson,
    Zipf,
)
from ._families.gamma_beta import Beta, ChiSquare, F, Gamma, StudentT
from ._families.location_scale import (
    Cauchy,
    Exponential,
    Gumbel,
    Laplace,
    Logistic,
    Normal,
    Rayleigh,
)
from ._families.special import NoncentralChiSquare, NoncentralF, TruncatedNormal, VonMises, Wald
from ._generator import Generator, default_rng
from ._kernels import TARGET
from .bit_generator import Xoshiro256x16

__version__ = "0.1.0"
__all__ = [
    "TARGET",
    "Beta",
    "Binomial",
    "Categorical",
    "Cauchy",
    "ChiSquare",
    "Continuous",
    "Discrete",
    "Distribution",
    "DynamicCategorical",
    "Exponential",
    "F",
    "Flow",
    "Gamma",
    "Generator",
    "Geometric",
    "Gumbel",
    "Hypergeometric",
    "Laplace",
    "LogNormal",
    "LogSeries",
    "Logistic",
    "Mixture",
    "NegativeBinomial",
    "NoncentralChiSquare",
    "NoncentralF",
    "Normal",
    "Pareto",
    "Poisson",
    "Power",
    "Rayleigh",
    "StudentT",
    "TokenSampler",
    "Triangular",
    "TruncatedNormal",
    "Uniform",
    "VonMises",
    "Wald",
    "Weibull",
    "Xoshiro256x16",
    "Zipf",
    "calibration",
    "default_rng",
    "from_cdf",
    "from_grid",
    "from_histogram",
    "from_pdf",
    "from_pmf",
    "from_ppf",
    "from_samples",
    "from_scipy",
    "pit",
    "speculative_accept",
]

if TYPE_CHECKING:
    from . import bench as bench
    from . import flows as flows
    from . import plot as plot
    from . import random as random
    from ._numeric import (
        from_cdf,
        from_grid,
        from_histogram,
        from_pdf,
        from_pmf,
        from_ppf,
        from_samples,
        from_scipy,
    )
    from ._tokens import TokenSampler, speculative_accept
    from ._transforms import Mixture
    from .flows import Flow
else:
    # The same names load on first use, which keeps `import fastinv` quick.
    _HOMES = {
        "TokenSampler": "_tokens",
        "sample_tokens": "_tokens",
        "from_kde": "_numeric",
        "speculative_accept": "_tokens",
        "Mixture": "_transforms",
        "Flow": "flows",
    } | {name: "_numeric" for name in __all__ if name.startswith("from_")}

    def __getattr__(name):
        if name in ("bench", "flows", "plot", "random"):
            return importlib.import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'fastinv' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
