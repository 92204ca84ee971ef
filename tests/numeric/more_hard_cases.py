"""Further hard cases, in the form of hard_cases.py. None needs a hint.

Where there is a CDF it is the truth, so `quantile` is left out.
"""

import numpy as np
from scipy import special, stats
from scipy.special import ndtr

from .hard_cases import LINE, POSITIVE, UNIT, Case


def _phi(z):
    return np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)


def _normals(name, *parts):
    """A mixture, from (weight, mean, standard deviation) triples."""
    return Case(
        name,
        LINE,
        None,
        cdf=lambda x: sum(w * ndtr((x - m) / s) for w, m, s in parts),
        pdf=lambda x: sum(w * _phi((x - m) / s) / s for w, m, s in parts),
    )


def _beta(a, b):
    return Case(
        f"beta_{a}_{b}",
        UNIT,
        None,
        cdf=lambda x: special.betainc(a, b, x),
        pdf=lambda x: x ** (a - 1) * (1 - x) ** (b - 1) / special.beta(a, b),
    )


def _broken_line(name, domain, x, p):
    slopes = np.r_[0, np.diff(p) / np.diff(x), 0]
    return Case(
        name,
        domain,
        None,
        cdf=lambda y: np.interp(y, x, p),
        pdf=lambda y: slopes[np.searchsorted(x, y, "right")],
    )


def _solved(name, domain, cdf, pdf=None, logpdf=None):
    return Case(name, domain, None, cdf=cdf, pdf=pdf, logpdf=logpdf)


def _refused(name, domain=LINE, **callbacks):
    return Case(name, domain, None, expect="refuse", **callbacks)


_COMB = np.arange(60.0)

SMOOTH = [
    _normals("modes_at_0_and_20", (0.5, 0, 1), (0.5, 20, 1)),
    _normals("at_5000", (1, 5000, 0.5)),
    _normals("at_an_odd_place", (1, -31415.9265, 0.3)),
    _normals("narrow_at_a_round_number", (1, 1e6, 1e-3)),
    _normals("found_only_by_the_second_search", (1, 123456789.0, 300)),
    _normals("light_far_mode", (1 - 2.0**-30, 0, 1), (2.0**-30, 777.7, 0.05)),
    _normals("twin_beside_a_narrow_mode", (0.5, 1e6, 1e-3), (0.5, 1e6 + 0.7, 1e-3)),
    _normals("needle_on_a_slope", (0.75, 0, 1), (0.25, 1.2345, 1e-4)),
    _normals("three_scales", (0.25, 0, 1e-9), (0.5, 0, 1), (0.25, 0, 1e9)),
    _normals("eight_modes", *[(1 / 8, 9.1 * k - 30, 0.2) for k in range(8)]),
    _normals("a_hundred_doubles_wide", (1, 1e6, 1e-8)),
    _solved("rounds_its_argument", LINE, lambda x: ndtr((x / 3 - 1e3) * 7)),
    _beta(2.0, 3.0),
    _beta(300.0, 2.0),
    _solved(
        "lognormal_sigma_10",
        POSITIVE,
        lambda x: ndtr(np.log(x) / 10),
        lambda x: _phi(np.log(x) / 10) / (10 * x),
    ),
    _solved(
        "nan_outside_its_support",
        LINE,
        lambda x: ndtr(np.log(x)),
        lambda x: _phi(np.log(x)) / x,
    ),
    _solved(
        "cancelling_cdf", POSITIVE, lambda x: 1 - (1 + x) * np.exp(-x), lambda x: x * np.exp(-x)
    ),
    _solved(
        "overflowing_cdf",
        LINE,
        lambda x: 0.5 + x / (2 * np.sqrt(2 + x * x)),
        lambda x: (2 + x * x) ** -1.5,
    ),
    _solved(
        "cancelling_pdf", LINE, lambda x: (1 + np.tanh(x)) / 2, lambda x: (1 - np.tanh(x) ** 2) / 2
    ),
    _solved(
        "zero_times_infinity",
        POSITIVE,
        lambda x: special.gammainc(41, x),
        lambda x: x**40 * np.exp(-x) / special.gamma(41),
    ),
    _solved(
        "touches_zero_a_hundred_times",
        UNIT,
        lambda x: x - np.sin(200 * np.pi * x) / (200 * np.pi),
        lambda x: 1 - np.cos(200 * np.pi * x),
    ),
    _solved(
        "normal_beyond_50",
        (50.0, np.inf),
        lambda x: (
            1
            - special.erfcx(x / 2**0.5)
            / special.erfcx(50 / 2**0.5)
            * np.exp((50 - x) * (50 + x) / 2)
        ),
        logpdf=lambda x: -x * x / 2,
    ),
    _solved(
        "two_log_modes",
        LINE,
        lambda x: (ndtr(x) + ndtr((x - 4321.5) / 1e-3)) / 2,
        logpdf=lambda x: np.logaddexp(-x * x / 2, np.log(1e3) - ((x - 4321.5) / 1e-3) ** 2 / 2),
    ),
]

