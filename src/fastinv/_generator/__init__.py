"""The Generator, and `default_rng`."""

from .._driver.public import Public
from .._driver.seeds import bit_generator_for
from .._types import Seed
from .methods import Methods


class Generator(Methods, metaclass=Public):
    """A `numpy.random.Generator` that draws by inversion, over any numpy bit generator.

    Parameters
    ----------
    bit_generator : numpy.random.BitGenerator
        `Xoshiro256x16` is the fastest, and the only one that uses threads.
    threads : int, optional
        The most threads that a large call uses. It never changes the results.

    Examples
    --------
    >>> fi.Generator(np.random.PCG64(1)).gamma(2.5, size=3).shape
    (3,)
    """

    __slots__ = ()


def default_rng(seed: Seed = None, *, threads: int | None = None) -> Generator:
    """Return a Generator, from any seed that `numpy.random.default_rng` takes.

    Parameters
    ----------
    seed : None, int, array of ints, SeedSequence, BitGenerator or Generator
        None takes entropy from the operating system. Given a bit generator or another generator,
        the result shares that one's stream.
    threads : int, optional
        The most threads that a large call uses. It never changes the results.

    Examples
    --------
    >>> rng = fi.default_rng(0)
    >>> rng.normal(size=(2, 3)).shape
    (2, 3)
    """
    if isinstance(seed, Generator) and threads in (None, seed.threads):
        return seed
    return Generator(bit_generator_for(seed), threads=threads)
