# cython: binding=True
"""Run Python code in IEEE's default mode, and give the caller its own mode and flags back.

The compiled driver does that itself. These serve entry points that also compute in NumPy.
"""

import functools
from types import FunctionType

# Special methods that may compute. The rest of those with an underscore are reached through others.
COMPUTING = frozenset(
    "__init__ __call__ __eq__ __hash__ __repr__ __setitem__ __setstate__ __array_ufunc__ __add__ "
    "__radd__ __sub__ __rsub__ __mul__ __rmul__ __truediv__ __rtruediv__ __pow__ __rpow__ "
    "__floordiv__ __mod__ __neg__ __pos__ __abs__ __round__".split()
)


cdef class DefaultMode:
    """A context manager, for one use."""

    cdef CallersMode mode

    def __enter__(self):
        self.mode = enter_default_mode()

    def __exit__(self, kind, error, traceback):
        restore_mode(self.mode)


def in_default_mode(function):
    """Decorate a function or a method. That adds no Python frame, so warnings keep their place."""

    def guarded(*args, **kwargs):
        cdef CallersMode mode = enter_default_mode()
        try:
            return function(*args, **kwargs)
        finally:
            restore_mode(mode)

    return functools.update_wrapper(guarded, function)


def guard_methods(cls, skip=()):
    """Put a class's own public methods `in_default_mode`, and return the class.

    `skip` names those that only call the driver, and for which every nanosecond counts.
    """
    for name, member in list(vars(cls).items()):
        if name in skip or (name.startswith("_") and name not in COMPUTING):
            continue
        if isinstance(member, FunctionType):
            setattr(cls, name, in_default_mode(member))
        elif isinstance(member, (classmethod, staticmethod)):
            setattr(cls, name, type(member)(in_default_mode(member.__func__)))
        elif isinstance(member, property) and member.fget:
            setattr(cls, name, member.getter(in_default_mode(member.fget)))
    return cls
