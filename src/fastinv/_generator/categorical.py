"""Generator methods for weighted choices."""

from .base import GeneratorBase


class CategoricalMethods(GeneratorBase):
    __slots__ = ()
