"""Hard user-supplied distributions with known quantile functions.

Every callback takes and returns float64 arrays. Some overflow or divide by zero on the
way to a correct answer, as user code does, so call them under ``np.errstate``.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, ndtr, ndtri

Function = Callable[[NDArray[np.float64]], NDArray[np.float64]]
LINE, POSITIVE, UNIT = (-np.inf, np.inf), (0.0, np.inf), (0.0, 1.0)


@dataclass(frozen=True)
class Case:
    name: str
    domain: tuple[float, float]
    quantile: Function | None  # min{x: F(x) >= p}; None if the input defines no distribution
    cdf: Function | None = None
    pdf: Function | None = None  # normalised if and only if cdf is also given
    logpdf: Function | None = None
    center: float = 0.0  # a point of high, finite density that a user could give as a hint
    expect: Literal["solve", "solve_or_refuse", "refuse"] = "solve"
    u_noise: float = 0.0  # error in the CDF itself, which no inversion can undo


def _phi(z):
    return np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)


def _normal(name: str, m: float, s: float) -> Case:
    return Case(
        name,
        LINE,
        lambda p: m + s * ndtri(p),
        cdf=lambda x: ndtr((x - m) / s),
        pdf=lambda x: _phi((x - m) / s) / s,
        center=m,
    )


def _two_modes(name: str, w: float, a: float, b: float, s: float) -> Case:
    """w N(a, s) + (1 - w) N(b, s), so far apart that the overlap underflows."""
    return Case(
        name,
        LINE,
        lambda p: np.where(
            p <= w, np.minimum(a + s * ndtri(p / w), (a + b) / 2), b - s * ndtri((1 - p) / (1 - w))
        ),
        cdf=lambda x: w * ndtr((x - a) / s) + (1 - w) * ndtr((x - b) / s),
        pdf=lambda x: (w * _phi((x - a) / s) + (1 - w) * _phi((x - b) / s)) / s,
        center=a,
    )


def _power(name: str, a: float) -> Case:
    return Case(
        name,
        UNIT,
        lambda p: p ** (1 / a),
        cdf=lambda x: x**a,
        pdf=lambda x: a * x ** (a - 1),
        center=0.1,
    )


def _hash_noise(x):
    """Deterministic noise in [-1, 1]."""
    return np.sin(1e9 * np.clip(x, -1e3, 1e3))


_ROOT = np.sqrt(0.3)
_MASS = _ROOT + np.sqrt(0.7)
_SPIKE_X = (0.0, 0.61, 0.61 + 1e-6, 1.0)
_SPIKE_P = (0.0, 0.9 * 0.61, 0.9 * (0.61 + 1e-6) + 0.1, 1.0)

CASES = [
    _normal("control_normal", 0.0, 1.0),
    _two_modes("two_modes_at_0_and_50", 0.7, 0.0, 50.0, 0.01),
    _two_modes("two_modes_far_from_0", 0.5, -937.0, 1213.0, 0.01),
    Case(
        "narrow_spike",  # 10% of the mass within 1e-6, on a uniform background
        UNIT,
        lambda p: np.interp(p, _SPIKE_P, _SPIKE_X),
        cdf=lambda x: np.interp(x, _SPIKE_X, _SPIKE_P),
        pdf=lambda x: 0.9 + 1e5 * ((x >= _SPIKE_X[1]) & (x < _SPIKE_X[2])),
        center=0.61 + 5e-7,
    ),
    Case(
        "zero_gap",  # uniform on [0, 1] and [2, 3]
        (0.0, 3.0),
        lambda p: 2 * p + (p > 0.5),
        cdf=lambda x: (np.clip(x, 0, 1) + np.clip(x - 2, 0, 1)) / 2,
        pdf=lambda x: 0.5 * ((x <= 1) | (x >= 2)),
        center=0.5,
    ),
    _power("pole_at_end", 0.5),
    _power("strong_pole_at_end", 0.05),
    Case(
        "pole_inside",  # density proportional to |x - 0.3| ** -0.5
        UNIT,
        lambda p: np.where(
            p * _MASS < _ROOT, p * _MASS * (2 * _ROOT - p * _MASS), 0.3 + (p * _MASS - _ROOT) ** 2
        ),
        cdf=lambda x: (
            np.where(x < 0.3, x / (_ROOT + np.sqrt(abs(0.3 - x))), _ROOT + np.sqrt(abs(x - 0.3)))
            / _MASS
        ),
        pdf=lambda x: 0.5 / (_MASS * np.sqrt(abs(x - 0.3))),
        center=0.35,
    ),
    Case(
        "cauchy",
        LINE,
        lambda p: np.where(
            abs(p - 0.5) < 0.25,
            np.tan(np.pi * (p - 0.5)),
            np.sign(p - 0.5) / np.tan(np.pi * np.minimum(p, 1 - p)),
        ),
        cdf=lambda x: np.arctan2(1, -x) / np.pi,
        pdf=lambda x: 1 / (np.pi * (1 + x * x)),
    ),
    Case(
        "two_tails_index_0.5",
        LINE,
        lambda p: np.sign(p - 0.5) * np.expm1(-2 * np.log(2 * np.minimum(p, 1 - p))),
        cdf=lambda x: np.where(x < 0, 0.5 / np.sqrt(1 + abs(x)), 1 - 0.5 / np.sqrt(1 + abs(x))),
        pdf=lambda x: 0.25 * (1 + abs(x)) ** -1.5,
    ),
    Case(
        "right_tail_index_0.1",
        POSITIVE,
        lambda p: np.expm1(-10 * np.log1p(-p)),
        cdf=lambda x: -np.expm1(-0.1 * np.log1p(x)),
        pdf=lambda x: 0.1 * (1 + x) ** -1.1,
        center=0.1,
    ),
    _normal("at_1e6_width_1e-3", 1e6, 1e-3),
    _normal("scale_1e-12", 0.0, 1e-12),
    _normal("scale_1e12", 0.0, 1e12),
    Case("constant_1e300", LINE, ndtri, pdf=lambda x: 1e300 * np.exp(-0.5 * x * x)),
    Case("constant_1e-300", LINE, ndtri, pdf=lambda x: 1e-300 * np.exp(-0.5 * x * x)),
    Case(
        "logpdf_offset_-5000",
        LINE,
        lambda p: 3 + ndtri(p),
        logpdf=lambda x: -5000 - 0.5 * (x - 3) ** 2,
        center=3.0,
    ),
    Case(
        "logpdf_gamma_1000",  # about +5900 at the mode
        POSITIVE,
        lambda p: gammaincinv(1000, p),
        logpdf=lambda x: 999 * np.log(x) - x,
        center=999.0,
    ),
    Case(
        "jumps_and_flats",  # slope on [0, 1], atoms of 0.3 at 1 and 0.2 at 1.5, slope on [2, 3]
        (0.0, 3.0),
        lambda p: np.select([p <= 0.25, p <= 0.55, p <= 0.75], [4 * p, 1.0, 1.5], 4 * p - 1),
        cdf=lambda x: np.select([x < 1, x < 1.5, x < 2], [x / 4, 0.55, 0.75], (x + 1) / 4),
        center=0.5,
    ),
    Case(
        "kink",  # asymmetric Laplace with its peak at 1/3
        LINE,
        lambda p: 1 / 3 + np.where(p < 0.2, np.log(p / 0.2) / 4, -np.log((1 - p) / 0.8)),
        cdf=lambda x: np.where(
            x < 1 / 3, 0.2 * np.exp(4 * (x - 1 / 3)), 1 - 0.8 * np.exp(1 / 3 - x)
        ),
        pdf=lambda x: 0.8 * np.exp(np.minimum(4 * (x - 1 / 3), 1 / 3 - x)),
        center=1 / 3,
    ),
    Case(
        "noisy_cdf",  # the quantile is that of the clean normal
        LINE,
        ndtri,
        cdf=lambda x: ndtr(x) * (1 + 4e-7 * ndtr(-x) * _hash_noise(x)),
        expect="solve_or_refuse",
        u_noise=1e-7,
    ),
    Case(
        "non_monotone_cdf",  # falls by 0.11 twice, where the density is negative
        UNIT,
        None,
        cdf=lambda x: x + 0.2 * np.sin(4 * np.pi * x),
        pdf=lambda x: 1 + 0.8 * np.pi * np.cos(4 * np.pi * x),
        center=0.5,
        expect="refuse",
    ),
    Case(
        "nan_in_body",  # undefined on (0.5, 0.7), which would hold 7% of the mass
        LINE,
        None,
        cdf=lambda x: np.where(abs(x - 0.6) < 0.1, np.nan, ndtr(x)),
        pdf=lambda x: np.where(abs(x - 0.6) < 0.1, np.nan, _phi(x)),
        expect="refuse",
    ),
    Case(
        "nan_in_far_tail",  # the textbook logistic: inf / inf beyond x = 709.8
        LINE,
        lambda p: np.log(p / (1 - p)),
        cdf=lambda x: np.exp(x) / (1 + np.exp(x)),
        pdf=lambda x: np.exp(x) / (1 + np.exp(x)) ** 2,
    ),
    Case("cdf_stops_at_0.9", LINE, None, cdf=lambda x: 0.9 * ndtr(x), expect="refuse"),
    Case("pdf_not_integrable", LINE, None, pdf=lambda x: 1 / (1 + abs(x)), expect="refuse"),
]
