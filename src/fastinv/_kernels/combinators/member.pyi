from typing import Any

from ..engines.law import Law
from .composed import Composed

POINT: Law

class Member(Composed):
    def __init__(
        self,
        law: Law,
        values: tuple[Any, ...],
        traits: tuple[bool, bool, bool, bool] | None = None,
        tail_noise: tuple[float, tuple[float, float]] | None = None,
    ) -> None: ...

class InvertedMember(Member):
    def __init__(
        self,
        law: Law,
        traits: tuple[bool, bool, bool, bool],
        tail_noise: tuple[float, tuple[float, float]],
    ) -> None: ...
