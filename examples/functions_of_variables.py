"""Functions of random variables, calibration and a flow. Each figure is checked as it is printed.

Give a file name to save the pictures, which need matplotlib.
"""

import sys

import numpy as np

import fastinv as fi


def show(label, value, expected, tolerance=5e-4):
    print(f"{label:58} {np.round(value, 4)}")
    np.testing.assert_allclose(value, expected, rtol=0, atol=tolerance)


rng = fi.default_rng(0)
Z = fi.Normal()

# Values that merge add their masses, and preimages add their densities.
die = fi.Categorical(np.ones(6), values=range(1, 7))
show("A die: P((X - 3)^2 = 1)", ((die - 3) ** 2).pmf(1), 2 / 6)
square = fi.Uniform(-1, 1) ** 2
show("X uniform on (-1, 1): P(X^2 <= 1/4)", square.cdf(0.25), 0.5)
show("  the density at y = 0.09 is 1 / (2 sqrt y)", square.pdf(0.09), 1 / 0.6)

# An affine map of a normal is a normal.
celsius = fi.Normal(20, 3)
print("1.8 N(20, 3) + 32 is", 1.8 * celsius + 32, "and (X - 20) / 3 is", (celsius - 20) / 3)
assert 1.8 * celsius + 32 == fi.Normal(68, 5.4) and (celsius - 20) / 3 == Z

# A monotone map moves quantiles and stretches bands, which keep their probability.
Y = np.exp(Z)
show("Y = exp(Z): the median, and P(Y > e)", [Y.median(), Y.sf(np.e)], [1, 0.1587])
show("  the density at y = 2 is phi(ln y) / y", Y.pdf(2), Z.pdf(np.log(2)) / 2)
bands = {(-1.2, -0.7): [0.127, 0.195], (0.8, 1.3): [0.115, 1.444]}
for band, expected in bands.items():
    low, high = np.exp(band)
    found = [Y.cdf(high) - Y.cdf(low), high - low]
    show(f"  Z in {band}: probability, and length in y", found, expected)

# Inversion, and its converse: F(X) is uniform.
quantiles = fi.Exponential().ppf([0.1, 0.3, 0.5, 0.7, 0.9])
show("The exponential at u = .1, .3, .5, .7, .9", quantiles, [0.105, 0.357, 0.693, 1.204, 2.303])
shares = np.bincount(fi.Categorical([0.5, 0.3, 0.2]).sample(10**6, rng)) / 10**6
show("Shares drawn with weights .5, .3, .2", shares, [0.5, 0.3, 0.2], 0.002)
draws = Z.sample(10**5, rng)
counts = fi.calibration(Z, draws, bins=4).counts
show("The PIT of normal draws, in four bins", counts / draws.size, 0.25, 0.005)

# A p-value is a random variable too. A discrete one rejects less often than its level.
heads = fi.Binomial(100, 0.5)
p_value = heads.map(lambda k: np.minimum(1, 2 * heads.cdf(np.minimum(k, 100 - k))))
show("100 tosses of a fair coin: P(p <= 0.05)", p_value.cdf(0.05), 0.035)

# Far tails and gaps.
show("The median of Z, given Z >= 9", Z.truncate(9, np.inf).median(), 9.0757870654918, 1e-12)
gapped = fi.Mixture([fi.Uniform(0, 1), fi.Uniform(5, 6)], [0.5, 0.5])
show("The median of a mixture of U(0, 1) and U(5, 6)", gapped.median(), 1)

# A flow learns a law from its draws.
truth = fi.Mixture([fi.Normal(-2, 0.5), fi.Gamma(3, 1)], [0.4, 0.6])
flow = fi.Flow.fit(truth.sample(100_000, rng))
held_out = truth.sample(100_000, rng)
loss = np.mean(truth.logpdf(held_out) - flow.logpdf(held_out))
show("A fitted flow's loss on held-out data, in nats", loss, 0, 0.02)

if len(sys.argv) > 1:
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(2, 2, figsize=(10, 8), layout="constrained")
    fi.plot.inversion(fi.Exponential(), ax=axes[0, 0])
    fi.plot.histogram(fi.Exponential(2), 10**6, rng, ax=axes[0, 1])
    fi.plot.change_of_variables(Z, np.exp, list(bands), ax=axes[1, 0])
    fi.plot.pit_histogram(Z, draws, ax=axes[1, 1])
    figure.savefig(sys.argv[1])
