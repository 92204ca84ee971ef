"""One-dimensional normalising flows: a standard normal, pushed through increasing maps."""

from ._flow import Flow
from ._layers import Affine, HeavyTails, Layer, Spline

__all__ = ["Affine", "Flow", "HeavyTails", "Layer", "Spline"]
