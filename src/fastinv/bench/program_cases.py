"""Short whole programs, written as for numpy. Only the generator changes.

Each returns an estimate whose true value is known. Its tolerance is five or more standard errors.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

import fastinv as fi

from .harness import Case, Contest, estimates

DATA = np.linspace(-1, 3, 700)  # of mean 1 and variance 1.337
IMAGE = np.linspace(0, 1, 512 * 512 * 3).reshape(512, 512, 3)


def diffusion(rng: Generator) -> Any:
    """Euler steps of an Ornstein-Uhlenbeck process, to its variance of 1/2."""
    x, dt = np.zeros(5000), 0.02
    for _ in range(250):
        x += -x * dt + np.sqrt(dt) * rng.standard_normal(x.size)
    return x.var()


def heston(rng: Generator) -> Any:
    """The variance takes exact steps, with 0.17 degrees of freedom. The price is a martingale."""
    kappa, theta, xi, rho, dt = 1.0625, 0.04, 1.0, -0.7, 1 / 50
    v, log_price = np.full(5000, theta), np.zeros(5000)
    c = xi**2 * -np.expm1(-kappa * dt) / (4 * kappa)
    for _ in range(50):
        new = c * rng.noncentral_chisquare(4 * kappa * theta / xi**2, v * np.exp(-kappa * dt) / c)
        area = (v + new) / 2 * dt
        drift = rho / xi * (new - v - kappa * (theta * dt - area)) - area / 2
        log_price += rng.normal(drift, np.sqrt((1 - rho**2) * area))
        v = new
    return np.exp(log_price).mean()


def gibbs(rng: Generator) -> Any:
    """The posterior of the data's mean and precision, one scalar draw at a time."""
    n, mean, squares = DATA.size, float(DATA.mean()), float(DATA.var() * DATA.size)
    precision, total = 1.0, 0.0
    for _ in range(5000):
        mu = rng.normal(mean, (n * precision) ** -0.5)
        precision = rng.gamma(n / 2, 2 / (squares + n * (mu - mean) ** 2))
        total += precision
    return total / 5000


def particle_filter(rng: Generator) -> Any:
    """A random walk seen through noise. With unit variances, the filter's tends to 0.618."""
    particles = np.zeros(2000)
    for seen in np.sin(np.arange(100) / 10):
        particles = particles + rng.normal(0, 1, particles.size)
        weights = np.exp(-0.5 * (seen - particles) ** 2)
        particles = rng.choice(particles, particles.size, p=weights / weights.sum())
    return particles.var()


def thompson(rng: Generator) -> Any:
    """Ten Bernoulli arms, of which the best pays 0.8 of the time."""
    pays = np.append(np.linspace(0.05, 0.5, 9), 0.8)
    wins, losses = np.ones(10), np.ones(10)
    for _ in range(2000):
        arm = rng.beta(wins, losses).argmax()
        won = rng.random() < pays[arm]
        wins[arm] += won
        losses[arm] += not won
    return wins[-1] / (wins[-1] + losses[-1])


def epidemic(rng: Generator) -> Any:
    """A chain-binomial model in 500 towns. With R0 = 2, four people in five are infected."""
    well, ill = np.full(500, 9950), np.full(500, 50)
    for _ in range(150):
        infected = rng.binomial(well, -np.expm1(-0.4 * ill / 10_000))
        ill = ill + infected - rng.binomial(ill, 0.2)
        well = well - infected
    return 1 - well.mean() / 10_000


def bootstrap(rng: Generator) -> Any:
    """The standard error of the data's mean."""
    return np.std([rng.choice(DATA, DATA.size).mean() for _ in range(1000)])


def bayesian_bootstrap(rng: Generator) -> Any:
    return (rng.dirichlet(np.ones(DATA.size), 1000) @ DATA).std()


def image_noise(rng: Generator) -> Any:
    """Shot noise, read noise and dead pixels."""
    noisy = rng.poisson(IMAGE * 30) / 30 + rng.normal(0, 0.02, IMAGE.shape)
    return (noisy * rng.binomial(1, 0.99, IMAGE.shape)).mean()


def queue(rng: Generator) -> Any:
    """One server, customer by customer. Pollaczek and Khinchine's formula gives the mean wait."""
    wait = total = 0.0
    for _ in range(20_000):
        wait = max(0.0, wait + rng.gamma(2.0, 0.25) - rng.exponential(1.0))
        total += wait
    return total / 20_000


def genetic_drift(rng: Generator) -> Any:
    """The Wright-Fisher model at 2,000 loci, which lose 1/200 of their diversity a generation."""
    frequency = np.full(2000, 0.5)
    for _ in range(100):
        frequency = rng.binomial(200, frequency) / 200
    return (2 * frequency * (1 - frequency)).mean()


# program -> the true value and the tolerance
PROGRAMS: dict[Callable[[Generator], Any], tuple[float, float]] = {
    diffusion: (0.505, 0.06),
    heston: (1.0, 0.02),
    gibbs: (699 / 700 / 1.337, 0.004),
    particle_filter: (0.618, 0.15),
    thompson: (0.8, 0.06),
    epidemic: (0.8, 0.005),
    bootstrap: ((1.337 / 700) ** 0.5, 0.006),
    bayesian_bootstrap: ((1.337 / 701) ** 0.5, 0.006),
    image_noise: (0.495, 0.001),
    queue: (0.375, 0.08),
    genetic_drift: (0.5 * 0.995**100, 0.025),
}


def contest(program: Callable[[Generator], Any]) -> Contest:
    generators = {"fastinv": fi.default_rng(1), "numpy": np.random.default_rng(1)}
    return {who: partial(program, rng) for who, rng in generators.items()}, estimates(
        *PROGRAMS[program]
    )


def cases() -> Iterator[Case]:
    for program in PROGRAMS:
        yield Case(f"programs/{program.__name__.replace('_', ' ')}", 1, partial(contest, program))
