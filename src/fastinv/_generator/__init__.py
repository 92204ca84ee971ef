"""The Generator, and `default_rng`."""

from .._driver.seeds import bit_generator_for
from .._types import Seed
from .methods import Methods


class Generator(Methods):
    """A `numpy.random.Generator` that draws by inversion, over any numpy bit generator.

    `threads` limits the threads of a large call, and never changes its results.
    """

    __slots__ = ()
    __module__ = "fastinv"  # the name in pickles


def default_rng(seed: Seed = None, *, threads: int | None = None) -> Generator:
    """Return a Generator, from any seed that `numpy.random.default_rng` takes.

    Given a bit generator or another generator, it shares that one's stream.
    """
    if isinstance(seed, Generator) and threads in (None, seed.threads):
        return seed
    return Generator(bit_generator_for(seed), threads=threads)
