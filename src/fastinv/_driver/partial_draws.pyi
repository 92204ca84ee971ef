from ..bit_generator import Xoshiro256x16
from .source import Source

class Rows(Source):
    def __init__(self, bit_generator: Xoshiro256x16, start: int, stop: int) -> None: ...
