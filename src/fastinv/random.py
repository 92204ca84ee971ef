"""A replacement for `numpy.random`: write `from fastinv import random`.

The functions are the methods of one `RandomState`. They have numpy's signatures and meanings, and
draw other values.

Examples
--------
>>> from fastinv import random
>>> random.seed(0)
>>> random.rand(3, 2).shape
(3, 2)
"""

from typing import Any

from numpy.random import MT19937, PCG64, PCG64DXSM, SFC64, BitGenerator, Philox, SeedSequence

from ._generator import Generator, default_rng
from ._legacy import RandomState
from .bit_generator import Xoshiro256x16

__all__ = [
    "MT19937",
    "PCG64",
    "PCG64DXSM",
    "SFC64",
    "BitGenerator",
    "Generator",
    "Philox",
    "RandomState",
    "SeedSequence",
    "Xoshiro256x16",
    "beta",
    "binomial",
    "bytes",
    "chisquare",
    "choice",
    "default_rng",
    "dirichlet",
    "exponential",
    "f",
    "gamma",
    "geometric",
    "get_bit_generator",
    "get_state",
    "gumbel",
    "hypergeometric",
    "laplace",
    "logistic",
    "lognormal",
    "logseries",
    "multinomial",
    "multivariate_normal",
    "negative_binomial",
    "noncentral_chisquare",
    "noncentral_f",
    "normal",
    "pareto",
    "permutation",
    "poisson",
    "power",
    "rand",
    "randint",
    "randn",
    "random",
    "random_integers",
    "random_sample",
    "ranf",
    "rayleigh",
    "sample",
    "seed",
    "set_bit_generator",
    "set_state",
    "shuffle",
    "standard_cauchy",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "standard_t",
    "triangular",
    "uniform",
    "vonmises",
    "wald",
    "weibull",
    "zipf",
]

_rand = RandomState()


def seed(seed: Any = None) -> None:
    """Restart the stream of this module's functions. It is not that of `numpy.random`.

    Parameters
    ----------
    seed : None, int or array of ints
        Integers lie in [0, 2**32). None takes entropy from the operating system.

    Examples
    --------
    >>> from fastinv import random
    >>> random.seed(0)
    >>> random.rand() == random.RandomState(0).rand()
    True
    """
    bits = _rand._bit_generator
    if isinstance(bits, (Xoshiro256x16, MT19937)):
        _rand.seed(seed)
    else:
        bits.state = type(bits)(seed).state
        _rand._note_seed(seed)


def get_bit_generator() -> BitGenerator:
    """Return the bit generator that this module's functions draw from.

    Examples
    --------
    >>> from fastinv import random
    >>> isinstance(random.get_bit_generator(), random.BitGenerator)
    True
    """
    return _rand._bit_generator


def set_bit_generator(bitgen: BitGenerator) -> None:
    """Make this module's functions draw from `bitgen`.

    Parameters
    ----------
    bitgen : BitGenerator

    Examples
    --------
    >>> from fastinv import random
    >>> random.set_bit_generator(random.Xoshiro256x16(7))
    >>> random.rand() == random.default_rng(7).random()
    True
    """
    if not isinstance(bitgen, BitGenerator):
        raise TypeError(f"bitgen must be a bit generator, but is {bitgen!r}")
    RandomState.__init__(_rand, bitgen)


beta = _rand.beta
binomial = _rand.binomial
bytes = _rand.bytes
chisquare = _rand.chisquare
choice = _rand.choice
dirichlet = _rand.dirichlet
exponential = _rand.exponential
f = _rand.f
gamma = _rand.gamma
geometric = _rand.geometric
get_state = _rand.get_state
gumbel = _rand.gumbel
hypergeometric = _rand.hypergeometric
laplace = _rand.laplace
logistic = _rand.logistic
lognormal = _rand.lognormal
logseries = _rand.logseries
multinomial = _rand.multinomial
multivariate_normal = _rand.multivariate_normal
negative_binomial = _rand.negative_binomial
noncentral_chisquare = _rand.noncentral_chisquare
noncentral_f = _rand.noncentral_f
normal = _rand.normal
pareto = _rand.pareto
permutation = _rand.permutation
poisson = _rand.poisson
power = _rand.power
rand = _rand.rand
randint = _rand.randint
randn = _rand.randn
random = _rand.random
random_integers = _rand.random_integers
random_sample = ranf = sample = _rand.random_sample
rayleigh = _rand.rayleigh
set_state = _rand.set_state
shuffle = _rand.shuffle
standard_cauchy = _rand.standard_cauchy
standard_exponential = _rand.standard_exponential
standard_gamma = _rand.standard_gamma
standard_normal = _rand.standard_normal
standard_t = _rand.standard_t
triangular = _rand.triangular
uniform = _rand.uniform
vonmises = _rand.vonmises
wald = _rand.wald
weibull = _rand.weibull
zipf = _rand.zipf
