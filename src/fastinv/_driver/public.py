"""Classes that pickle by their public name, so that their files can move.

Setting `__module__` would do that too, but `inspect.getsource` could then not find them.
"""

import copyreg
import sys
from abc import ABCMeta
from typing import Any


class Public(ABCMeta):
    """The metaclass of a class that `fastinv` may export."""


def _by_name(cls: Public) -> Any:
    from pkgutil import resolve_name  # slow to import

    is_ours = cls.__module__.startswith("fastinv.")
    if is_ours and getattr(sys.modules["fastinv"], cls.__name__, None) is cls:
        return resolve_name, (f"fastinv:{cls.__name__}",)
    return cls.__qualname__  # as for any other class


copyreg.pickle(Public, _by_name)
