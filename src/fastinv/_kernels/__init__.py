"""Compiled kernels. Importing this package picks the CPU target that its modules load from."""

import os

from .cpu import supported_targets

_HERE = os.path.dirname(__file__)

TARGETS = [name for name in supported_targets() if os.path.isdir(os.path.join(_HERE, name))]
TARGET = os.environ.get("FASTINV_ISA") or TARGETS[0]

if TARGET not in TARGETS:
    raise ImportError(
        f"FASTINV_ISA is {TARGET!r}, but this build on this CPU offers only {', '.join(TARGETS)}"
    )
__path__.insert(0, os.path.join(_HERE, TARGET))
