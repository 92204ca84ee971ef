"""The stream of random words."""

from .. import add_target

add_target(__path__)
