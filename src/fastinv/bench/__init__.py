"""Time fastinv beside its peers, or beside your own sampler. `fastinv bench` runs `all_cases`."""

from .cases import all_cases
from .harness import Case, Comparison, compare

__all__ = ["Case", "Comparison", "all_cases", "compare"]
