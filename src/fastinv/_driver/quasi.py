"""Uniforms from the engines of scipy.stats.qmc."""

import math
import sys
from typing import Any

import numpy as np

from .._types import Array, Seed
from .errors import require


def is_qmc_engine(rng: Seed) -> bool:
    qmc = sys.modules.get("scipy.stats.qmc")  # no engine exists before that slow import
    return qmc is not None and qmc.QMCEngine in type(rng).__mro__  # quicker than isinstance


def engine_points(engine: Any, shape: tuple[int, ...]) -> Array:
    """Return points of the open unit cube, with the coordinates along an added last axis."""
    for name, side in (("l_bounds", 0), ("u_bounds", 1)):  # a Poisson disk may fill another box
        bounds = np.asarray(getattr(engine, name, side))
        require(bounds == side, bounds, f"the engine's {name}", f"{side}, as for the unit cube")
    count = math.prod(shape)
    u = engine.random(count)
    if len(u) != count:
        raise ValueError(f"the engine must give {count} points, but gave {len(u)}")
    require((u >= 0) & (u <= 1), u, "the engine's points", "in the unit cube")
    half_step = 2.0 ** -(getattr(engine, "bits", 53) + 1)
    u = np.minimum(np.where(u == 0, half_step, u), 1 - 2.0**-53)
    return np.reshape(u, (*shape, engine.d))
