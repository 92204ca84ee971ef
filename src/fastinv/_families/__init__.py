"""The named families, one group a file. A class that is defined in one of these is exported."""

# ruff: noqa: F403
from .closed_forms import *
from .discrete import *
from .gamma_beta import *
from .lifetimes import *
from .location_scale import *
from .special import *
