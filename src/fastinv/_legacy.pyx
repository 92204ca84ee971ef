# cython: boundscheck=True
"""numpy's legacy `RandomState`, as thin calls into a Generator. Compiling makes them cheap."""

import operator
import warnings
import weakref

import numpy as np

from ._driver.conversion import as_floats, as_shape
from ._driver.errors import require
from ._driver.public import inherit_docstrings
from ._driver.threads import after_fork
from ._generator import Generator
from .bit_generator import Xoshiro256x16

# In numpy, `seed(0)` and `default_rng(0)` start unrelated streams, and programs use both at once.
_STREAM_TAG = int.from_bytes(b"legacy")
_OWN_NAME = Xoshiro256x16.__name__

_unseeded = weakref.WeakSet()


class RandomState(np.random.RandomState):
    """A `numpy.random.RandomState` that draws by inversion. Its values differ from numpy's.

    Every method has the signature and the meaning of numpy's, and inherits its documentation.

    Parameters
    ----------
    seed : None, int, array of ints or BitGenerator
        Integers lie in [0, 2**32). With None the stream comes from the operating system, and a
        forked child gets one of its own.

    Examples
    --------
    >>> from fastinv.random import RandomState
    >>> RandomState(0).randn(2, 3).shape
    (2, 3)
    """

    __module__ = "fastinv.random"  # the name in pickles

    _unseeded_key = None  # the last that came from the operating system

    def __init__(self, seed=None):
        is_bits = hasattr(seed, "capsule")
        bits = seed if is_bits else Xoshiro256x16(_seed_sequence(seed))
        super().__init__(bits)
        self._generator = Generator(bits)
        self._note_seed(seed)

    def __reduce__(self):
        return type(self), (self._bit_generator,), self.__getstate__()

    # State

    def seed(self, seed=None):
        if isinstance(self._bit_generator, Xoshiro256x16):
            Xoshiro256x16.__init__(self._bit_generator, _seed_sequence(seed))
        else:
            super().seed(seed)
        self._note_seed(seed)

    def get_state(self, legacy=True):
        """Return the state as a dict or, if `legacy`, as (name, key, position, 0, 0.0).

        Parameters
        ----------
        legacy : bool

        Examples
        --------
        >>> fi.random.RandomState(0).get_state()[0]
        'Xoshiro256x16'
        """
        if not (legacy and isinstance(self._bit_generator, Xoshiro256x16)):
            return super().get_state(legacy)
        state = self._bit_generator.state["state"]
        key = np.array(state["key"], "<u8").view("<u4")
        return _OWN_NAME, key, state["position"], 0, 0.0

    def set_state(self, state):
        """Go back to a state that `get_state` returned.

        Parameters
        ----------
        state : tuple or dict

        Examples
        --------
        >>> state = fi.random.RandomState(0)
        >>> saved, first = state.get_state(), state.rand()
        >>> state.set_state(saved)
        >>> state.rand() == first
        True
        """
        if isinstance(state, (tuple, list)) and state[0] == _OWN_NAME:
            key = np.array(state[1], "<u4").view("<u8").tolist()
            state = dict(self._bit_generator.state) | {
                "bit_generator": _OWN_NAME,
                "state": {"key": key, "position": state[2]},
            }
        super().set_state(state)
        # To save a state and restore it later is not to seed.
        if self._unseeded_key is not None and self._key() == self._unseeded_key:
            _unseeded.add(self)
        else:
            _unseeded.discard(self)

    def _key(self):
        bits = self._bit_generator
        return bits.state["state"]["key"] if isinstance(bits, Xoshiro256x16) else None

    def _note_seed(self, seed):
        if seed is None:
            self._unseeded_key = self._key()
            _unseeded.add(self)
        else:
            _unseeded.discard(self)

    # What a Generator has under another name, or with another rule

    def rand(self, *args):
        return self._generator.random(args or None)

    def randn(self, *args):
        return self._generator.standard_normal(args or None)

    def random_sample(self, size=None):
        return self._generator.random(size)

    def randint(self, low, high=None, size=None, dtype=int):
        if dtype is not int:
            if not np.dtype(dtype).isnative:
                advice = "Providing a dtype with a non-native byteorder is not supported"
                warnings.warn(advice, DeprecationWarning, stacklevel=1)  # no frame is ours
                dtype = np.dtype(dtype).newbyteorder()
            return self._generator.integers(low, high, size, dtype)
        drawn = self._generator.integers(low, high, size)
        return drawn if isinstance(drawn, np.ndarray) else int(drawn)

    def random_integers(self, low, high=None, size=None):
        if high is None:
            low, high = 1, low
        advice = f"This function is deprecated. Please call randint({low}, {high} + 1) instead"
        warnings.warn(advice, DeprecationWarning, stacklevel=1)
        return self._generator.integers(low, high, size, endpoint=True)

    def tomaxint(self, size=None):
        return self.randint(np.iinfo("long").max + 1, size=size)

    def uniform(self, low=0.0, high=1.0, size=None):
        try:
            return self._generator.uniform(low, high, size)
        except ValueError:  # unlike a Generator, this takes its bounds in either order
            return self._generator.uniform(np.minimum(low, high), np.maximum(low, high), size)

    def choice(self, a, size=None, replace=True, p=None):
        if type(a) is not int and (a := np.asarray(a)).ndim > 1:
            raise ValueError(f"a must be 1-dimensional, but has shape {a.shape}")
        return self._generator.choice(a, size, replace, p)

    def permutation(self, x):
        return self._generator.permutation(x)

    def shuffle(self, x):
        self._generator.shuffle(x)

    def dirichlet(self, alpha, size=None):
        alpha = as_floats(alpha, "alpha")
        if np.count_nonzero(alpha) < alpha.size:  # a Generator takes 0
            require(alpha != 0, alpha, "alpha", "> 0")
        return self._generator.dirichlet(alpha, size)

    def hypergeometric(self, ngood, nbad, nsample, size=None):
        if type(nsample) is not int or nsample < 1:  # a Generator takes 0
            require(np.greater_equal(nsample, 1), nsample, "nsample", ">= 1")
        try:
            return self._generator.hypergeometric(ngood, nbad, nsample, size)
        except ValueError:  # a Generator stops at 10**9 items of a kind; numpy's method does not
            return super().hypergeometric(ngood, nbad, nsample, size)

    def multinomial(self, n, pvals, size=None):
        pvals = np.asarray(pvals)
        if pvals.ndim != 1:
            error = ValueError if pvals.ndim else TypeError
            raise error(f"pvals must be a 1-d sequence, but has shape {pvals.shape}")
        if pvals.size == 0:
            return np.zeros((*as_shape(size), 0), np.int64)
        return self._generator.multinomial(int(n), pvals, size)

    def multivariate_normal(self, mean, cov, size=None, check_valid="warn", tol=1e-8):
        return self._generator.multivariate_normal(mean, cov, size, check_valid, tol)

    # What a Generator has as it is

    def beta(self, a, b, size=None):
        return self._generator.beta(a, b, size)

    def binomial(self, n, p, size=None):
        return self._generator.binomial(n, p, size)

    def chisquare(self, df, size=None):
        return self._generator.chisquare(df, size)

    def exponential(self, scale=1.0, size=None):
        return self._generator.exponential(scale, size)

    def f(self, dfnum, dfden, size=None):
        return self._generator.f(dfnum, dfden, size)

    def gamma(self, shape, scale=1.0, size=None):
        return self._generator.gamma(shape, scale, size)

    def geometric(self, p, size=None):
        return self._generator.geometric(p, size)

    def gumbel(self, loc=0.0, scale=1.0, size=None):
        return self._generator.gumbel(loc, scale, size)

    def laplace(self, loc=0.0, scale=1.0, size=None):
        return self._generator.laplace(loc, scale, size)

    def logistic(self, loc=0.0, scale=1.0, size=None):
        return self._generator.logistic(loc, scale, size)

    def lognormal(self, mean=0.0, sigma=1.0, size=None):
        return self._generator.lognormal(mean, sigma, size)

    def logseries(self, p, size=None):
        return self._generator.logseries(p, size)

    def negative_binomial(self, n, p, size=None):
        return self._generator.negative_binomial(n, p, size)

    def noncentral_chisquare(self, df, nonc, size=None):
        return self._generator.noncentral_chisquare(df, nonc, size)

    def noncentral_f(self, dfnum, dfden, nonc, size=None):
        return self._generator.noncentral_f(dfnum, dfden, nonc, size)

    def normal(self, loc=0.0, scale=1.0, size=None):
        return self._generator.normal(loc, scale, size)

    def pareto(self, a, size=None):
        return self._generator.pareto(a, size)

    def poisson(self, lam=1.0, size=None):
        return self._generator.poisson(lam, size)

    def power(self, a, size=None):
        return self._generator.power(a, size)

    def random(self, size=None):
        return self._generator.random(size)

    def rayleigh(self, scale=1.0, size=None):
        return self._generator.rayleigh(scale, size)

    def standard_cauchy(self, size=None):
        return self._generator.standard_cauchy(size)

    def standard_exponential(self, size=None):
        return self._generator.standard_exponential(size)

    def standard_gamma(self, shape, size=None):
        return self._generator.standard_gamma(shape, size)

    def standard_normal(self, size=None):
        return self._generator.standard_normal(size)

    def standard_t(self, df, size=None):
        return self._generator.standard_t(df, size)

    def triangular(self, left, mode, right, size=None):
        return self._generator.triangular(left, mode, right, size)

    def vonmises(self, mu, kappa, size=None):
        return self._generator.vonmises(mu, kappa, size)

    def wald(self, mean, scale, size=None):
        return self._generator.wald(mean, scale, size)

    def weibull(self, a, size=None):
        return self._generator.weibull(a, size)

    def zipf(self, a, size=None):
        return self._generator.zipf(a, size)

    def bytes(self, length):
        return self._generator.bytes(length)


