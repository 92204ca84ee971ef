from typing import Any

from .engine import Engine
from .progress import Progress

def verify(
    request: Progress,
    logits: Any,
    tokens: Any,
    masks: Any,
    draft_logits: Any,
    draft_masks: Any,
    drafter: Engine,
) -> list[int]: ...
