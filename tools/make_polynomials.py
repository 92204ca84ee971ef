"""Regenerate polynomials.pxd and family_constants.pxd: ``python tools/make_polynomials.py``.

Each polynomial interpolates its function at Chebyshev nodes, at 60 digits, which is within a
small factor of the minimax error. It is written out in Estrin's form, for short dependency chains.
"""

from collections.abc import Callable
from pathlib import Path

from mpmath import mp, mpf

mp.dps = 60
OUTPUT = Path(__file__).parents[1] / "src/fastinv/_kernels/special/polynomials.pxd"
Function = Callable[[mpf], mpf]


def log_series(z: mpf) -> mpf:
    """P(z), where log((1 + s) / (1 - s)) = 2 s + s z P(z) and z = s**2."""
    return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def exp_series(r: mpf) -> mpf:
    """P(r), where exp(r) = 1 + r + r**2 P(r)."""
    return mp.hyp1f1(1, 3, r) / 2


def tan_series(z: mpf) -> mpf:
    """P(z), where tan(pi y) = y P(z) / (1/4 - z) and z = y**2."""
    return mp.tan(mp.pi * mp.sqrt(z)) / mp.sqrt(z) * (0.25 - z)


def arctan_series(z: mpf) -> mpf:
    """P(z), where arctan(y) = pi y P(z) and z = y**2."""
    return mp.atan(mp.sqrt(z)) / mp.sqrt(z) / mp.pi


def mills_series(y: mpf) -> mpf:
    """P(y), where Phi(-z) / phi(z) = P(y) / (z + 5) and y = (z - 5) / (z + 5)."""
    z = 5 * (1 + y) / (1 - y)
    return (z + 5) * mp.ncdf(-z) / mp.npdf(z)


def normal_centre_series(z: mpf) -> mpf:
    """P(z), where the normal quantile of 1/2 + d is d P(z) and z = d**2."""
    return mp.sqrt(2) * mp.erfinv(2 * mp.sqrt(z)) / mp.sqrt(z)


# function, interval, number of coefficients
FITS: list[tuple[Function, float, float, int]] = [
    (log_series, 0, 0.02944, 7),
    (exp_series, -0.3466, 0.3466, 11),
    (tan_series, 0, 1 / 16, 9),
    (arctan_series, 0, 1, 21),
    (mills_series, -1, 1 - 1e-12, 24),
    (normal_centre_series, 0, 1 / 16, 14),
]


def estrin(coefficients: list[float]) -> list[str]:
    """Return the statements that evaluate a polynomial in x, given lowest power first."""
    terms, power, lines = [repr(c) for c in coefficients], 1, []
    while len(terms) > 1:
        x = "x" if power == 1 else f"x{power}"
        merged = []
        for low, high in zip(terms[::2], terms[1::2], strict=False):
            merged.append(f"p{power}_{len(merged)}")
            lines.append(f"cdef vd {merged[-1]} = {high} * {x} + {low}")
        terms = merged + terms[2 * len(merged) :]
        power *= 2
        if len(terms) > 1:
            lines.append(f"cdef vd x{power} = {x} * {x}")
    lines[-1] = "return " + lines[-1].partition(" = ")[2]
    return [line.replace("+ -", "- ") for line in lines]


def source(function: Function, low: float, high: float, count: int) -> str:
    fit, error = mp.chebyfit(function, [low, high], count, error=True)
    lines = [
        f"cdef inline vd {function.__name__}(vd x) noexcept nogil:",
        f"# {function.__doc__}",
        f"# On [{low}, {high}] the absolute error before rounding is {float(error):.1e}.",
        *estrin([float(c) for c in reversed(fit)]),
    ]
    return "\n    ".join(lines) + "\n"


def exp2_source(degree: int) -> str:
    """Return 2**r as interleaved Horner chains, which take fewer operations than Estrin's form.

    The constant term is exactly 1, so that the likeliest token weighs exactly 1.
    """
    fit, error = mp.chebyfit(
        lambda r: mp.ln2 * mp.hyp1f1(1, 2, r * mp.ln2), [-0.5, 0.5], degree, error=True
    )
    highest, *others = [*map(float, fit), 1.0]
    steps = [f"splat({highest!r})", *(f"p[i] * r[i] + {c!r}" for c in others)]
    lines = [
        "cdef inline void exp2_series(const vd* r, vd* p, int count) noexcept nogil:",
        "# p[i] = 2**r[i].",
        f"# On [-0.5, 0.5] the absolute error before rounding is {float(error) / 2:.1e}.",
        "cdef int i",
        *(f"for i in range(count):\n        p[i] = {step}" for step in steps),
    ]
    return "\n    ".join(lines) + "\n"


def pert_series(x: mpf) -> mpf:
    """1 / B(3 + 2 s, 3 - 2 s), where s**2 = (1 + x) / 2."""
    s = mp.sqrt((1 + x) / 2)
    return 1 / mp.beta(3 + 2 * s, 3 - 2 * s)


def rule_source(name: str, count: int, meaning: str) -> str:
    """Return the positive nodes of a Gauss rule, and their weights."""
    pairs = sorted(zip(*mp.gauss_quadrature(count, name), strict=True))
    pairs = [(float(node), float(weight)) for node, weight in pairs if node > 0]
    lines = [
        f"cdef inline void {name}_rule(double* nodes, double* weights) noexcept nogil:",
        f"# {meaning}",
        *(f"nodes[{i}], weights[{i}] = {x!r}, {w!r}" for i, (x, w) in enumerate(pairs)),
    ]
    size = f"cdef enum:\n    {name.upper()}_NODES = {len(pairs)}\n\n\n"
    return size + "\n    ".join(lines) + "\n"


if __name__ == "__main__":
    header = "# Written by tools/make_polynomials.py; change that script, not this file.\n\n"
    parts = [header + "from ..vector.simd cimport splat, vd\n", *(source(*fit) for fit in FITS)]
    OUTPUT.write_text("\n\n".join([*parts, exp2_source(9)]))
    constants = [
        parts[0],
        source(pert_series, -1, 1, 13),
        rule_source("legendre", 24, "For the integral of an even function from 0 to 1."),
        rule_source("laguerre", 28, "For the integral of f(x) exp(-x) from 0 to infinity."),
    ]
    OUTPUT.with_name("family_constants.pxd").write_text(
        "\n\n".join(constants).replace("splat, ", "")
    )
