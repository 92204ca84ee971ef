"""What every distribution offers, given its compiled law."""

import importlib
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, overload

import numpy as np

from ._driver.conversion import as_floats, as_shape
from ._driver.evaluate import evaluate, find, quantiles, quick_for_floats
from ._driver.lazy import lazy
from ._driver.outputs import check_output, output_dtype
from ._driver.public import Public
from ._driver.quasi import engine_points
from ._driver.quasi import is_qmc_engine as is_qmc_engine
from ._driver.random_states import as_rng
from ._driver.seeds import source_for, unseeded
from ._driver.source import Source
from ._kernels.combinators.log_tails import LogTail
from ._kernels.engines.blocks import Side
from ._kernels.engines.callbacks import CallbackLaw
from ._kernels.engines.law import Law, Quantity
from ._kernels.engines.normal import NORMAL_TAIL
from ._kernels.float_mode import guard_methods, in_default_mode
from ._kernels.vector.kernel import Kernel
from ._types import Array, DType, Number, Out, Result, Seed, Shape, Size, Values


class _OnFirstUse:
    """A module that is imported when one of its names is first read."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        module = importlib.import_module(self._name, __package__)
        return vars(self).setdefault(name, getattr(module, name))


if TYPE_CHECKING:
    from . import _transforms
    from ._analysis import moments, summaries
    from ._kernels.combinators import atoms
    from ._transforms import derived
else:  # the first two build on this module, and the others would slow `import fastinv`
    _transforms, derived = _OnFirstUse("._transforms"), _OnFirstUse("._transforms.derived")
    summaries, moments = _OnFirstUse("._analysis.summaries"), _OnFirstUse("._analysis.moments")
    atoms = _OnFirstUse("._kernels.combinators.atoms")

# An enum's attributes are slow to look up, beside a call on one float.
_LOWER, _UPPER, _CDF, _SF = Side.LOWER, Side.UPPER, Quantity.CDF, Quantity.SF


def _operator(ufunc: np.ufunc, *, reflected: bool = False) -> Callable[..., "Distribution"]:
    def method(*operands: Any) -> Result:
        return _transforms.apply_ufunc(ufunc, operands[::-1] if reflected else operands)

    return method


def _refuse_out(out: Any) -> None:
    if out is not None:
        raise ValueError("out must be None, since the result is a distribution and not an array")


class _AtPoints(Protocol):
    @overload
    def __call__(self, x: Number) -> float: ...
    @overload
    def __call__(self, x: Values) -> Array: ...


class Distribution(metaclass=Public):
    """An immutable law on the real line, with the methods of a frozen SciPy law.

    Every method broadcasts its argument with the parameters. Arithmetic with constants, and numpy's
    ufuncs, give the law of that function of the variable.

    Examples
    --------
    >>> print((2 * fi.Poisson(3) + 1).mean())
    7.0
    """

    # A subclass supplies these, and the abstract methods, which may overflow silently.
    _law: Law
    _kernel: Kernel  # what draws: the law itself, unless that is written in Python
    _values: tuple[Any, ...] = ()  # of the law's parameters

    _uniform_family: ClassVar[Callable[[Array], "Distribution"]]  # Uniform puts itself here

    # Which of these the result of an operation has, a type checker cannot tell.
    pdf: _AtPoints
    logpdf: _AtPoints
    pmf: _AtPoints
    logpmf: _AtPoints

    def __init_subclass__(cls) -> None:
        guard_methods(cls)

    @abstractmethod
    def _mean(self) -> Any: ...

    @abstractmethod
    def _std(self) -> Any: ...

    def _skew_and_kurtosis(self) -> tuple[Any, Any] | None:
        """Return their closed forms, if there are any."""
        return None

    def _entropy(self) -> Any:
        """Return its closed form, or None."""
        return None

    @overload
    def sample(
        self, size: None = None, rng: Seed = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def sample(
        self, size: Shape, rng: Seed = None, *, dtype: None = None, out: None = None
    ) -> Array: ...
    @overload
    def sample(
        self, size: Size = None, rng: Seed = None, *, dtype: DType = None, out: Out = None
    ) -> Any: ...
    def sample(
        self, size: Size = None, rng: Seed = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw by inversion: each value is the quantile of one uniform.

        Parameters
        ----------
        size : int or tuple of ints, optional
            The shape of the result. By default it is that of the parameters.
        rng : seed, Generator or scipy.stats.qmc engine, optional
            From an engine of dimension d, n draws have shape (n, d), column j from coordinate j.
        dtype : dtype, optional
            The type of the result: by default float64, or int64 for an integer law.
        out : ndarray, optional
            An array to fill and return.

        Examples
        --------
        >>> fi.Gamma([1, 2, 3]).sample((5, 3), rng=0).shape
        (5, 3)
        """
        # The usual cases come first, for scalar calls.
        source = unseeded.source if rng is None else getattr(rng, "_source", None)
        if type(source) is not Source:
            if is_qmc_engine(rng):
                return self._sample_quasi(size, rng, dtype, out)
            source = source_for(rng)
        return source.sample(self._kernel, self._values, size, dtype, out)

    @overload
    def rvs(self, size: None = None, random_state: Seed = None) -> float: ...
    @overload
    def rvs(self, size: Shape, random_state: Seed = None) -> Array: ...
    def rvs(self, size: Size = None, random_state: Seed = None) -> Result:
        """Draw as `sample` does, with the arguments of a frozen SciPy law.

        Parameters
        ----------
        size : int or tuple of ints, optional
            The shape of the result. By default it is that of the parameters.
        random_state : seed, RandomState or Generator, optional
            By default, the state that `numpy.random.seed` sets.

        Examples
        --------
        >>> fi.Poisson(4).rvs(3, np.random.RandomState(0)).shape
        (3,)
        """
        rng = as_rng(random_state, size)
        if type(rng) is Source:  # `sample` would add a third to the time of one draw
            return rng.sample(self._kernel, self._values, size)
        return self.sample(size, rng)

    @overload
    def ppf(self, u: Number) -> float: ...
    @overload
    def ppf(self, u: Values) -> Array: ...
    def ppf(self, u: Values) -> Result:
        """Return the least x with cdf(x) >= u.

        Parameters
        ----------
        u : array_like
            The probabilities. Outside [0, 1] the result is NaN.

        Examples
        --------
        >>> print(fi.Poisson(4).ppf([0.05, 0.95]))
        [1. 8.]
        """
        return quantiles(self._law, u, _LOWER, self._values)

    @overload
    def isf(self, q: Number) -> float: ...
    @overload
    def isf(self, q: Values) -> Array: ...
    def isf(self, q: Values) -> Result:
        """Return ppf(1 - q), without rounding 1 - q.

        Parameters
        ----------
        q : array_like
            The probabilities of the upper tail.

        Examples
        --------
        >>> print(fi.Normal().isf(1e-100).round(2))
        21.27
        """
        return quantiles(self._law, q, _UPPER, self._values)

    @overload
    def from_normal(self, z: Number) -> float: ...
    @overload
    def from_normal(self, z: Values) -> Array: ...
    def from_normal(self, z: Values) -> Result:
        """Return ppf(Phi(z)), accurately in both tails.

        Parameters
        ----------
        z : array_like
            Values of a standard normal variable.

        Examples
        --------
        >>> print(fi.Exponential().from_normal(10).round(2))
        53.23
        """
        return self._quantiles(evaluate(NORMAL_TAIL, z), Side.SIGNED)

    @overload
    def cdf(self, x: Number) -> float: ...
    @overload
    def cdf(self, x: Values) -> Array: ...
    @overload
    def cdf(self, x: "Distribution") -> "Distribution": ...
    def cdf(self, x: Any) -> Result:
        """Return P(X <= x).

        Parameters
        ----------
        x : array_like or Distribution
            The points. For a variable, the result is the law of this function of it.

        Examples
        --------
        >>> X = fi.Normal()
        >>> print(X.cdf(0), X.cdf(X))
        0.5 Uniform(low=0.0, high=1.0)
        """
        try:
            return find(self._law, self._values, _CDF, x)
        except TypeError:
            if not isinstance(x, Distribution):
                raise
        return self._law_of(self.cdf, x)

    @overload
    def sf(self, x: Number) -> float: ...
    @overload
    def sf(self, x: Values) -> Array: ...
    @overload
    def sf(self, x: "Distribution") -> "Distribution": ...
    def sf(self, x: Any) -> Result:
        """Return P(X > x), accurately where it is small.

        Parameters
        ----------
        x : array_like or Distribution
            The points. For a variable, the result is the law of this function of it.

        Examples
        --------
        >>> print(f"{fi.Normal().sf(20):.3g}")
        2.75e-89
        """
        try:
            return find(self._law, self._values, _SF, x)
        except TypeError:
            if not isinstance(x, Distribution):
                raise
        return self._law_of(self.sf, x)

    @overload
    def logcdf(self, x: Number) -> float: ...
    @overload
    def logcdf(self, x: Values) -> Array: ...
    def logcdf(self, x: Values) -> Result:
        """Return log P(X <= x), also where that probability underflows.

        Parameters
        ----------
        x : array_like
            The points. They broadcast with the parameters.

        Examples
        --------
        >>> print(fi.Normal().logcdf(-100).round(3))
        -5005.524
        """
        return evaluate(LogTail(self._law, False), x, self._values)

    @overload
    def logsf(self, x: Number) -> float: ...
    @overload
    def logsf(self, x: Values) -> Array: ...
    def logsf(self, x: Values) -> Result:
        """Return log P(X > x), also where that probability underflows.

        Parameters
        ----------
        x : array_like
            The points. They broadcast with the parameters.

        Examples
        --------
        >>> print(fi.Exponential().logsf(1000).round(6))
        -1000.0
        """
        return evaluate(LogTail(self._law, True), x, self._values)

    def support(self) -> tuple[Result, Result]:
        """Return the ends of the set that has mass.

        Examples
        --------
        >>> print(*fi.Binomial(9, 0.5).support())
        0.0 9.0
        """
        return self._find(Quantity.LOWER_END, 0.0), self._find(Quantity.UPPER_END, 0.0)

    def interval(self, confidence: Values) -> tuple[Result, Result]:
        """Return the ends of an interval that leaves the same probability out on each side.

        Parameters
        ----------
        confidence : array_like
            The probability that it holds, in [0, 1].

        Examples
        --------
        >>> print(np.round(fi.Normal().interval(0.95), 2))
        [-1.96  1.96]
        """
        return summaries.interval(self, confidence)

    def mean(self) -> Result:
        """Return the mean: infinite if one tail makes it so, and NaN if both do.

        Examples
        --------
        >>> print(fi.Pareto([1, 3]).mean())
        [inf 0.5]
        """
        with np.errstate(all="ignore"):
            return self._shaped(self._mean())

    def std(self) -> Result:
        """Return the standard deviation.

        Examples
        --------
        >>> print(fi.Poisson(9).std())
        3.0
        """
        with np.errstate(all="ignore"):
            return self._shaped(self._std())

    def var(self) -> Result:
        """Return the variance.

        Examples
        --------
        >>> print(fi.Normal(0, 3).var())
        9.0
        """
        return self.stats("v")

    def median(self) -> Result:
        """Return ppf(1/2).

        Examples
        --------
        >>> print(fi.Uniform(2, 6).median())
        4.0
        """
        return self.ppf(0.5)

    def stats(self, moments: str = "mv") -> Result:
        """Return some of the mean, variance, skewness and excess kurtosis, in that order.

        Parameters
        ----------
        moments : str
            Which of them, by the letters m, v, s and k. One letter gives a value, and more a tuple.

        Examples
        --------
        >>> print(*fi.Exponential().stats("mvsk"))
        1.0 1.0 2.0 6.0
        """
        return summaries.stats(self, moments)

    def moment(self, order: int) -> Result:
        """Return the mean of X**order.

        Parameters
        ----------
        order : int
            The power, >= 0.

        Examples
        --------
        >>> print(fi.Normal().moment(6).round(9))
        15.0
        """
        return summaries.moment(self, order)

    def entropy(self) -> Result:
        """Return the entropy in nats: the mean of -logpdf(X), or of -logpmf(X).

        Examples
        --------
        >>> print(fi.Bernoulli(0.5).entropy().round(4))
        0.6931
        """
        return summaries.entropy(self)

    def expect(
        self,
        func: Callable[..., Any] | None = None,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
    ) -> Result:
        """Return the mean of func(X).

        Parameters
        ----------
        func : callable, optional
            It may be vectorised or take one number. By default it is X itself.
        lb, ub : float, optional
            Count only the values with lb <= X <= ub.
        conditional : bool
            Whether to divide by the probability of those.

        Examples
        --------
        >>> print(fi.Normal().expect(np.cos).round(4))
        0.6065
        """
        if lb is None and ub is None:
            return summaries.expect(self, func)
        return summaries.expect_between(self, func, lb, ub, conditional)

    def map(
        self,
        g: Callable[..., Any],
        *,
        inverse: Callable[..., Any] | None = None,
        derivative: Callable[..., Any] | None = None,
    ) -> "Distribution":
        """Return the law of g(X).

        Parameters
        ----------
        g : callable
            It need not be monotone, and may be vectorised or take one float.
        inverse, derivative : callable, optional
            They are checked against g, then replace numerical ones.

        Examples
        --------
        >>> print(fi.Uniform().map(lambda x: x * x).cdf(0.25).round(9))
        0.5
        """
        return _transforms.apply_function(self, g, inverse, derivative)

    # `out` lets numpy.clip and numpy.round call these two.
    def clip(
        self, low: Values | None = None, high: Values | None = None, out: None = None
    ) -> "Distribution":
        """Return the law of X moved into [low, high]: the mass outside becomes atoms there.

        Parameters
        ----------
        low, high : array_like, optional
            The bounds. None leaves that side open.
        out : None
            `numpy.clip` passes it.

        Examples
        --------
        >>> print(fi.Normal().clip(0).pmf(0))
        0.5
        """
        _refuse_out(out)
        return _transforms.clip(self, low, high)

    def round(self, decimals: int = 0, out: None = None) -> "Distribution":
        """Return the discrete law of X rounded as by `numpy.round`.

        Parameters
        ----------
        decimals : int
            The places to keep after the point.
        out : None
            `numpy.round` passes it.

        Examples
        --------
        >>> print(fi.Normal().round().pmf(0).round(4))
        0.3829
        """
        _refuse_out(out)
        return _transforms.round_to(self, decimals)

    def truncate(self, low: Values | None = None, high: Values | None = None) -> "Distribution":
        """Return the law of X given that low <= X <= high.

        Parameters
        ----------
        low, high : array_like, optional
            The bounds. None leaves that side open.

        Examples
        --------
        >>> print(fi.Poisson(0.1).truncate(1).median())
        1.0
        """
        return _transforms.truncate(self, low, high)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Result:
        is_real = "d" * ufunc.nin + "->d" in ufunc.types and not ufunc.signature
        if method != "__call__" or options or not is_real:
            return NotImplemented
        return _transforms.apply_ufunc(ufunc, inputs)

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

    @lazy
    def u_error(self) -> float:
        """How far `cdf(ppf(u))` is from u at most. It is measured on first use."""
        return float(summaries.measured_u_error(self))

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

    def _log_weight(self, x: Values) -> Result:
        """Return the log of the density or, if there is none, of the mass."""
        return self._find(Quantity.LOG_DENSITY if self._has_density else Quantity.LOG_MASS, x)

    def _element(self, index: tuple[int, ...]) -> "Distribution":
        """Return the law for one set of its array parameters."""
        element: Distribution = derived._element(self, self.shape, index)
        return element

    def _listed_atoms(self) -> "atoms.Atoms":
        return atoms.list_atoms(derived.compiled(self))

    def _integrator(self) -> "moments.Moments":
        return moments.Moments(self, lambda t: self._quantiles(t, Side.SIGNED), (0.0, 0.0))

    def _law_of(self, tail: Callable[[Array], Array], X: "Distribution") -> "Distribution":
        """Return the law of tail(X), where `tail` is this law's `cdf` or `sf`."""
        if self._has_atoms or not (X is self or self == X):
            return X.map(tail)
        return Distribution._uniform_family(np.zeros(self.shape))

    def _shaped(self, value: Any) -> Result:
        return np.full(self.shape, value, dtype=np.float64)[()]

    @in_default_mode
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
        x = self._quantiles(engine_points(engine, points), Side.LOWER, as_drawn=True)
        if out is None:
            return x.astype(kind, copy=False)
        out[...] = x
        return out


