"""Regenerate _kernels/special/cornish_fisher.pxd: ``python tools/make_cornish_fisher.py``.

The Poisson, binomial and negative binomial laws have a variance V that is quadratic in the mean.
So all their cumulants follow from V and s = dV/dmean, and one expansion in e = 1 / sqrt(V) gives
the quantiles of all three. Sheppard's corrections make it pass through k + 1/2 at the step F(k).
"""

from collections import defaultdict
from fractions import Fraction
from math import factorial
from pathlib import Path

from mpmath import bernfrac

ORDER = 5
OUTPUT = Path(__file__).parents[1] / "src/fastinv/_kernels/special/cornish_fisher.pxd"
# Coefficients by the powers of e, s, z and t, the argument of the generating function.
Series = dict[tuple[int, ...], Fraction]


def term(c: Fraction | int, e: int = 0, s: int = 0, z: int = 0, t: int = 0) -> Series:
    return {(e, s, z, t): Fraction(c)}


def add(*parts: Series) -> Series:
    total: Series = defaultdict(Fraction)
    for part in parts:
        for powers, c in part.items():
            total[powers] += c
    return {powers: c for powers, c in total.items() if c and powers[0] <= ORDER}


def times(a: Series, b: Series) -> Series:
    pairs = ((p, q) for p in a for q in b if p[0] + q[0] <= ORDER)
    return add(*({tuple(map(sum, zip(p, q, strict=True))): a[p] * b[q]} for p, q in pairs))


def cumulant_series() -> Series:
    """The cumulant generating function of the standardised, smoothed law, less t**2 / 2."""
    total, ratio = term(0), term(1)  # ratio is cumulant j over V
    for j in range(2, ORDER + 3):
        if j > 2:
            # The next cumulant is V d/dmean of the last, and V ds/dmean is (s**2 - 1) / 2.
            slope = add(*(term(c * p[1] / 2, s=p[1] - 1) for p, c in ratio.items()))
            ratio = add(times(ratio, term(1, s=1)), times(slope, add(term(1, s=2), term(-1))))
            total = add(total, times(ratio, term(Fraction(1, factorial(j)), e=j - 2, t=j)))
        total = add(total, term(-Fraction(*bernfrac(j)) / (j * factorial(j)), e=j, t=j))
    return total


def quantile_series() -> Series:
    """The d for which the Edgeworth series of the CDF at z + d is Phi(z)."""
    hermite = [term(1), term(1, z=1)]
    for j in range(1, 3 * ORDER):
        hermite.append(add(times(hermite[j], term(1, z=1)), times(hermite[j - 1], term(-j))))
    d = term(0)
    for _ in range(ORDER):
        exponent, power = add(cumulant_series(), times(d, term(-1, t=1))), term(1)
        for k in range(1, ORDER + 1):
            power = times(power, times(exponent, term(Fraction(1, k))))
            d = add(d, *(times(term(c, *p[:3]), hermite[p[3] - 1]) for p, c in power.items()))
    return d


def source() -> str:
    lines = [
        "# Written by tools/make_cornish_fisher.py; change that script, not this file.",
        "",
        "from ..vector.simd cimport splat, vd",
        "",
        "",
        "cdef enum:",
        f"    TERMS = {ORDER + 2}",
        "",
        "",
        "cdef inline void cornish_fisher(vd a, vd b, vd* c) noexcept nogil:",
        "    # The standardised quantile is z + sum(c[j] z**j), for skewness a and variance 1 / b.",
        "    cdef vd a2 = a * a, b2 = b * b",
        "    cdef vd a3 = a2 * a, a4 = a2 * a2, a5 = a4 * a",
    ]
    series = quantile_series()
    for j in range(ORDER + 2):
        lines += [f"    c[{j}] = (", "        splat(-0.0)"]
        for (e, s, z, _), c in sorted(series.items()):
            if z == j:
                powers = {"a": s, "b": (e - s) // 2}
                factors = " * ".join(f"{x}{n if n > 1 else ''}" for x, n in powers.items() if n)
                lines.append(
                    f"        {'-+'[c > 0]} {abs(c.numerator)}.0 / {c.denominator}.0 * ({factors})"
                )
        lines.append("    )")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    OUTPUT.write_text(source())
