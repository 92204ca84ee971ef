"""Distributions that a user writes down or measures."""

from .cdf import from_cdf
from .histogram import from_histogram
from .kde import from_kde
from .measured import from_grid, from_samples
from .pdf import from_pdf
from .pmf import from_pmf
from .ppf import from_ppf
from .scipy_laws import from_scipy

__all__ = [
    "from_cdf",
    "from_grid",
    "from_histogram",
    "from_kde",
    "from_pdf",
    "from_pmf",
    "from_ppf",
    "from_samples",
    "from_scipy",
]