# These only call the driver, which enters the default floating-point mode itself.
guard_methods(Distribution, skip=("sample", "rvs", "ppf", "isf", "cdf", "sf"))
for _name, _quantity in (("cdf", _CDF), ("sf", _SF)):
    setattr(Distribution, _name, quick_for_floats(getattr(Distribution, _name), _quantity))


class Continuous(Distribution):
    """A law with a density.

    Examples
    --------
    >>> isinstance(np.exp(fi.Gamma(2)), fi.Continuous)
    True
    """

    @overload
    def pdf(self, x: Number) -> float: ...
    @overload
    def pdf(self, x: Values) -> Array: ...
    def pdf(self, x: Values) -> Result:
        """Return the density.

        Parameters
        ----------
        x : array_like
            The points. They broadcast with the parameters.

        Examples
        --------
        >>> print(fi.Uniform(0, 4).pdf(1))
        0.25
        """
        return self._find(Quantity.DENSITY, x)

    @overload
    def logpdf(self, x: Number) -> float: ...
    @overload
    def logpdf(self, x: Values) -> Array: ...
    def logpdf(self, x: Values) -> Result:
        """Return the log of the density, also where the density underflows.

        Parameters
        ----------
        x : array_like
            The points. They broadcast with the parameters.

        Examples
        --------
        >>> print(fi.Exponential().logpdf(1000))
        -1000.0
        """
        return self._find(Quantity.LOG_DENSITY, x)


