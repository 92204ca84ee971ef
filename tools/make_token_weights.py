"""Regenerate src/fastinv/_kernels/exp2_terms.pxd: ``python tools/make_token_weights.py``.

The polynomial is 1 + r P(r), where P interpolates (2**r - 1) / r at Chebyshev nodes, so that the
likeliest token weighs exactly 1.
"""

from pathlib import Path

from mpmath import mp

mp.dps = 60
OUTPUT = Path(__file__).parents[1] / "src/fastinv/_kernels/exp2_terms.pxd"
DEGREE = 9

TEMPLATE = """\
# Written by tools/make_token_weights.py; change that script, not this file.

cdef enum:
    EXP2_DEGREE = {degree}


cdef inline double exp2_term(int k) noexcept nogil:
    # The coefficient of r**k in 2**r. On [-0.5, 0.5] the relative error is {error:.1e}.
    cdef double[{count}] terms = [
{terms}
    ]
    return terms[k]
"""

if __name__ == "__main__":
    fit = mp.chebyfit(lambda r: mp.ln2 * mp.hyp1f1(1, 2, r * mp.ln2), [-0.5, 0.5], DEGREE)
    terms = [1.0, *(float(c) for c in reversed(fit))]
    grid = mp.linspace(-0.5, 0.5, 2001)
    error = max(abs(sum(c * r**k for k, c in enumerate(terms)) / 2**r - 1) for r in grid)
    lines = "\n".join(f"        {c!r}," for c in terms)
    OUTPUT.write_text(
        TEMPLATE.format(degree=DEGREE, count=DEGREE + 1, error=float(error), terms=lines)
    )
