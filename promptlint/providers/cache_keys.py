"""Whether a request's `prompt_cache_key` keeps it from sharing a cache with any other."""

import re

from promptlint.config.tables import load_table
from promptlint.model.layout import Hole, Kind, Layout, Segment, Volatility


def volatile_key(layout: Layout) -> Segment | None:
    """The part of the key that is new on every call."""
    return next((s for s in layout.cache_key if s.hole and not s.guard and _is_new_each_call(s.hole)), None)


def _is_new_each_call(hole: Hole) -> bool:
    if hole.volatility is not Volatility.CALL or hole.reused or hole.assumption:
        return False
    if hole.kind in (Kind.IDENTIFIER, Kind.INPUT):
        names = [hole.label, *(step.message for step in hole.trace[:1])]
        return any(re.search(load_table("providers")["cache-keys"]["per-request"], name) for name in names)
    return hole.kind in (Kind.CLOCK, Kind.RANDOM)
