"""A named family: a kernel's parameters, checked and kept."""

import math
import re
import sys
from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .._distribution import Continuous, Discrete, Distribution
from .._driver.arguments import checked
from .._kernels.combinators.composed import Composed
from .._kernels.combinators.formulas import Formula
from .._kernels.combinators.mapped import Mapped
from .._kernels.combinators.member import Member
from .._kernels.vector.kernel import Domain, Kernel, Parameter
from .._types import DType, Out, Seed, Shape, Size, Values
from .moments import Summary

FAMILIES: dict[str, type["Family"]] = {}  # every public one, by name

LOC = Parameter("loc", Domain("finite", -sys.float_info.max, sys.float_info.max))
SCALE = Parameter("scale", Domain("finite and > 0", math.ulp(0), sys.float_info.max))
ADD, MULTIPLY = Formula("add"), Formula("multiply")
_NEUTRAL = {"loc": 0.0, "scale": 1.0}


class Twin(NamedTuple):
    """The same family in scipy.stats.

    `convert` turns SciPy's shapes, and its `loc` and `scale` if it names them, into our arguments.
    None means that they are the same. The benchmark times `rvs` at any `example` of the shapes.
    """

    name: str
    convert: Callable[..., tuple[Any, ...]] | None = None
    example: tuple[float, ...] | None = None


class Family(Distribution):
    """Subclasses name their `_law` and pass its parameters on from a typed `__init__`."""

    _signature: ClassVar[Kernel]  # has the parameters of the class: by default, the law's
    _twin: ClassVar[Twin | None] = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__module__.startswith("fastinv._") and "_twin" in vars(cls):
            FAMILIES[cls.__name__] = cls
        if "_law" in vars(cls):
            cls._kernel, cls._signature = cls._law, vars(cls).get("_signature", cls._law)

    def __init__(self, *values: Values) -> None:
        self.__dict__["_values"] = checked(self._law, values)  # __setattr__ would take as long

    @property
    def params(self) -> Mapping[str, Any]:
        """The parameters by name, as numpy scalars or read-only arrays."""
        return MappingProxyType(dict(zip(self._names(), self._arguments, strict=True)))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that the parameters broadcast to."""
        return np.broadcast_shapes(*map(np.shape, self._arguments))

    @property
    def _arguments(self) -> tuple[Any, ...]:
        """The values of the parameters of the class."""
        return self._values

    @property
    def _has_atoms(self) -> bool:
        return self._law.has_atoms or bool(np.any(np.equal(*self.support())))  # a scale of 0

    @classmethod
    def _names(cls) -> list[str]:
        return [parameter.name for parameter in cls._signature.parameters]

    @classmethod
    def _facts(cls, names: Collection[str] | None = None) -> dict[str, str]:
        """Return the docstring's sections, with the parameters so named: by default the law's."""
        names = [parameter.name for parameter in cls._law.parameters] if names is None else names
        first, _, rest = (cls.__doc__ or "").partition("\n")  # python -OO drops docstrings
        margin = re.match(r"\n*( *)", rest)[1]  # type: ignore[index]
        parts = re.split(r"^(\w+)\n-+\n", re.sub(f"(?m)^{margin}", "", rest), flags=re.MULTILINE)
        facts = {"Summary": first, "Parameters": "", "Notes": ""}
        facts |= zip(parts[1::2], map(str.strip, parts[2::2]), strict=True)
        entries = re.split(r"\n(?=\w)", facts["Parameters"])
        wanted = (entry for entry in entries if re.split(r"\W", entry)[0] in names)
        return facts | {"Parameters": "\n".join(wanted)}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        shown = (f"{k}={v if np.ndim(v) == 0 else repr(v)}" for k, v in self.params.items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Family) or type(other) is not type(self):
            return NotImplemented
        return all(map(np.array_equal, self._arguments, other._arguments))

    def __hash__(self) -> int:
        return hash((type(self), *(tuple(np.ravel(value).tolist()) for value in self._arguments)))


class Counts(Family, Discrete):
    """A family on the integers."""

    if TYPE_CHECKING:

        @overload  # type: ignore[override, no-overload-impl]
        def sample(
            self, size: None = None, rng: Seed = None, *, dtype: DType = None, out: None = None
        ) -> int: ...
        @overload
        def sample(
            self, size: Shape, rng: Seed = None, *, dtype: None = None, out: None = None
        ) -> NDArray[np.int64]: ...
        @overload
        def sample(
            self, size: Size = None, rng: Seed = None, *, dtype: DType = None, out: Out = None
        ) -> NDArray[Any]: ...
        @overload  # type: ignore[override, no-overload-impl]
        def rvs(self, size: None = None, random_state: Seed = None) -> int: ...
        @overload
        def rvs(self, size: Shape, random_state: Seed = None) -> NDArray[np.int64]: ...


class LocationScale(Family, Continuous):
    """Subclasses describe the standard law, which any `loc` shifts and any `scale` stretches."""

    @property
    def _standard(self) -> Summary:
        raise NotImplementedError

    @property
    def _standard_entropy(self) -> Any:
        return None

    def _argument(self, name: str) -> Any:
        return self.params.get(name, _NEUTRAL[name])

    def _mean(self) -> Any:
        scale = self._argument("scale")
        return self._argument("loc") + np.where(scale, scale * self._standard.mean, 0)

    def _std(self) -> Any:
        scale = self._argument("scale")
        return np.where(scale, scale * self._standard.std, 0)

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        return self._standard[2:]

    def _entropy(self) -> Any:
        standard = self._standard_entropy
        return None if standard is None else standard + np.log(self._argument("scale"))


def signature(*parameters: Parameter) -> Kernel:
    """Return what checks the parameters of a class, where they are not those of its law."""
    return Kernel(*parameters)


class Combined(LocationScale):
    """A family that is a combinator over another's kernel. It holds its `_law` itself."""

    _given: tuple[Any, ...]

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return self._given

    def _check(self, *values: Values) -> tuple[Any, ...]:
        given: tuple[Any, ...] = checked(self._signature, values)
        self.__dict__["_given"] = given
        return given

    def _become(self, law: Composed) -> None:
        fields = self.__dict__
        fields["_law"] = fields["_kernel"] = law.finish()

    @property
    def _has_atoms(self) -> bool:
        return False


