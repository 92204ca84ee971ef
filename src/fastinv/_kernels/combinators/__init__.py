"""Laws over other laws."""

from .. import add_target

add_target(__path__)
