"""Keeps the garbage collector from walking the syntax trees again and again."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 400_000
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


@contextmanager
def for_one_command() -> Iterator[None]:
    """What is left when the process ends is not examined either."""
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)
    with sparing():
        yield