def mapped(law: Composed, formula: Formula, *constants: Any) -> Composed:
    return Mapped(law, formula, constants, False)


def _is_neutral(name: str, value: Any) -> bool:
    return isinstance(value, float) and _NEUTRAL.get(name) == float(value)


class _Params(dict[str, Any]):
    """Parameters, and some more that can be read but are not listed."""

    unlisted: dict[str, Any]

    def __missing__(self, name: str) -> Any:
        return self.unlisted[name]


class Relocated(Combined):
    """A family whose kernel has no `loc` or `scale`, as numpy's method has none."""

    def __init__(self, *values: Values) -> None:
        given, count = self._check(*values), len(self._law.parameters)
        loc, scale = given[count] if len(given) - count == 2 else 0.0, given[-1]
        stays, keeps_size = _is_neutral("loc", loc), _is_neutral("scale", scale)
        if stays and keeps_size:
            self.__dict__["_values"] = given[:count]
            return
        law: Composed = Member(self._law, given[:count])
        law = law if keeps_size else mapped(law, MULTIPLY, scale)
        self._become(law if stays else mapped(law, ADD, loc))

    @property
    def params(self) -> Mapping[str, Any]:
        """The parameters by name. A `loc` of 0 or a `scale` of 1 can be read but is not listed."""
        every = dict(super().params)
        listed = _Params({k: v for k, v in every.items() if not _is_neutral(k, v)})
        listed.unlisted = every
        return MappingProxyType(listed)
