"""Distributions that a user writes down or measures.

Other laws build on `tabulated` (a full law from a CDF or a quantile function), `doubles.invert`
(the generalised inverse of a monotone function), `moments`, `differences` and `callbacks`.
"""

from .cdf import from_cdf
from .measured import from_grid, from_histogram, from_samples
from .pdf import from_pdf
from .pmf import from_pmf
from .ppf import from_ppf
from .scipy_laws import from_scipy

__all__ = [
    "from_cdf",
    "from_grid",
    "from_histogram",
    "from_pdf",
    "from_pmf",
    "from_ppf",
    "from_samples",
    "from_scipy",
]
