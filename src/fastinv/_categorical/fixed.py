"""The Categorical distribution."""

from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._distribution import Discrete, InPython, is_qmc_engine
from .._driver.conversion import as_array, as_floats, as_shape, as_vector
from .._driver.lazy import lazy
from .._driver.outputs import check_output, output_dtype
from .._driver.seeds import source_for
from .._kernels.combinators.atoms import Atoms
from .._kernels.engines.blocks import Side
from .._kernels.engines.steps import Steps
from .._kernels.vector.kernel import Kernel
from .._types import Array, DType, Out, Result, Seed, Size, Values
from .distinct import draw_distinct
from .items import are_numbers, as_items, in_value_order, look_up
from .laws import given_law, masses_of, steps_of

_NEAR_ONE = 1 - 2.0**-8  # up to here, the slack of a step covers the rounding of a probability
_ROUNDING_NEAR_ONE = 2.0**-54
_LEAST_RATIO = 1e-300  # a smaller one may have lost digits to underflow


class Categorical(InPython, Discrete):
    """A law over K items, from `weights` or `logits` that need not be normalised.

    Parameters
    ----------
    weights : array_like of shape (K,), optional
        Finite and >= 0.
    logits : array_like of shape (K,), optional
        In place of `weights`, their logarithms: finite or -inf.
    values : sequence of K items, optional
        The items, in place of 0 to K - 1. Numbers are sorted and equal ones merged. Other values
        are labels: they keep their order, and have `sample`, quantiles and `pmf` but no CDF.

    Examples
    --------
    >>> print(fi.Categorical([3, 1], values=["sun", "rain"]).pmf("rain"))
    0.25
    """

    _name: str  # "weights" or "logits"
    _vector: Array
    _steps: Steps
    _numbers: NDArray[Any] | None = None
    _labels: NDArray[Any] | None = None

    def __init__(
        self, weights: Values | None = None, *, logits: Values | None = None, values: Any = None
    ) -> None:
        given, name = given_law(weights, logits)
        law = as_vector(given, name, 1, values is None)
        if values is not None:
            masses_of(law, logits is not None)  # so that an error has the index as given
            items = as_items(values, len(law))
            if are_numbers(items):
                law, items = in_value_order(law, logits is not None, items)
                self._numbers = items
            else:
                law, items = law.copy(), items.copy()
                self._labels = items
            law.flags.writeable = items.flags.writeable = False
        fields = self.__dict__  # __setattr__ would take longer than all the rest
        fields["_name"], fields["_vector"] = name, law
        fields["_steps"] = steps_of(law, logits is not None, self._numbers)

    @property
    def params(self) -> Mapping[str, NDArray[Any]]:
        """The weights or logits, and any values, as read-only arrays in the law's own order."""
        values = self._numbers if self._labels is None else self._labels
        named = {} if values is None else {"values": values}
        return MappingProxyType({self._name: self._vector, **named})

    def sample(
        self,
        size: Size = None,
        rng: Seed = None,
        replace: bool = True,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw items.

        Parameters
        ----------
        size : int or tuple of ints, optional
            The shape of the draws.
        rng : seed, Generator or scipy.stats.qmc engine, optional
        replace : bool
            If False, each draw is in proportion to the weights of the items still left.
        dtype : dtype, optional
            For numbers only.
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> sorted(fi.Categorical([1, 0, 4]).sample(2, rng=0, replace=False).tolist())
        [0, 2]
        """
        if self._labels is not None:
            return self._sample_labels(self._labels, size, rng, replace, dtype, out)
        if not replace:
            return self._sample_distinct(size, rng, dtype, out)
        if is_qmc_engine(rng):
            return self._sample_quasi(size, rng, dtype, out)
        return source_for(rng).sample(self._steps, (), size, dtype, out)

    def pmf(self, x: Any) -> Result:
        """Return P(X = x)."""
        if self._labels is None:
            return super().pmf(x)
        return self._of_labels(x, self._indices.pmf, np.add)

    def logpmf(self, x: Any) -> Result:
        """Return log P(X = x), also where that probability underflows."""
        if self._labels is None:
            return super().logpmf(x)
        return self._of_labels(x, self._indices.logpmf, np.logaddexp)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self.params), ()

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self.params.items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Categorical):
            return NotImplemented
        ours, theirs = self.params, other.params
        return list(ours) == list(theirs) and all(np.array_equal(ours[k], theirs[k]) for k in ours)

    def __hash__(self) -> int:
        return hash((self._name, len(self._vector), *self._vector[:16].tolist()))

    def _sample_distinct(self, size: Size, rng: Seed, dtype: DType, out: Out) -> Result:
        if is_qmc_engine(rng):
            raise ValueError("a QMC engine cannot draw without replacement")
        kind = output_dtype(self._steps.integer, dtype, out)
        if out is not None:
            check_output(out, size, kind)
            size = out.shape
        logits = self._name == "logits"
        items = draw_distinct(source_for(rng), self._vector, logits, self._name, size, None)
        drawn = np.asarray(self._value_of(items), kind)
        if out is None:
            return drawn.item() if size is None else drawn
        out[...] = drawn
        return out

    # Labels

    @lazy
    def _indices(self) -> "Categorical":
        """The law of the labels' indices, which shares this one's memory."""
        indices = object.__new__(Categorical)
        indices._name, indices._vector, indices._steps = self._name, self._vector, self._steps
        return indices

    def _sample_labels(
        self, labels: NDArray[Any], size: Size, rng: Seed, replace: bool, dtype: DType, out: Out
    ) -> Result:
        if dtype is not None:
            raise TypeError(f"labels are drawn as they are, but dtype is {dtype!r}")
        if not is_qmc_engine(rng):
            draw = partial(self._indices.sample, rng=source_for(rng), replace=replace)
            return look_up(labels, 0, size, out, draw, whole=not replace)
        shape = (*as_shape(size), rng.d)
        return look_up(
            labels,
            0,
            shape if size is not None or out is None else None,
            out,
            lambda shape: self._indices.sample(rng=rng, replace=replace, out=np.empty(shape, int)),
            whole=True,
        )

    def _of_labels(self, x: Any, at_index: Any, merge: np.ufunc) -> Result:
        places = self._places
        if isinstance(x, list):
            wanted = np.fromiter(x, object, len(x))
        elif hasattr(x, "__array__"):
            wanted = as_array(x, "x")
        else:
            return merge.reduce(at_index(places.get(x, [])))
        each = [merge.reduce(at_index(places.get(label, []))) for label in wanted.flat]
        return np.reshape(each, wanted.shape)[()]

    @lazy
    def _places(self) -> dict[Any, list[int]]:
        places: dict[Any, list[int]] = {}
        for index, label in enumerate(self.params["values"]):
            places.setdefault(label, []).append(index)
        return places

    def _quantiles(self, p: Values, side: Side, as_drawn: bool = False) -> Result:
        if self._labels is None:
            x = super()._quantiles(p, side, as_drawn)
            return x if as_drawn or side is Side.SIGNED else self._lowered_near_one(p, side, x)
        items = self._indices._quantiles(p, side)
        if np.isnan(items := np.asarray(items)).any():
            raise ValueError("labels have no quantile at NaN or at a probability outside [0, 1]")
        return self._labels[items.astype(np.intp)[()]]

    def _lowered_near_one(self, p: Values, side: Side, x: Result) -> Result:
        """Let a step meet p if it does within the rounding of p, which there exceeds its slack."""
        if isinstance(p, float) and p <= _NEAR_ONE:
            return x
        p = as_floats(p, "p")
        near = np.flatnonzero(p > _NEAR_ONE)
        near = near[p.flat[near] < 1]
        if not near.size:
            return x
        x, other_tail = np.asarray(x), 1 - p.flat[near]
        if side is Side.LOWER:
            x.flat[near] = super()._quantiles(other_tail + _ROUNDING_NEAR_ONE, Side.UPPER)
        else:
            x.flat[near] = super()._quantiles(other_tail - _ROUNDING_NEAR_ONE, Side.LOWER)
        return x[()]

    def _require_numbers(self) -> None:
        if self._labels is not None:
            raise TypeError("this needs a Categorical of numbers, but its values are labels")

    # Numbers

    @property
    def _kernel(self) -> Kernel:  # type: ignore[override]
        self._require_numbers()
        return self._steps

    def _value_of(self, items: NDArray[Any]) -> Any:
        self._require_numbers()
        return items if self._numbers is None else self._numbers[items]

    def _at(self, function: Callable[[Array], Array], x: Values) -> Result:
        x = as_array(x, "x")
        if self._numbers is None or not x.dtype == self._numbers.dtype == np.int64:
            return super()._at(function, x)
        with np.errstate(all="ignore"):  # as floats, values past 2**53 would not be found
            return np.asarray(function(x))[()]

    def _count_up_to(self, x: Array) -> Any:
        """Return how many values are <= x."""
        self._require_numbers()
        if self._numbers is None:
            return np.fmin(np.fmax(np.floor(x) + 1, 0), len(self._vector)).astype(np.int64)
        if self._numbers.dtype in (np.float64, x.dtype):
            return self._numbers.searchsorted(x, "right")
        # Searching for a float would round the values, and convert all of them on every call.
        whole = np.floor(x).astype(np.int64)
        count = self._numbers.searchsorted(whole, "right")
        return np.where(x >= 2.0**63, len(self._vector), np.where(x < -(2.0**63), 0, count))

    def _cdf(self, x: Array) -> Array:
        return self._steps.mass_before(self._count_up_to(x))

    def _sf(self, x: Array) -> Array:
        return self._steps.mass_from(self._count_up_to(x))

    @lazy
    def _peak(self) -> float:
        return float(self._vector.max())

    @lazy
    def _others(self) -> float:
        """The mass of all but the heaviest item, in units of that one's."""
        masses = self._relative_masses(self._vector)
        masses[masses.argmax()] = 0
        return float(masses.sum())

    def _relative_masses(self, law: Array) -> Array:
        return np.exp(law - self._peak) if self._name == "logits" else law / self._peak

    def _probabilities(self, law: Array) -> Array:
        if self._name == "weights" and self._steps.total < np.inf:
            return law / self._steps.total
        return self._relative_masses(law) / (1 + self._others)

    def _law_at(self, x: Array) -> Array:
        items = np.maximum(self._count_up_to(x) - 1, 0)
        nothing = -np.inf if self._name == "logits" else 0.0
        return np.where(self._value_of(items) == x, self._vector[items], nothing)

    def _pmf(self, x: Array) -> Array:
        return self._probabilities(self._law_at(x))

    def _logpmf(self, x: Array) -> Array:
        law = self._law_at(x)
        if self._name == "logits":
            relative = law - self._peak
        else:
            ratio, apart = law / self._peak, np.log(law) - np.log(self._peak)
            relative = np.where(ratio > _LEAST_RATIO, np.log(ratio), apart)
        return relative - float(np.log1p(self._others))

    @lazy
    def _end_items(self) -> NDArray[Any]:
        has_mass = self._vector > (-np.inf if self._name == "logits" else 0)
        return np.array([has_mass.argmax(), len(has_mass) - 1 - has_mass[::-1].argmax()])

    def _support(self) -> tuple[Any, Any]:
        low, high = self._value_of(self._end_items)
        return low, high

    def _listed_atoms(self) -> Atoms:
        values = 1.0 * self._value_of(np.arange(len(self._vector)))
        return Atoms(values, self._probabilities(self._vector), 0.0, 0.0)

    def _entropy(self) -> Any:
        p = self._probabilities(self._vector)
        if self._labels is not None:
            p = np.array([p[places].sum() for places in self._places.values()])
        return 0 - p[p > 0] @ np.log(p[p > 0])

    def _mean(self) -> Any:
        return (
            self._probabilities(self._vector) * self._value_of(np.arange(len(self._vector)))
        ).sum()

    def _std(self) -> Any:
        # Measured from a value that has mass, and scaled, so that no square overflows or cancels.
        p, values = self._probabilities(self._vector), self._value_of(np.arange(len(self._vector)))
        if values.dtype == np.int64 and int(values[-1]) - int(values[0]) < 2**63:
            values = values - values[p.argmax()]  # before they are rounded
        halves = values / 2 - values[p.argmax()] / 2
        spread = np.sqrt(p) * (halves - (p * halves).sum())
        unit = abs(spread).max()
        return unit and 2 * np.sqrt(((spread / unit) ** 2).sum()) * unit
