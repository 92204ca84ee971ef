"""A categorical law whose weights change."""

import threading
import weakref
from typing import Any

from .._distribution import is_qmc_engine
from .._driver.public import Public
from .._driver.seeds import source_for
from .._driver.threads import after_fork
from .._kernels.float_mode import guard_methods
from .._types import Array, Out, Result, Seed, Size, Values
from .changing import ChangingWeights
from .fixed import Categorical

_LIVE: "weakref.WeakSet[DynamicCategorical]" = weakref.WeakSet()


def _renew_locks() -> None:
    # A thread that held one is gone after a fork. The weights change only under the GIL, so they
    # are whole.
    for law in _LIVE:
        law._lock = threading.RLock()


after_fork(_renew_locks)


@guard_methods
class DynamicCategorical(metaclass=Public):
    """Weights over the indices 0 to K - 1, with updates and draws in O(log K).

    Rounding errors do not build up over updates. Python threads may share one.

    Parameters
    ----------
    weights : array_like of shape (K,)
        From 0 to 1e290. They may all be zero between draws.

    Examples
    --------
    >>> priorities = fi.DynamicCategorical(np.zeros(100))
    >>> priorities.update(7, 2.5)
    >>> priorities.sample(rng=0)
    7
    """

    def __init__(self, weights: Values) -> None:
        self._changing = ChangingWeights(weights)
        self._lock = threading.RLock()
        _LIVE.add(self)

    def update(self, indices: Values, weights: Values) -> None:
        """Set the weights at these indices. An error changes nothing.

        Parameters
        ----------
        indices : int or array_like of ints
            From 0 to K - 1. The last weight wins where an index repeats.
        weights : array_like
            They broadcast to the shape of `indices`.

        Examples
        --------
        >>> priorities = fi.DynamicCategorical([1, 1, 1])
        >>> priorities.update([0, 2], 5)
        >>> priorities.total
        11.0
        """
        with self._lock:
            self._changing.update(indices, weights)

    def sample(
        self, size: Size = None, rng: Seed = None, replace: bool = True, *, out: Out = None
    ) -> Result:
        """Draw indices in proportion to the current weights.

        Parameters
        ----------
        size : int or tuple of ints, optional
            The shape of the draws.
        rng : seed, Generator or scipy.stats.qmc engine, optional
            An engine costs O(K) a call.
        replace : bool
            If False, each draw is in proportion to the weights of the items still left.
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> fi.DynamicCategorical([0, 2, 0]).sample(3, rng=0)
        array([1, 1, 1])
        """
        if is_qmc_engine(rng):
            return Categorical(self.weights).sample(size, rng, replace, out=out)
        source = source_for(rng)
        with self._lock:
            return self._changing.draw(source, size, out, replace)

    @property
    def total(self) -> float:
        """The sum of the current weights."""
        with self._lock:
            return self._changing.total

    @property
    def weights(self) -> Array:
        """A copy of the current weights."""
        weights: Array = self[:]
        return weights

    def __getitem__(self, indices: Any) -> Result:
        """Return a copy of the current weights at these indices."""
        with self._lock:
            return self._changing.weights[indices].copy()

    def __len__(self) -> int:
        return len(self._changing.weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.weights,)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.weights!r})"
