"""Generator methods for the named integer laws."""

from .base import GeneratorBase


class DiscreteMethods(GeneratorBase):
    __slots__ = ()
