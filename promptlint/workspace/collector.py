"""Keeps the garbage collector from walking the syntax trees again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 400_000
_WORTH_SWEEPING = 40_000
_NEVER = 1 << 30


@contextmanager
def sparing() -> Iterator[None]:
    """Only new objects are examined. Whoever drops old ones must break their cycles."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_YOUNG_OBJECTS, _NEVER, _NEVER)
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this ages what is left, which would otherwise all be examined at once
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(*thresholds)


def sweep() -> None:
    """For a moment when no work is under way, so that what survives is what will be kept."""
    young, collections, _ = gc.get_count()
    if young > _WORTH_SWEEPING or collections:
        gc.collect(1)