ROUGH = [
    _beta(0.5, 0.5),
    _beta(2.0, 0.1),
    _beta(0.04, 5.0),
    _beta(0.02, 5.0),
    _broken_line("box_on_the_line", LINE, [2.5, 7.25], [0, 1]),
    _broken_line("narrow_gap", UNIT, [0, 0.4, 0.4001, 1], [0, 0.4, 0.4, 1]),
    _broken_line("far_boxes", LINE, [-1e9, -9e8, 1e-6, 2e-6], [0, 0.3, 0.3, 1]),
    _broken_line("sixty_steps", LINE, _COMB**1.3 - 40, (_COMB / 59) ** 2),
    _solved(
        "logarithmic_pole",
        UNIT,
        lambda x: x - special.xlogy(x, x),
        lambda x: -np.log(x),
    ),
    _solved(
        "strong_pole_inside",
        (-1.0, 3.0),
        lambda x: (1 + np.sign(x - 1) * (abs(x - 1) / 2) ** 0.2) / 2,
        lambda x: 0.05 * (abs(x - 1) / 2) ** -0.8,
    ),
    _solved(
        "semicircle_with_no_domain",
        LINE,
        lambda x: 0.5 + (x * np.sqrt(1 - x * x) + np.arcsin(x)) / np.pi,
        lambda x: 2 * np.sqrt(1 - x * x) / np.pi,
    ),
    _solved(
        "removable_nan",
        (0.0, 2.0),
        lambda x: x / 2 * (x - 1) / (x - 1),
        lambda x: (x - 1) / (2 * (x - 1)),
    ),
    _solved(
        "power_that_starts_beside_other_mass",
        LINE,
        lambda x: (np.clip(x + 2, 0, 1) + np.clip(x / 11, 0, 1) ** 4.797) / 2,
        lambda x: (
            ((abs(x + 1.5) < 0.5) + (x < 11) * 4.797 / 11 * np.maximum(x / 11, 0) ** 3.797) / 2
        ),
    ),
    _solved("overflow_error_near_zero", LINE, stats.beta(3, 9).cdf, stats.beta(3, 9).pdf),
    _solved(
        "overflow_error_inside_other_mass",
        LINE,
        lambda x: (stats.beta.cdf(x, 75, 2) + np.clip(x, 0, 1)) / 2,
        lambda x: (stats.beta.pdf(x, 75, 2) + (abs(x - 0.5) <= 0.5)) / 2,
    ),
    _solved("pole_beside_nothing", LINE, stats.weibull_min(0.5).cdf, stats.weibull_min(0.5).pdf),
    _solved("poisson_staircase", LINE, lambda x: np.where(x < 0, 0, special.pdtr(np.floor(x), 4))),
    _solved("zero_inflated", POSITIVE, lambda x: 1 - 0.7 * np.exp(-x)),
    _solved("one_atom", LINE, lambda x: 1.0 * (x >= 0.1 + 0.2)),
    _solved("tiny_atom", LINE, lambda x: (1 - 1e-8) * ndtr(x) + 1e-8 * (x >= 0.7)),
    _solved("thousand_atoms", UNIT, lambda x: np.floor(1000 * x) / 1000),
]

REFUSED = [
    _refused("narrow_dip", cdf=lambda x: ndtr(x) - 1e-2 * _phi((x - 0.7) / 1e-3)),
    _refused("survival_function", cdf=lambda x: ndtr(-x)),
    _refused("density_for_a_cdf", cdf=lambda x: np.exp(-x * x)),
    _refused("starts_at_0.1", cdf=lambda x: 0.1 + 0.9 * ndtr(x)),
    _refused("ends_at_1.1", cdf=lambda x: 1.1 * ndtr(x)),
    _refused("forgotten_domain", cdf=lambda x: 1 - np.exp(-x), pdf=lambda x: np.exp(-x)),
    _refused("all_nan", cdf=lambda x: x * np.nan, pdf=lambda x: x * np.nan),
    _refused("all_zero", cdf=np.zeros_like, pdf=np.zeros_like),
    _refused("constant", cdf=np.ones_like, pdf=np.ones_like, logpdf=np.zeros_like),
    _refused(
        "nan_in_a_near_tail",
        cdf=lambda x: np.where(x > 5, np.nan, ndtr(x)),
        pdf=lambda x: np.where(x > 5, np.nan, _phi(x)),
    ),
    _refused(
        "nan_on_one_side",
        cdf=lambda x: np.where(x < 0, np.nan, ndtr(x)),
        pdf=lambda x: np.where(x < 0, np.nan, _phi(x)),
    ),
    _refused("negative_tail", pdf=lambda x: _phi(x) * (1 - x**4 / 500)),
    _refused("all_negative", pdf=lambda x: -_phi(x)),
    _refused("one_over_x", UNIT, pdf=lambda x: 1 / x, logpdf=lambda x: -np.log(x)),
    _refused("one_over_x_squared", UNIT, pdf=lambda x: 1 / x**2, logpdf=lambda x: -2 * np.log(x)),
    _refused("divergent_pole_inside", UNIT, pdf=lambda x: 1 / abs(x - 0.3)),
    _refused("divergent_pole_between_doubles", (0.0, 2.0), pdf=lambda x: 1 / abs(x * x - 2)),
    _refused("divergent_tail_cut_by_overflow", pdf=lambda x: 1 / np.sqrt(1 + x * x)),
    _refused("faint_constant_floor", pdf=lambda x: _phi(x) + 1e-300),
    _refused("overflow_in_the_body", POSITIVE, pdf=lambda x: x**150 * np.exp(-x)),
    _refused("endless_ripples", pdf=lambda x: np.sinc(x) ** 2),
    _refused("white_noise", UNIT, pdf=lambda x: 1 + np.sin(1e15 * x)),
    _refused("one_point", pdf=lambda x: 1.0 * (x == 1)),
]
