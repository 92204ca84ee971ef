"""Hard distributions, through every callback that each supplies: right, or refused."""

import numpy as np
import pytest

import fastinv as fi

from .checks import UNIFORMS, Counted, u_error
from .hard_cases import CASES
from .more_hard_cases import REFUSED, ROUGH, SMOOTH

NOT_SMOOTH = {"narrow_spike", "zero_gap", "jumps_and_flats", "kink", *(c.name for c in ROUGH)}
HINTED = {case.name for case in CASES}


def through_each_callback(cases):
    pairs = [(c, kind) for c in cases for kind in ("cdf", "pdf", "logpdf") if getattr(c, kind)]
    ids = [f"{case.name}-{kind}" for case, kind in pairs]
    return pytest.mark.parametrize(("case", "kind"), pairs, ids=ids)


def build(case, kind, function=None):
    function = function or getattr(case, kind)
    if kind == "cdf":
        return fi.from_cdf(function, case.domain)
    points = [case.center] if case.name in HINTED else []
    return fi.from_pdf(function, case.domain, points=points, log=kind == "logpdf")


@through_each_callback([c for c in CASES + SMOOTH + ROUGH if c.cdf and c.expect == "solve"])
def test_u_error(case, kind):
    law = build(case, kind)
    allowed = 1e-9 if case.name in NOT_SMOOTH else 1e-12
    assert u_error(law, case.cdf, case.domain) <= allowed
    assert law.u_error <= allowed
    low, high = law.support()
    draws = law.sample(20_000, 0)
    assert case.domain[0] <= low <= draws.min() and draws.max() <= high <= case.domain[1]


@through_each_callback([c for c in CASES if not c.cdf and c.expect == "solve"])
def test_u_error_of_unnormalised_densities(case, kind):
    u = UNIFORMS[(UNIFORMS > 2e-12) & (UNIFORMS < 1 - 2e-12)]
    x = build(case, kind).ppf(u)
    assert np.all((case.quantile(u - 1e-12) <= x) & (x <= case.quantile(u + 1e-12)))


@through_each_callback([c for c in CASES if c.expect == "solve"])
def test_relative_error_in_the_lower_tail(case, kind):
    with np.errstate(all="ignore"):
        expected = case.quantile(np.array([1e-12]))
    rtol = 1e-11 if kind == "cdf" else 1e-9
    np.testing.assert_allclose(build(case, kind).ppf([1e-12]), expected, rtol=rtol)


@through_each_callback([c for c in CASES + REFUSED if c.expect == "refuse"])
def test_refusal_names_the_place_within_the_budget(case, kind):
    function = Counted(getattr(case, kind))
    with pytest.raises(ValueError, match=r"^(cdf|pdf) .*(x = -?\d|no mass)"):
        build(case, kind, function)
    assert function.count < 2**23


def test_a_very_noisy_cdf_is_refused():
    (case,) = (case for case in CASES if case.name == "noisy_cdf")
    with pytest.raises(ValueError, match=r"too noisy.* near x = "):
        build(case, "cdf")


@pytest.mark.parametrize("noise", [1e-12, 1e-10, 1e-9, 1e-8])
def test_slight_noise_costs_little_and_is_reported(noise):
    normal = fi.Normal()

    def wobble(x):
        return 1 + noise * np.sin(1e9 * np.clip(x, -1e3, 1e3))

    by_cdf = fi.from_cdf(lambda x: normal.cdf(x) * (1 + 4 * normal.sf(x) * (wobble(x) - 1)))
    assert u_error(by_cdf, normal.cdf) <= min(4 * noise, 1e-9 + noise)
    assert noise / 2 < by_cdf.u_error < 4 * noise
    assert u_error(fi.from_pdf(lambda x: normal.pdf(x) * wobble(x)), normal.cdf) <= noise


@pytest.mark.parametrize("power", [0.02, 0.001])
def test_mass_among_the_subnormals(power):
    right = fi.from_pdf(lambda x: x ** (power - 1), (0, 1))
    left = fi.from_pdf(lambda x: (-x) ** (power - 1), (-1, 0))
    assert max(right.u_error, u_error(right, lambda x: x**power, (0, 1))) < 1e-12
    assert max(left.u_error, u_error(left, lambda x: 1 - (-x) ** power, (-1, 0))) < 1e-12


def test_a_pole_between_two_doubles_counts_as_error():
    def area(x):
        root = np.sqrt(2)
        return np.arcsin(np.minimum(x / root, 1)) + np.arccosh(np.maximum(x / root, 1))

    law = fi.from_pdf(lambda x: abs(x * x - 2) ** -0.5, (0, 2))
    assert u_error(law, lambda x: area(x) / area(2), (0, 2)) <= law.u_error < 1e-7
