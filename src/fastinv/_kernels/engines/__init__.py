"""Ways to get quantiles that serve any law: tables, curves, searches and solvers."""

from .. import add_target

add_target(__path__)
