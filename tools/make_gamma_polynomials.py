"""Regenerate _kernels/special/gamma_polynomials.pxd: ``python tools/make_gamma_polynomials.py``."""

from fractions import Fraction

import make_polynomials
import numpy as np
from mpmath import mp, mpf
from numpy.polynomial.polynomial import polyadd, polymul, polysub

OUTPUT = make_polynomials.OUTPUT.with_name("gamma_polynomials.pxd")
TERMS = 24
Polynomial = np.ndarray  # of fractions, lowest power first


def wide_log_series(z: mpf) -> mpf:
    """P(z), where log((1 + s) / (1 - s)) = 2 s + s z P(z) and z = s**2."""
    return make_polynomials.log_series(z)


def stirling_series(z: mpf) -> mpf:
    """P(z), where the remainder of Stirling's formula is P(z) / a and z = 1 / a**2."""
    a = 1 / mp.sqrt(z)
    return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)


def log_gamma_series(a: mpf) -> mpf:
    """P(a), where log Gamma(1 + a) = a P(a)."""
    return mp.loggamma(1 + a) / a


def polynomial(*coefficients: float) -> Polynomial:
    return np.array([Fraction(c) for c in coefficients])


def product_term(left: list[Polynomial], right: list[Polynomial], power: int) -> Polynomial:
    """Return one coefficient of the product of two series, from the terms known so far."""
    total = polynomial(0)
    for k, term in enumerate(left):
        if 0 <= power - k < len(right):
            total = polyadd(total, polymul(term, right[power - k]))
    return total


def uniform_coefficients() -> list[Polynomial]:
    """Return the series of eta / s in eta, whose coefficients are polynomials in d = q - p.

    With s = (x - p) / (p q), the definition of eta gives s s' = eta (1 + d s - p q s**2).
    """
    d, pq = polynomial(0, 1), polynomial(0.25, 0, -0.25)
    s, inverse = [polynomial(0), polynomial(1)], [polynomial(1)]
    for k in range(2, TERMS + 1):
        slope = polysub(polymul(d, s[k - 1]), polymul(pq, product_term(s, s, k - 1)))
        s.append(polysub(slope * Fraction(2, k + 1), product_term(s, s, k + 1)) / 2)
        inverse.append(-product_term(s[1:], inverse, k - 1))
    return inverse


def uniform_source() -> str:
    lines = [
        "cdef inline void uniform_coefficients(vd d, vd* f) noexcept nogil:",
        "# The series of dw / d(eta) in eta, for a beta law whose mean is (1 - d) / 2.",
        "cdef vd x = d * d",
    ]
    for k, term in enumerate(uniform_coefficients()[1:], 1):
        highest, *rest = (repr(float(c)) for c in term[k % 2 :: 2][::-1])
        lines.append(f"f[{k}] = splat({highest})")
        for start in range(0, len(rest), 2):
            steps = [f"* x + {c}".replace("+ -", "- ") for c in rest[start : start + 2]]
            lines.append(f"f[{k}] = {'(' * (len(steps) - 1)}f[{k}] {') '.join(steps)}")
        if k % 2:
            lines.append(f"f[{k}] *= d")
    return "\n    ".join(lines) + "\n"


if __name__ == "__main__":
    header = (
        "# Written by tools/make_gamma_polynomials.py; change that script, not this file.\n\n"
        f"from ..vector.simd cimport splat, vd\n\n\ncdef enum:\n    UNIFORM_TERMS = {TERMS}\n"
    )
    fits = [
        (wide_log_series, 0, 0.1112, 11),
        (stirling_series, 1e-20, 1 / 64, 6),
        (log_gamma_series, 1e-20, 0.2, 12),
    ]
    parts = [header, *(make_polynomials.source(*fit) for fit in fits), uniform_source()]
    OUTPUT.write_text("\n\n".join(parts))
