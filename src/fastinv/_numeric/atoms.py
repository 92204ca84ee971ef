"""A law on finitely many listed values."""

from .._categorical import Categorical
from .rebuilt import Rebuilt
from .tabulated import Numeric


class Atoms(Rebuilt, Categorical, Numeric):
    """A Categorical that has a `u_error`, and pickles as the call that made it."""
