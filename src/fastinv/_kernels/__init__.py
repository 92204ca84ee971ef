"""Compiled kernels. Importing this package picks the CPU target that its modules load from."""

import os

from .cpu import supported_targets

_BITS = os.path.join(os.path.dirname(__file__), "bits")

TARGETS = [name for name in supported_targets() if os.path.isdir(os.path.join(_BITS, name))]
if not TARGETS:
    raise ImportError(
        "this build of fastinv has no target that this CPU runs: build it again with "
        f"FASTINV_TARGETS unset, or with one of {', '.join(supported_targets())}"
    )
TARGET = os.environ.get("FASTINV_ISA") or TARGETS[0]

if TARGET not in TARGETS:
    raise ImportError(
        f"FASTINV_ISA is {TARGET!r}, but this build on this CPU offers only {', '.join(TARGETS)}"
    )


def add_target(path: list[str]) -> None:
    """Let a package, given its `__path__`, find the modules that were built for TARGET."""
    path.insert(0, os.path.join(path[0], TARGET))
