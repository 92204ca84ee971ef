"""Classes that pickle by their public name, so that their files can move.

Setting `__module__` would do that too, but `inspect.getsource` could then not find them.
"""

import copyreg
import sys
from abc import ABCMeta
from collections.abc import Mapping
from typing import Any


class Public(ABCMeta):
    """The metaclass of a class that `fastinv` or `fastinv.flows` may export."""

    # No class is registered as a virtual subclass, and ABCMeta's check is five times as slow.
    __instancecheck__ = type.__instancecheck__

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], **more: Any) -> Any:
        if body.get("__module__", "").startswith("fastinv."):
            inherit_docstrings(body, bases)
        return super().__new__(cls, name, bases, body, **more)


def inherit_docstrings(body: Mapping[str, Any], bases: tuple[type, ...]) -> None:
    """Give an override that has no sections those of the method that it overrides.

    `help` would not find them by itself behind a wrapper, or for a compiled function.
    """
    for name, method in body.items():
        if name.startswith("_") or not hasattr(method, "__code__"):
            continue
        if "---" in (own := method.__doc__ or ""):
            continue
        texts = (getattr(base, name).__doc__ or "" for base in bases if hasattr(base, name))
        if inherited := next(filter(None, texts), ""):
            method.__doc__ = own + "\n" + inherited.partition("\n")[2] if own else inherited


def _by_name(cls: Public) -> Any:
    from pkgutil import resolve_name  # slow to import

    home = cls.__module__.partition("._")[0]  # the public package above a private module
    if cls.__module__.startswith("fastinv.") and getattr(sys.modules[home], cls.__name__, 0) is cls:
        return resolve_name, (f"{home}:{cls.__name__}",)
    return cls.__qualname__  # as for any other class


copyreg.pickle(Public, _by_name)
