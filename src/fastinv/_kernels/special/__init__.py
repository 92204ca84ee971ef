"""Special functions on vectors, as inline code."""

from .. import add_target

add_target(__path__)
