"""Regenerate _kernels/special/special_polynomials.pxd: run this script with no arguments.

It holds the polynomials and quadrature rules of the Wald, von Mises and truncated normal laws.
"""

from make_polynomials import OUTPUT, source
from mpmath import mp, mpf


def sine_series(z: mpf) -> mpf:
    """P(z), where sin(x) = x + x z P(z) and z = x**2."""
    return -mp.hyp1f2(1, 2, 2.5, -z / 4) / 6


def bessel_low_series(y: mpf) -> mpf:
    """P(y), where I0(x) exp(-x) = P(y) / (x + 1) and y = (5 x - 12) / (2 x + 12), for x <= 8."""
    x = 12 * (1 + y) / (5 - 2 * y)
    return (x + 1) * mp.besseli(0, x) * mp.exp(-x)


def bessel_high_series(y: mpf) -> mpf:
    """P(y), where I0(x) exp(-x) = P(y) / sqrt(x) and y = 16 / x - 1, for x >= 8."""
    x = 16 / (y + 1)
    return mp.sqrt(x) * mp.besseli(0, x) * mp.exp(-x)


def mills_with_slope(y: mpf) -> mpf:
    """P(y), where Phi(-z) / phi(z) = P(y) / (z + 6) and y = (z - 4) / (z + 6)."""
    z = (4 + 6 * y) / (1 - y)
    return (z + 6) * mp.ncdf(-z) / mp.npdf(z)


def source_with_slope(count: int) -> str:
    """Estrin's form, with each partial result's divided difference carried beside it."""
    fit, error = mp.chebyfit(mills_with_slope, [-1, 1 - 1e-12], count, error=True)
    terms = [(repr(float(c)), "") for c in reversed(fit)]
    power, lines = 1, []
    while len(terms) > 1:
        x, merged = f"x{power}", []
        if power > 1:
            half = power // 2
            rise = f"(x{half} + y{half})" + (f" * rise{half}" if half > 1 else "")
            lines.append(f"cdef vd {x} = x{half} * x{half}, rise{power} = {rise}")
            lines.append(f"cdef vd y{power} = y{half} * y{half}")
        for (low, low_slope), (high, high_slope) in zip(terms[::2], terms[1::2], strict=False):
            value, slope = f"p{power}_{len(merged)}", f"d{power}_{len(merged)}"
            lines.append(f"cdef vd {value} = {high} * {x} + {low}")
            if power > 1:
                rest = f"{high_slope} * y{power} + {low_slope}"
                lines.append(f"cdef vd {slope} = {high} * rise{power} + ({rest})")
            merged.append((value, slope if power > 1 else high))
        terms = merged + terms[2 * len(merged) :]
        power *= 2
    head = [
        "cdef inline vd mills_with_slope(vd x1, vd y1, vd* slope) noexcept nogil:",
        f"# {mills_with_slope.__doc__}",
        "# Returns P(x1), and sets slope to (P(x1) - P(y1)) / (x1 - y1) without subtracting.",
        f"# On [-1, 1] the absolute error before rounding is {float(error):.1e}.",
    ]
    tail = [f"slope[0] = {terms[0][1]}", f"return {terms[0][0]}"]
    return "\n    ".join(head + [line.replace("+ -", "- ") for line in lines] + tail) + "\n"


def legendre_rule(name: str, count: int) -> str:
    lines = [
        f"cdef inline list {name}():",
        "# The Gauss-Legendre nodes on [0, 1], each followed by its weight.",
        "return [",
    ]
    for k in range(count):
        x = -mp.cospi((k + mpf(0.75)) / (count + 0.5))
        x = mp.findroot(lambda x: mp.legendre(count, x), (x, x + 1e-6))
        weight = (1 - x * x) / (count * mp.legendre(count - 1, x)) ** 2
        lines.append(f"    {float((1 + x) / 2)!r}, {float(weight)!r},")
    return "\n    ".join([*lines, "]"]) + "\n"


if __name__ == "__main__":
    header = (
        "# Written by tools/make_special_polynomials.py; change that script, not this file.\n\n"
    )
    parts = [
        header + "from ..vector.simd cimport vd\n",
        source(sine_series, 0, 2.4675, 8),
        source(bessel_low_series, -1, 1, 26),
        source(bessel_high_series, -1, 1, 26),
        source_with_slope(28),
        legendre_rule("coarse_rule", 10),
        legendre_rule("fine_rule", 30),
    ]
    OUTPUT.with_name("special_polynomials.pxd").write_text("\n\n".join(parts))
