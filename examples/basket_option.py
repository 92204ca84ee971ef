"""Price a basket option with Sobol points and a Gaussian copula.

Four assets have log-normal, gamma and Weibull prices at expiry. Inversion turns each coordinate of
a Sobol point into one normal, and each correlated normal into one price.
"""

import numpy as np
from scipy.stats import qmc

import fastinv as fi

PRICES = [fi.LogNormal(4.58, 0.2), fi.LogNormal(4.56, 0.3), fi.Gamma(16, 6.25), 108 * fi.Weibull(5)]
CORRELATION = np.full((4, 4), 0.5) + 0.5 * np.eye(4)
STRIKE, POINTS, RUNS = 100.0, 2**13, 40


def price(normals):
    correlated = normals @ np.linalg.cholesky(CORRELATION).T
    basket = np.mean([X.from_normal(z) for X, z in zip(PRICES, correlated.T, strict=True)], axis=0)
    return np.maximum(basket - STRIKE, 0).mean()


plain = [price(fi.Normal().sample((POINTS, 4), rng=run)) for run in range(RUNS)]
sobol = [price(fi.Normal().sample(POINTS, rng=qmc.Sobol(4, seed=run))) for run in range(RUNS)]
print(f"Monte Carlo: {np.mean(plain):.4f}, one run within ± {np.std(plain):.4f}")
print(f"Sobol:       {np.mean(sobol):.4f}, one run within ± {np.std(sobol):.4f}")
print(f"Variance divided by {np.var(plain) / np.var(sobol):.0f}")
