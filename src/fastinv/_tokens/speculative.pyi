from typing import Any

from .._types import Result

def speculative_accept(
    target_probs: Any, draft_probs: Any, tokens: Any, rng: Any = None
) -> Result: ...
