"""Laws over a finite list of items, and draws from weights that are used only once."""

from .dynamic import DynamicCategorical
from .fixed import Categorical

__all__ = ["Categorical", "DynamicCategorical"]
