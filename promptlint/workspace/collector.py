"""Keeps the garbage collector from walking the lowered files again and again."""

import atexit
import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 600_000
_FEW_OBJECTS = 2_000  # those that are examined soon are still in the processor's cache
_NEVER = 1 << 30
_WORTH_SWEEPING = 3_000_000  # blocks of memory, of some 70 bytes each
_BETWEEN_COUNTS = 0.1  # seconds; a count walks all memory
_kept = sys.getallocatedblocks()  # by the last sweep


@contextmanager
def sparing() -> Iterator[None]:
    """Only new objects are examined. The rest wait for a `sweep`."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_YOUNG_OBJECTS, _NEVER, _NEVER)
    try:
        yield
    finally:
        keep_present()  # or what is left would all be examined at once
        gc.set_threshold(*thresholds)


@contextmanager
def for_one_command() -> Iterator[None]:
    """What is left when the process ends is not examined either."""
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)
    with sparing():
        yield


def keep_present() -> None:
    """What is there now, such as modules and tables, counts as old, and is not examined with the new objects."""
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()


def sweep_recent() -> None:
    """For a moment when no work is under way, so that what survives is what will be kept."""
    young, collections, _ = gc.get_count()
    if young > _FEW_OBJECTS or collections:
        gc.collect(1)


def sweep(is_idle: bool = False) -> None:
    """Frees what earlier runs have left, if that may be much. It starts sooner where nobody waits."""
    global _kept
    if sys.getallocatedblocks() - _kept > _WORTH_SWEEPING / (2 if is_idle else 1):
        gc.collect()
        _kept = sys.getallocatedblocks()


@contextmanager
def all_in_use() -> Iterator[None]:
    """Within the block, what is there already is no reason for a `sweep`."""
    global _kept
    before, _kept = _kept, sys.getallocatedblocks()
    try:
        yield
    finally:
        _kept = before


class Room:
    """So many blocks of memory, beyond those that are in use already."""

    def __init__(self, blocks: float) -> None:
        self.blocks = blocks
        self._before = self._counted = sys.getallocatedblocks()
        self._next_count = 0.0

    @property
    def used(self) -> float:
        if (now := time.monotonic()) >= self._next_count:
            self._counted, self._next_count = sys.getallocatedblocks(), now + _BETWEEN_COUNTS
        return (self._counted - self._before) / self.blocks

    def is_used(self, share: float) -> bool:
        return self.used > share
