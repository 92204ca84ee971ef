"""Complete the docstring of a Generator method from that of its family, which holds the facts."""

from collections.abc import Callable
from typing import Any, TypeVar

Method = TypeVar("Method", bound=Callable[..., Any])

_COMMON = {
    "size": "size : int or tuple of ints, optional\n"
    "    The shape of the draws. By default, that of `out` or of the parameters.",
    "dtype": "dtype : {numpy.float64, numpy.float32}, optional\n"
    "    A float32 draw is the float64 draw, rounded.",
    "method": "method : {'zig', 'inv'}, optional\n    Either one inverts.",
    "out": "out : ndarray, optional\n    A contiguous array to fill.",
}
_STANDARD = {"loc": "loc is 0", "scale": "scale is 1"}


def draws_from(family: Any, example: str = "") -> Callable[[Method], Method]:
    """`example` is arguments for the method, as they are typed."""

    def document(method: Method) -> Method:
        names = _arguments(method)
        facts = family._facts(names)
        fixed = [_STANDARD[name] for name in _arguments(family.__init__) if name not in names]
        here = f"\nHere {' and '.join(fixed)}." if fixed else ""
        parameters = [facts["Parameters"], *(_COMMON[name] for name in names if name in _COMMON)]
        call = f"{method.__name__}({example}{', ' if example else ''}size=(2, 3))"
        sections = {
            "Parameters": "\n".join(filter(None, parameters)),
            "Returns": "scalar or ndarray\n    A scalar if nothing gives the draws a shape.",
            "See Also": f"fastinv.{family.__name__} : Its quantiles, CDF and moments.",
            "Notes": facts["Notes"] + here,
            "Examples": f">>> fi.default_rng(0).{call}.shape\n(2, 3)",
        }
        summary = "\n".join(map(str.strip, (method.__doc__ or "").strip().splitlines()))
        method.__doc__ = summary + "".join(
            f"\n\n{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items()
        )
        return method

    return document


def _arguments(function: Any) -> tuple[str, ...]:
    code = getattr(function, "__wrapped__", function).__code__
    names: tuple[str, ...] = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    return names
