"""Generator methods for gamma, beta and the laws made from them."""

from .base import GeneratorBase


class GammaBetaMethods(GeneratorBase):
    __slots__ = ()
