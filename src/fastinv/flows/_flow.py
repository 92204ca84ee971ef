"""The law of a standard normal after a chain of layers."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from .._analysis.progress import Progress
from .._distribution import Continuous
from .._families.location_scale import Normal
from .._kernels.engines.blocks import Side
from .._kernels.engines.table import Table
from .._kernels.float_mode import in_default_mode
from .._numeric.tabulated import MAX_CELLS, Numeric
from .._types import Array, Result, Seed, Values
from ._layers import Layer

_NORMAL = Normal()
_ROUNDING = 2.0**-40  # a layer's values may be out of order by this share
_LAYER_SLACK = 0.01  # a layer is checked for a wrong formula, not for its last digits


class Flow(Numeric, Continuous):
    """The law of layers[-1].forward(... layers[0].forward(Z)), for a standard normal Z.

    Parameters
    ----------
    layers : iterable of `fastinv.flows.Layer`
        From the normal to the data. `Flow.fit` finds them from observations.

    Examples
    --------
    >>> print(fi.Flow([fi.flows.HeavyTails(0, 0.2), fi.flows.Affine(3, 2)]).cdf(3))
    0.5
    """

    _ends = (-np.inf, np.inf)

    def __init__(self, layers: Iterable[Layer]) -> None:
        self._layers = tuple(layers)
        for index, layer in enumerate(self._layers):
            if not isinstance(layer, Layer):
                raise TypeError(f"layers[{index}] must be a fastinv.flows.Layer, but is {layer!r}")
        self._check_layers()
        # The tolerance lies just above the rounding that a chain of layers gathers.
        self._kernel = Table(
            self._exact,
            rtol=2.0**-49,
            tail_rtol=2.0**-46,
            max_cells=MAX_CELLS,
        )

    @classmethod
    @in_default_mode
    def fit(cls, data: Values, rng: Seed = None, *, progress: bool | None = None) -> Self:
        """Fit heavy tails, a spline and an affine map to the data, by maximum likelihood.

        Parameters
        ----------
        data : array_like of shape (n,)
            An atom, as in zero-inflated data, is refused with the call that mixes it in.
        rng : seed or Generator, optional
            Tied values are taken as rounded. This spreads them over the interval they stand for.
        progress : bool, optional
            Whether progress goes to stderr. By default it does once a fit has run for two seconds.

        Examples
        --------
        >>> X = fi.Flow.fit(fi.Normal(10, 1).sample(500, rng=0))
        >>> round(X.median())
        10
        """
        from ._fit import fit_layers  # scipy.optimize is slow to import

        with Progress("Flow.fit", progress):
            return cls(fit_layers(data, rng))

    @property
    def layers(self) -> tuple[Layer, ...]:
        """The layers, from the normal to the data."""
        return self._layers

    def from_normal(self, z: Values) -> Result:
        """Return z after every layer."""
        return self._at(lambda z: self._forward(z.copy()), z)

    def to_normal(self, x: Values) -> Result:
        """Return the z that the layers map to x.

        Parameters
        ----------
        x : array_like

        Examples
        --------
        >>> print(fi.Flow([fi.flows.Affine(3, 2)]).to_normal(7))
        2.0
        """
        return self._at(lambda x: self._inverse(x.copy())[0], x)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._layers,)

    def __repr__(self) -> str:
        return f"Flow({list(self._layers)})"

    def _exact(self, tails: Array) -> Array:
        with np.errstate(all="ignore"):
            return self._forward(_NORMAL._quantiles(tails, Side.SIGNED))

    def _forward(self, z: Array) -> Array:
        for layer in self._layers:
            z = layer.forward(z)
        return z

    def _inverse(self, x: Array) -> tuple[Array, Array]:
        total = np.zeros(x.shape)
        for layer in reversed(self._layers):
            x, log_slope = layer.inverse(x)
            total += log_slope
        return x, total

    def _cdf(self, x: Array) -> Result:
        return _NORMAL.cdf(self._inverse(x)[0])

    def _sf(self, x: Array) -> Result:
        return _NORMAL.sf(self._inverse(x)[0])

    def _logpdf(self, x: Array) -> Array:
        z, log_slope = self._inverse(x)
        return np.where(np.isinf(z), -np.inf, _NORMAL.logpdf(z) + log_slope)

    def _check_layers(self) -> None:
        """Refuse a layer whose two methods do not describe one increasing map."""
        z = np.linspace(-2.03, 2.11, 4097)
        for index, layer in enumerate(self._layers):
            with np.errstate(all="ignore"):
                x = layer.forward(z)
                back, log_slope = layer.inverse(x)
                chords = np.log(np.diff(z) / np.diff(x))
                # Medians, because kinks and rounding excuse a few points.
                telling = np.diff(x) > _ROUNDING * abs(x[1:])
                miss = abs(back - z)[1:] / np.diff(z)
                slope_miss = abs(chords - (log_slope[1:] + log_slope[:-1]) / 2)
            name = f"layers[{index}], a {type(layer).__name__},"
            if np.isnan(x).any() or np.any(x[1:] < x[:-1] - _ROUNDING * abs(x[1:])):
                raise ValueError(f"{name} must have a forward that increases")
            if telling.any() and not np.median(miss[telling]) < _LAYER_SLACK:
                raise ValueError(f"{name} must have an inverse that undoes its forward")
            if telling.any() and not np.median(slope_miss[telling]) < _LAYER_SLACK:
                raise ValueError(f"{name} must have an inverse that returns z and log(dz/dx)")
            z = x
