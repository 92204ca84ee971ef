"""Generator methods for the Wald, von Mises, non-central and truncated normal laws."""

from .base import GeneratorBase


class SpecialMethods(GeneratorBase):
    __slots__ = ()
