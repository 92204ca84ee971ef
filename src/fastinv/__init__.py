"""Fast, accurate random sampling by inversion."""

import importlib
from typing import TYPE_CHECKING

from ._kernels import TARGET as TARGET
from ._kernels.float_mode import DefaultMode, in_default_mode
from ._kernels.free_threading import immortalize_constants

__version__ = "0.2.0.dev0"

if TYPE_CHECKING:
    from . import bench as bench
    from . import flows as flows
    from . import plot as plot
    from . import random as random
    from ._calibration import Calibration as Calibration
    from ._calibration import calibration as calibration
    from ._calibration import pit as pit
    from ._categorical import Categorical as Categorical
    from ._categorical import DynamicCategorical as DynamicCategorical
    from ._distribution import Continuous as Continuous
    from ._distribution import Discrete as Discrete
    from ._distribution import Distribution as Distribution
    from ._families import *  # noqa: F403
    from ._generator import Generator as Generator
    from ._generator import default_rng as default_rng
    from ._joint import Dirichlet as Dirichlet
    from ._joint import Joint as Joint
    from ._numeric import *  # noqa: F403
    from ._tokens import *  # noqa: F403
    from ._transforms import Mixture as Mixture
    from .bit_generator import Xoshiro256x16 as Xoshiro256x16
    from .flows import Flow as Flow
else:
    with DefaultMode():  # some constants are subnormal, and the caller may be flushing those
        from ._families.base import FAMILIES as _FAMILIES
        from ._generator import Generator, default_rng
        from .bit_generator import Xoshiro256x16

    globals().update(_FAMILIES)
    immortalize_constants()

    # These load on first use, which keeps `import fastinv` quick.
    _EXPORTS = {
        "_calibration": "Calibration calibration pit",
        "_categorical": "Categorical DynamicCategorical",
        "_distribution": "Continuous Discrete Distribution",
        "_joint": "Dirichlet Joint",
        "_numeric": "from_cdf from_grid from_histogram from_kde from_pdf from_pmf from_ppf "
        "from_samples from_scipy",
        "_tokens": "TokenLogprobs TokenRequest TokenSampler TokenScores sample_tokens "
        "speculative_accept",
        "_transforms": "Mixture",
        "flows": "Flow",
    }
    _HOMES = {name: home for home, names in _EXPORTS.items() for name in names.split()}
    __all__ = ["TARGET", "Generator", "Xoshiro256x16", "default_rng", *_FAMILIES, *_HOMES]

    @in_default_mode
    def __getattr__(name):
        if name in ("bench", "flows", "plot", "random"):
            return importlib.import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'fastinv' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
