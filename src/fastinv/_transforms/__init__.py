"""Laws made from other laws: functions of a variable, truncations and mixtures."""

from .mixture import Mixture
from .operations import apply_function, apply_ufunc, clip, round_to
from .truncated import truncate

__all__ = ["Mixture", "apply_function", "apply_ufunc", "clip", "round_to", "truncate"]
