"""Passes over a row of logits."""

from .. import add_target

add_target(__path__)
