"""What every law made from other laws shares: its kind, its sampler and its moments."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from .._analysis.differences import Noise
from .._analysis.moments import Moments
from .._distribution import Continuous, Discrete, Distribution, is_qmc_engine
from .._driver.conversion import to_ndarray as as_array
from .._driver.evaluate import quantiles
from .._driver.lazy import lazy
from .._driver.outputs import check_output, output_dtype
from .._driver.seeds import source_for
from .._families.base import Family
from .._families.closed_forms import Uniform
from .._kernels.engines.blocks import Side
from .._kernels.engines.bounded_table import BoundedTable
from .._kernels.engines.callbacks import Callback
from .._kernels.engines.steps import Steps
from .._kernels.engines.table import Table
from .._kernels.engines.units import UNIT
from .._kernels.vector.kernel import Kernel
from .._numeric.tabulated import MAX_CELLS, Numeric
from .._types import Array, DType, Out, Result, Seed, Size, Values
from .atoms import Atoms, list_atoms
from .intervals import STEP_SLACK, grain, has_density, invert_each
from .inverse import Inverse

Call = tuple[Callable[..., Any], tuple[Any, ...]]

_MOST_UNFIT = 1e-4


class Derived(Numeric):
    """A law made from others. It may have a density, atoms, or both.

    Nothing costly happens until it is needed, since most such laws are steps toward another.
    """

    _has_gaps = True
    _blur = 0.0  # see `intervals.blur`
    _is_direct = False  # whether `_exact` is a formula, and so better than a table for `ppf`

    def __init__(
        self, call: Call, shape: tuple[int, ...], *, density: bool, atoms: bool, integer: bool
    ) -> None:
        """`call` is the public function and the arguments that make this law again."""
        self._call, self._shape, self._atomic, self._integer = call, shape, atoms, integer
        if not (density and atoms):
            self.__class__ = _of_kind(type(self), Continuous if density else Discrete)

    @abstractmethod
    def _find_support(self) -> tuple[Any, Any]: ...

    @abstractmethod
    def _logpdf(self, x: Array) -> Array: ...

    @abstractmethod
    def _log_atoms(self, low: Array, high: Array) -> Array:
        """See `intervals.log_atoms`."""

    def pdf(self, x: Values) -> Result:
        """Return the density, which leaves the atoms out."""
        return self._at(lambda x: np.exp(self._logpdf(x)), x)

    def logpdf(self, x: Values) -> Result:
        """Return the log of the density, also where the density underflows."""
        return self._at(self._logpdf, x)

    def pmf(self, x: Values) -> Result:
        """Return P(X = x)."""
        return self._at(lambda x: np.exp(self._logpmf(x)), x)

    def logpmf(self, x: Values) -> Result:
        """Return log P(X = x)."""
        return self._at(self._logpmf, x)

    def sample(
        self, size: Size = None, rng: Seed = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        one = size is None and out is None and not self._shape
        if is_qmc_engine(rng) or one or self._has_table:
            return super().sample(size, rng, dtype=dtype, out=out)
        kind = output_dtype(self._integer, dtype, out)
        if out is None:
            out = np.empty(self._shape if size is None else size, kind)
        check_output(out, size, kind)
        if np.broadcast_shapes(out.shape, self._shape) != out.shape:
            raise ValueError(f"parameters of shape {self._shape} do not fit a size of {out.shape}")
        u = source_for(rng).sample(UNIT, (), out.shape)
        np.maximum(u, 2.0**-54, out=u)
        out[...] = self._quantiles(u, Side.LOWER, as_drawn=True)
        return out

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def __reduce__(self) -> Call:
        return self._call

    @property
    def _has_atoms(self) -> bool:
        return self._atomic

    @property
    def _is_integer(self) -> bool:
        return self._integer

    def _logpmf(self, x: Array) -> Array:
        return self._log_atoms(x, x)

    @lazy
    def _ends(self) -> tuple[Any, Any]:  # type: ignore[override]
        with np.errstate(all="ignore"):
            low, high = self._find_support()
        return self._shaped(low), self._shaped(high)

    def _exact(self, tails: Array) -> Array:
        """Return the quantiles at signed tails, without a table."""
        targets = tails - STEP_SLACK * abs(tails) * self._atomic
        if self._shape:
            return invert_each(
                lambda x: np.where(tails < 0, -self._sf(x), self._cdf(x)), targets, *self._ends
            )
        return self._inverse(targets)

    @lazy
    def _inverse(self) -> Inverse:
        return Inverse(self)

    @lazy
    def _noise(self) -> Noise:  # type: ignore[override]
        if self._is_direct or not has_density(self):
            return Noise()
        with np.errstate(all="ignore"):
            relative, (lower, upper) = self._inverse.noise()
        most = 2.0**-46 if self._blur else np.inf  # a blur explains the noise, and more tightly
        return Noise(relative, (min(lower, most), min(upper, most)))

    def _formula_noise(self) -> Noise:
        """Return the error of a direct `_exact`, which its table need not beat."""
        return Noise()

    def _drawn(self, tails: Array, as_drawn: bool = True) -> Any:
        with np.errstate(all="ignore"):
            x = np.asarray(self._exact(tails))
        return _as_int64(x) if as_drawn and self._integer else x

    def _quantiles(self, p: Values, side: Side, as_drawn: bool = False) -> Result:
        tails = quantiles(UNIT, p, side)
        inner = np.where(np.isnan(tails), 0.5, tails)
        if self._is_direct or not self._has_table:
            x = self._drawn(inner, as_drawn)
        else:
            kernel = self._kernel if has_density(self) else self._steps(as_drawn and self._integer)
            x = quantiles(kernel, inner, Side.SIGNED, (), as_drawn)
        if not np.isnan(tails).any():
            return np.asarray(x)[()]
        u = quantiles(Uniform._law, p, side, (0.0, 1.0))
        low, high = self._ends
        return np.where(np.isnan(tails), np.where(u == 0, low, np.where(u == 1, high, u)), x)[()]

    @property
    def _has_density(self) -> bool:
        return not isinstance(self, Discrete)

    @lazy
    def _has_table(self) -> bool:
        """Whether a kernel serves nearly all draws, since the rest cost a Python call a block."""
        if self._shape:
            return False
        if isinstance(self._kernel, Table):
            return self._kernel.unfit_mass() < _MOST_UNFIT
        return self._atoms.below + self._atoms.above < _MOST_UNFIT

    @lazy
    def _kernel(self) -> Kernel:  # type: ignore[override]
        if not has_density(self):
            return self._steps(self._integer)
        with np.errstate(all="ignore"):
            noise = self._formula_noise() if self._is_direct else self._noise
            nodes = (
                self._exact if self._is_direct else partial(self._inverse, slack=noise.relative / 4)
            )
            return BoundedTable(
                nodes,
                Callback(self._drawn),
                *self._ends,
                rtol=2.0**-44 if self._blur else 2.0**-50,  # later steps may magnify a blur
                atol=self._blur + 4 * grain(self) + 2e-323,
                tail_rtol=noise.relative,
                tail_atol=noise.absolute,
                max_cells=MAX_CELLS,
            )

    @lazy
    def _atoms(self) -> Atoms:
        with np.errstate(all="ignore"):
            return list_atoms(self, self._exact)

    def _steps(self, integer: bool) -> Kernel:
        """Return a kernel that searches the listed atoms, and solves for any others."""
        kernels = self.__dict__.setdefault("_step_kernels", {})
        if integer not in kernels:
            values, masses, below, above = self._atoms
            fit = abs(values) < (2.0**63 if integer else np.inf)
            if not fit.all():  # leave those to the solver, which raises if one is drawn
                below += masses[~fit & (values < 0)].sum()
                above += masses[~fit & (values > 0)].sum()
            kernels[integer] = Steps(
                np.append(masses[fit], 0),
                below=below,
                above=above,
                values=np.append(values[fit], 0).astype(np.int64 if integer else np.float64),
                beyond=Callback(lambda tails: self._drawn(tails, integer).view(np.float64)),
            )
        kernel: Kernel = kernels[integer]
        return kernel

    def _integrator(self) -> Moments:
        """Limit the integration of moments, where it would search the CDF for endless atoms."""
        law = self
        while law._is_direct and isinstance(inner := getattr(law, "_inner", None), Derived):
            law = inner
        if law._is_direct or has_density(law) or law._has_table:
            return super()._integrator()
        return Moments(self, lambda t: self._quantiles(t, Side.SIGNED), self._noise.absolute, 2**12)

    def _mean(self) -> Any:
        return self._moment("mean")

    def _std(self) -> Any:
        return self._moment("std")

    def _moment(self, name: str) -> Any:
        known = self.__dict__.setdefault("_known_moments", {})
        if name not in known:
            known[name] = self._find_moment(name)
        return known[name]

    def _find_moment(self, name: str) -> Any:
        if self._shape:
            laws = (_element(self, self._shape, index) for index in np.ndindex(self._shape))
            return np.reshape([getattr(law, name)() for law in laws], self._shape)
        if not has_density(self) and self._atoms.complete:
            values, masses, below, above = self._atoms
            mean = masses @ values
            squares = (np.sqrt(masses) * (values - mean)) ** 2
            cut_off = squares[0] * (below > 0) + squares[-1] * (above > 0)
            if cut_off <= 1e-17 * squares.sum() < np.inf:
                return mean if name == "mean" else np.sqrt(squares.sum())
        return super()._mean() if name == "mean" else super()._std()


@cache
def _of_kind(operation: type[Derived], kind: type[Distribution]) -> type[Derived]:
    """Return the subclass for which `isinstance` tells that a law is Continuous, or Discrete."""
    return type(operation.__name__, (operation, kind), {"__module__": operation.__module__})


def _as_int64(x: Array) -> Any:
    if (outside := ~(abs(x) < 2.0**63)).any():
        raise OverflowError(f"a draw of {x[outside][0]} does not fit int64")
    return x.astype(np.int64)


def _element(part: Any, shape: tuple[int, ...], index: tuple[int, ...]) -> Any:
    """Return a law, or an argument of one, with each array parameter replaced by one element."""
    if isinstance(part, Derived | Family) and part.shape:
        build, arguments = part.__reduce__()
        return build(*_element(arguments, shape, index))
    if isinstance(part, tuple):
        return tuple(_element(each, shape, index) for each in part)
    return np.broadcast_to(part, shape)[index] if isinstance(part, np.ndarray) else part


def constant(value: Any, name: str) -> Any:
    """Return a private, read-only copy of real numbers, none of them NaN."""
    array = np.asarray(as_array(value))
    if isinstance(value, int) and array.dtype == object:
        array = array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be real, but is {value!r}")
    array = array.astype(np.int64 if np.can_cast(array.dtype, np.int64) else np.float64)
    require(~np.isnan(array), array, name, "a number")
    array.flags.writeable = False
    return array[()] if array.ndim == 0 else array


def require(valid: Any, values: Any, name: str, rule: str) -> None:
    if not np.all(valid):
        index = np.argwhere(~np.asarray(valid))[0].tolist()
        value = np.broadcast_to(values, np.shape(valid))[tuple(index)]
        raise ValueError(f"{name} must be {rule}, but is {value}{at_index(valid)}")


def at_index(valid: Any) -> str:
    return f" at index {np.argwhere(~valid)[0].tolist()}" if np.ndim(valid) else ""
