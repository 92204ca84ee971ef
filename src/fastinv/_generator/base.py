"""What the groups of Generator methods share: the source of bits, pickling and spawning."""

import copyreg
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._driver.outputs import check_output
from .._driver.source import Source
from .._types import Size

# For the calls that keep numpy's method, as NUMPY.method(self, ...).
NUMPY: Any = np.random.Generator


class GeneratorBase(np.random.Generator):
    __slots__ = ("_source",)

    def __init__(
        self, bit_generator: np.random.BitGenerator, *, threads: int | None = None
    ) -> None:
        super().__init__(bit_generator)
        self._source = Source(bit_generator, threads)

    @property
    def threads(self) -> int | None:
        """The most threads that a call may use, or None for the default."""
        return self._source.threads or None

    def spawn(self, n_children: int) -> list[Self]:  # type: ignore[override]
        """Return independent child generators, of the same class and thread limit.

        Parameters
        ----------
        n_children : int

        Examples
        --------
        >>> for_gaps, for_services = fi.default_rng(0).spawn(2)
        >>> for_gaps.random() == for_services.random()
        False
        """
        children = [type(self)(bits) for bits in self.bit_generator.spawn(n_children)]
        for child in children:  # the constructor of a subclass may not take `threads`
            child._source = Source(child.bit_generator, self.threads)
        return children

    def _fill(
        self, out: NDArray[Any], size: Size, dtype: DTypeLike, draw: Callable[[Any], Any]
    ) -> NDArray[Any]:
        """Give `out=` to a method that cannot write in place: check it, then copy draw(shape)."""
        check_output(out, size, np.dtype(dtype))
        out[...] = draw(out.shape)
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        # As for ordinary objects, this bypasses the constructor, which a subclass may have changed.
        return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]

    def __getstate__(self) -> Any:
        attributes, slots = object.__getstate__(self)  # type: ignore[misc]
        attributes = (attributes or {}) | slots  # type: ignore[has-type]
        del attributes["_source"]
        return {"bits": self.bit_generator, "threads": self.threads, "attributes": attributes}

    def __setstate__(self, state: Any) -> None:
        if "bit_generator" in state:  # as in numpy, a bit generator's state will do
            self.bit_generator.state = state
            return
        GeneratorBase.__init__(self, state["bits"], threads=state["threads"])
        for name, value in state["attributes"].items():
            setattr(self, name, value)