inherit_docstrings(vars(RandomState), RandomState.__bases__)


def _seed_sequence(seed):
    """Take the seeds that numpy's legacy interface takes, and refuse the others as it does."""
    if seed is None:
        return np.random.SeedSequence()
    entropy = [seed] if type(seed) is int else _seed_words(seed)
    if min(entropy) < 0 or max(entropy) >= 2**32:
        raise ValueError(f"Seed must be between 0 and 2**32 - 1, but is {seed}")
    # With the length, [1] and [1, 0] differ.
    return np.random.SeedSequence(entropy, spawn_key=(_STREAM_TAG, len(entropy)))


def _seed_words(seed):
    words = np.asarray(seed)
    if words.dtype.kind not in "iubO" and words.size:
        raise TypeError(f"seed must be an integer or an array of them, but is {seed!r}")
    words = np.atleast_1d(words.squeeze() if hasattr(seed, "squeeze") else words)
    if words.ndim > 1 or words.size == 0:
        raise ValueError(f"seed must be 1-dimensional and not empty, but has shape {words.shape}")
    return [operator.index(word) for word in words.tolist()]


def _reseed_the_unseeded():
    for state in list(_unseeded):
        # A new bit generator, since a thread that the child lacks may hold the old one's lock.
        bits = type(state._bit_generator)()
        RandomState.__init__(state, bits)
        state._note_seed(None)


after_fork(_reseed_the_unseeded)
