"""Distributions that a user writes down or measures.

Other laws build on `tabulated` (a full law from a CDF or a quantile function), `doubles.invert`
(the generalised inverse of a monotone function), `moments`, `differences` and `callbacks`.
"""

from .cdf import from_cdf
from .pdf import from_pdf

__all__ = ["from_cdf", "from_pdf"]
