"""Run `from_scipy` on every distribution that SciPy ships, at SciPy's own test parameters.

Usage: python tools/check_scipy.py [NAME ...]. Each is judged by SciPy's own CDF and, where that
disagrees, by quadrature of SciPy's density. The exit status is 1 if any is wrong.
"""

import sys
import time
import warnings
from collections import Counter
from itertools import pairwise

import numpy as np
from scipy import integrate, stats
from scipy.stats._distr_params import distcont, distdiscrete

import fastinv as fi

PROBABILITIES = np.array([1e-9, 1e-6, 1e-3, 0.03, 0.11, 0.27, 0.4999, 0.61, 0.83, 0.97, 1 - 1e-5])
TOLERANCE = 1e-9


def frozen_distributions():
    for name, parameters in [*distcont, *distdiscrete]:
        if isinstance(name, str):
            yield name, getattr(stats, name)(*parameters)
        else:
            yield "rv_discrete", name(*parameters)


def error_by_cdf(law, dist):
    x = law.ppf(PROBABILITIES)
    if isinstance(law, fi.Discrete):
        before, after = x - 1, x
    else:
        before, after = x - 2 * np.spacing(abs(x)), x + 2 * np.spacing(abs(x))
    return np.max([dist.cdf(before) - PROBABILITIES, PROBABILITIES - dist.cdf(after), 0 * x])


def error_by_density(law, dist):
    pairs = pairwise(law.ppf(PROBABILITIES))
    masses = [integrate.quad(dist.pdf, a, b, epsabs=1e-12, epsrel=1e-12)[0] for a, b in pairs]
    return abs(masses - np.diff(PROBABILITIES)).max()


def verdict(dist):
    start = time.process_time()
    try:
        law = fi.from_scipy(dist)
    except ValueError as error:
        return "refused", str(error)
    seconds = time.process_time() - start
    error, judge = error_by_cdf(law, dist), "cdf"
    if not error <= TOLERANCE and isinstance(law, fi.Continuous):
        error, judge = error_by_density(law, dist), f"pdf ({error:.0e} by cdf)"
    details = f"{type(law).__name__}, {seconds:.2f} s, error {error:.0e} by {judge}"
    if law.support() != dist.support():
        details += f", support {tuple(map(float, law.support()))}"
    return "right" if error <= TOLERANCE else "wrong", details


def main(names):
    warnings.simplefilter("ignore")  # SciPy's own quadratures complain
    tally = Counter()
    for name, dist in frozen_distributions():
        if name in names or not names:
            outcome, details = verdict(dist)
            tally[outcome] += 1
            print(f"{name:20} {outcome:8} {details}", flush=True)
    print(dict(tally))
    return int(tally["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
