"""What every distribution offers, given its compiled law."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from ._driver.conversion import as_floats, as_shape
from ._driver.evaluate import evaluate, find, quantiles
from ._driver.lazy import lazy
from ._driver.outputs import check_output, output_dtype
from ._driver.seeds import source_for
from ._driver.source import Source
from ._kernels.engines.blocks import Side
from ._kernels.engines.callbacks import CallbackLaw
from ._kernels.engines.law import Law, Quantity
from ._kernels.engines.normal import NORMAL_TAIL
from ._kernels.vector.kernel import Kernel
from ._types import Array, DType, Out, Result, Seed, Size, Values

# An enum's attributes are slow to look up, beside a call on one float.
_LOWER, _UPPER, _CDF, _SF = Side.LOWER, Side.UPPER, Quantity.CDF, Quantity.SF


def _operations() -> ModuleType:
    from . import _transforms  # it builds on this module

    return _transforms


def _operator(ufunc: np.ufunc, *, reflected: bool = False) -> Callable[..., Result]:
    def method(*operands: Any) -> Result:
        return _operations().apply_ufunc(ufunc, operands[::-1] if reflected else operands)

    return method


class Distribution(ABC):
    """An immutable law on the real line. Every method broadcasts its argument."""

    # A subclass supplies these, and the abstract methods, which may overflow silently.
    _law: Law
    _kernel: Kernel  # what draws: the law itself, unless that is written in Python
    _values: tuple[Any, ...] = ()  # of the law's parameters

    @abstractmethod
    def _mean(self) -> Any: ...

    @abstractmethod
    def _std(self) -> Any: ...

    def sample(
        self, size: Size = None, rng: Seed = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw by inversion. `rng` is a seed, a Generator or a `scipy.stats.qmc` engine.

        From an engine of dimension d, n draws have shape (n, d), column j from coordinate j.
        """
        source = getattr(rng, "_source", None)  # the usual case first, for scalar calls
        if type(source) is not Source:
            if is_qmc_engine(rng):
                return self._sample_quasi(size, rng, dtype, out)
            source = source_for(rng)
        return source.sample(self._kernel, self._values, size, dtype, out)

    def ppf(self, u: Values) -> Result:
        """Return the least x with cdf(x) >= u, or NaN where u is outside [0, 1]."""
        return quantiles(self._law, u, _LOWER, self._values)

    def isf(self, q: Values) -> Result:
        """Return ppf(1 - q), without rounding 1 - q."""
        return quantiles(self._law, q, _UPPER, self._values)

    def from_normal(self, z: Values) -> Result:
        """Return ppf(Phi(z)), accurately in both tails."""
        return self._quantiles(evaluate(NORMAL_TAIL, z), Side.SIGNED)

    def cdf(self, x: Values) -> Result:
        """Return P(X <= x)."""
        return find(self._law, self._values, _CDF, x)

    def sf(self, x: Values) -> Result:
        """Return P(X > x), accurately where it is small."""
        return find(self._law, self._values, _SF, x)

    def support(self) -> tuple[Result, Result]:
        """Return the ends of the set that has mass."""
        return self._find(Quantity.LOWER_END, 0.0), self._find(Quantity.UPPER_END, 0.0)

    def mean(self) -> Result:
        """Return the mean: infinite if one tail makes it so, and NaN if both do."""
        with np.errstate(all="ignore"):
            return self._shaped(self._mean())

    def std(self) -> Result:
        """Return the standard deviation."""
        with np.errstate(all="ignore"):
            return self._shaped(self._std())

    def median(self) -> Result:
        """Return ppf(1/2)."""
        return self.ppf(0.5)

    def map(
        self,
        g: Callable[..., Any],
        *,
        inverse: Callable[..., Any] | None = None,
        derivative: Callable[..., Any] | None = None,
    ) -> Result:
        """Return the law of g(X). g need not be monotone, and may be vectorised or take one float.

        `inverse` and `derivative` are checked against g, then replace numerical ones.
        """
        return _operations().apply_function(self, g, inverse, derivative)

    # `out` lets numpy.clip and numpy.round call these two.
    def clip(
        self, low: Values | None = None, high: Values | None = None, out: None = None
    ) -> Result:
        """Return the law of X moved into [low, high]: the mass outside becomes atoms there."""
        return _operations().clip(self, low, high)

    def round(self, decimals: int = 0, out: None = None) -> Result:
        """Return the discrete law of X rounded as by `numpy.round`."""
        return _operations().round_to(self, decimals)

    def truncate(self, low: Values | None = None, high: Values | None = None) -> Result:
        """Return the law of X given that low <= X <= high."""
        return _operations().truncate(self, low, high)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Result:
        is_real = "d" * ufunc.nin + "->d" in ufunc.types and not ufunc.signature
        if method != "__call__" or options or not is_real:
            return NotImplemented
        return _operations().apply_ufunc(ufunc, inputs)

    __add__, __radd__ = _operator(np.add), _operator(np.add, reflected=True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, reflected=True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, reflected=True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, reflected=True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, reflected=True)
    __floordiv__, __mod__ = _operator(np.floor_divide), _operator(np.remainder)
    __neg__, __pos__, __abs__ = _operator(np.negative), _operator(np.positive), _operator(np.abs)
    __round__ = round
    __pandas_priority__ = 5000  # `series + X` is one law, not a Series of them

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that the parameters broadcast to."""
        return np.broadcast_shapes(*map(np.shape, self._values))

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"cannot set {name}: a {type(self).__name__} is immutable")
        super().__setattr__(name, value)

    @property
    def _has_density(self) -> bool:
        return self._law.has_density

    @property
    def _has_atoms(self) -> bool:
        return self._law.has_atoms

    @property
    def _is_integer(self) -> bool:
        return self._kernel.integer

    def _left_of(self, x: Values) -> Result:
        """Return the point at which `cdf` gives P(X < x) and `sf` gives P(X >= x)."""
        x = as_floats(x, "x")
        return np.nextafter(x, -np.inf) if self._has_atoms else x

    def _quantiles(self, p: Values, side: Side, as_drawn: bool = False) -> Result:
        return quantiles(self._law, p, side, self._values, as_drawn)

    def _find(self, quantity: Quantity, x: Values) -> Result:
        return find(self._law, self._values, quantity, x)

    def _at(self, function: Callable[[Array], Array], x: Values) -> Result:
        """Call a NumPy formula quietly, on float64. NaN gives NaN."""
        x = as_floats(x, "x")
        with np.errstate(all="ignore"):
            y = function(x)
        missing = np.isnan(x)
        return (np.where(missing, np.nan, y) if missing.any() else np.asarray(y))[()]

    def _shaped(self, value: Any) -> Result:
        return np.full(self.shape, value, dtype=np.float64)[()]

    def _sample_quasi(self, size: Any, engine: Any, dtype: DType, out: Out) -> Result:
        if size is None and out is not None:
            size = np.shape(out)[:-1]
        points = as_shape(size)
        shape = (*points, engine.d)
        if np.broadcast_shapes(shape, self.shape) != shape:
            raise ValueError(f"parameters of shape {self.shape} do not fit draws of shape {shape}")
        kind = output_dtype(self._is_integer, dtype, out)
        if out is not None:
            check_output(out, shape, kind)
        u = engine.random(int(np.prod(points))).reshape(shape)
        half_step = 2.0 ** -(getattr(engine, "bits", 53) + 1)
        u = np.minimum(np.where(u == 0, half_step, u), 1 - 2.0**-53)
        x = self._quantiles(u, Side.LOWER, as_drawn=True)
        if out is None:
            return x.astype(kind, copy=False)
        out[...] = x
        return out


def is_qmc_engine(rng: Seed) -> bool:
    qmc = sys.modules.get("scipy.stats.qmc")  # no engine exists before that slow import
    return qmc is not None and qmc.QMCEngine in type(rng).__mro__  # quicker than isinstance


class Continuous(Distribution):
    """A law with a density."""

    def pdf(self, x: Values) -> Result:
        """Return the density."""
        return self._find(Quantity.DENSITY, x)

    def logpdf(self, x: Values) -> Result:
        """Return the log of the density, also where the density underflows."""
        return self._find(Quantity.LOG_DENSITY, x)


class Discrete(Distribution):
    """A law made of atoms."""

    def pmf(self, x: Values) -> Result:
        """Return P(X = x)."""
        return self._find(Quantity.MASS, x)

    def logpmf(self, x: Values) -> Result:
        """Return log P(X = x), also where that probability underflows."""
        return self._find(Quantity.LOG_MASS, x)


class InPython(Distribution):
    """A law with no parameters, whose `_kernel` gives the quantiles and whose methods the rest.

    Those work on whole float64 arrays. They may overflow or divide by zero silently, and their
    results at NaN are ignored. It supplies `_logpdf` if Continuous, and `_logpmf` if Discrete.
    """

    @abstractmethod
    def _support(self) -> tuple[Any, Any]: ...

    @abstractmethod
    def _cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def _sf(self, x: Array) -> Array: ...

    def _logpdf(self, x: Array) -> Array:
        return np.full(x.shape, -np.inf)

    def _logpmf(self, x: Array) -> Array:
        return np.full(x.shape, -np.inf)

    def _pdf(self, x: Array) -> Array:
        return np.exp(self._logpdf(x))

    def _pmf(self, x: Array) -> Array:
        return np.exp(self._logpmf(x))

    def ppf(self, u: Values) -> Result:
        return self._quantiles(u, Side.LOWER)

    def isf(self, q: Values) -> Result:
        return self._quantiles(q, Side.UPPER)

    def cdf(self, x: Values) -> Result:
        return self._at(self._cdf, x)

    def sf(self, x: Values) -> Result:
        return self._at(self._sf, x)

    def support(self) -> tuple[Result, Result]:
        with np.errstate(all="ignore"):
            low, high = self._support()
        return self._shaped(low), self._shaped(high)

    def _find(self, quantity: Quantity, x: Values) -> Result:
        functions = {
            Quantity.DENSITY: self._pdf,
            Quantity.LOG_DENSITY: self._logpdf,
            Quantity.MASS: self._pmf,
            Quantity.LOG_MASS: self._logpmf,
        }
        return self._at(functions[quantity], x)

    def _tail(self, x: Array) -> Array:
        """Return the CDF as a signed tail."""
        tail = np.array(self._cdf(x))
        if (upper := tail > 0.5).any():
            tail[upper] = -np.minimum(abs(self._sf(x[upper])), 0.5)
        return tail

    @property
    def _law(self) -> Law:  # type: ignore[override]
        # Not kept, since the cycle would hold a large table until the next garbage collection.
        return CallbackLaw(self, self._kernel, self._real_kernel)

    @property
    def _real_kernel(self) -> Kernel:
        """What gives quantiles that need not fit int64."""
        return self._kernel

    @property
    def _has_density(self) -> bool:
        return not isinstance(self, Discrete)

    @lazy
    def _has_atoms(self) -> bool:
        if not self._has_density:
            return True
        x = self.ppf(np.linspace(0, 1, 2**16 + 1))  # a law from a CDF has one where that jumps
        return bool(np.any(x[1:] == x[:-1]))