class Discrete(Distribution):
    """A law made of atoms.

    Examples
    --------
    >>> isinstance(fi.Gamma(2).round(), fi.Discrete)
    True
    """

    @overload
    def pmf(self, x: Number) -> float: ...
    @overload
    def pmf(self, x: Values) -> Array: ...
    def pmf(self, x: Values) -> Result:
        """Return P(X = x).

        Parameters
        ----------
        x : array_like
            The points. They broadcast with the parameters.

        Examples
        --------
        >>> print(fi.Geometric(0.5).pmf([2, 2.5]).round(4))
        [0.25 0.  ]
        """
        return self._find(Quantity.MASS, x)

    @overload
    def logpmf(self, x: Number) -> float: ...
    @overload
    def logpmf(self, x: Values) -> Array: ...
    def logpmf(self, x: Values) -> Result:
        """Return log P(X = x), also where that probability underflows.

        Parameters
        ----------
        x : array_like
            The points. They broadcast with the parameters.

        Examples
        --------
        >>> print(fi.Poisson(1000).logpmf(0))
        -1000.0
        """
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

    def rvs(self, size: Size = None, random_state: Seed = None) -> Result:
        return self.sample(size, as_rng(random_state, size))  # which a subclass may replace

    def ppf(self, u: Values) -> Result:
        return self._quantiles(u, Side.LOWER)

    def isf(self, q: Values) -> Result:
        return self._quantiles(q, Side.UPPER)

    def cdf(self, x: Any) -> Result:
        return self._law_of(self.cdf, x) if isinstance(x, Distribution) else self._at(self._cdf, x)

    def sf(self, x: Any) -> Result:
        return self._law_of(self.sf, x) if isinstance(x, Distribution) else self._at(self._sf, x)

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
