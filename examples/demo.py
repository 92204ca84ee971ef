"""Draw from four kinds of law, and time each beside numpy or SciPy."""

from types import SimpleNamespace

import numpy as np
from scipy.special import expit
from scipy.stats.sampling import NumericalInversePolynomial

import fastinv as fi
from fastinv.bench import compare

N = 10**6
ours, numpys = fi.default_rng(0, threads=1), np.random.default_rng(0)


def show(title, law, peer, peer_draws):
    result = compare({"fastinv": lambda: law.sample(N, ours), peer: peer_draws}, law)
    times = ", ".join(f"{who} {ns:.2f} ns" for who, ns in result.ns.items())
    print(f"{title}: {law.sample(4, ours).round(3)}\n    {times} a draw: {result.ratio:.1f}x")


print(f"A million draws a call, on one thread, with the {fi.TARGET} kernels.\n")
show("A closed form, Exponential(2)", fi.Exponential(2), "numpy", lambda: numpys.exponential(2, N))
show("No closed form, Gamma(2.5)", fi.Gamma(2.5), "numpy", lambda: numpys.gamma(2.5, size=N))

density = SimpleNamespace(pdf=lambda x: 3 * expit(x) ** 3 * expit(-x))
scipys = NumericalInversePolynomial(density, random_state=numpys)
own = fi.from_cdf(lambda x: expit(x) ** 3)
show("Your own CDF, expit(x)**3", own, "SciPy", lambda: scipys.rvs(N))

p = numpys.dirichlet(np.ones(1000))
show("1,000 categories", fi.Categorical(p), "numpy", lambda: numpys.choice(1000, N, p=p))
