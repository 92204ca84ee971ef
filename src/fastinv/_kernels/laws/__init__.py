"""The named families."""

from .. import add_target

add_target(__path__)
