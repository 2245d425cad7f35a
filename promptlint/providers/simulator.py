"""What a provider reads from its cache and writes to it. `check`, `cost`, `explain` and fixes all ask here."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from promptlint.model.layout import Marker
from promptlint.providers.arithmetic import cacheable
from promptlint.providers.cache_keys import volatile_key
from promptlint.providers.measure import Mark, Measure, Part, size
from promptlint.providers.model import NOTHING, Range


class CacheUse(NamedTuple):
    """One request, on a cache that the request before it left warm."""

    read: tuple[Part, ...] = ()  # none, if they are certainly under the floor
    matched: Range = NOTHING  # the known text that an entry would hold, floor aside
    tokens: Range = NOTHING  # what the floor and the step leave of that
    written: tuple[Part, ...] = ()  # all that lies ahead of the last write, on a model that writes at markers

    @property
    def reads_history(self) -> bool:
        return any(part.block.kind == "history" for part in self.read)


def simulate(measure: Measure, differs: Callable[[Part], bool] | None = None) -> CacheUse:
    """A call after another of the same prompt. They differ in each per-call part, or where `differs` says."""
    parts = measure.parts[: measure.cacheable_end]
    change = next((p.position for p in parts if differs(p)), len(parts)) if differs else len(measure.shared)
    return _use(measure, change, _last_entry(measure, change))


def simulate_turn(measure: Measure) -> CacheUse:
    """A turn of a conversation after the turn before it. With no history, that is just another call."""
    if (turns := measure.turns) is None:
        return simulate(measure)
    change = next((part.position for part in measure.parts[: turns.position] if measure.per_turn(part)), None)
    if change is None and not turns.block.rewrite and writes(measure, turns) and not measure.passing:
        return _use(measure, turns.position + 1, turns.position + 1)  # the entry that the last turn wrote holds it
    change = turns.position if change is None else change
    return _use(measure, change, _last_entry(measure, change))


def writes(measure: Measure, part: Part) -> bool:
    """Whether a part is written to the cache, by a marker behind it or unasked."""
    if measure.model.activation == "none":
        return False
    return not measure.by_marker or any(mark.end > part.position for mark in measure.marks)


class Cases(NamedTuple):
    """A request whose use of the cache is not known."""

    taken: Measure  # as findings and savings take it
    other: Measure | None = None
    condition: str = ""  # under which the other holds, to follow "if"


def cases(measure: Measure) -> Cases:
    """No saving is claimed for a marker that may be there already. Where sources disagree, the vendor's rule holds."""
    model, explicit = measure.model, [mark for mark in measure.marks if mark.marker]
    if measure.by_marker and measure.may_hide_marker:
        found = Cases(with_markers(measure, split=False), measure, "no marker is added out of sight")
    elif measure.opt_in and not explicit and "activation" in model.disputed:
        found = Cases(measure, with_markers(measure, split=False), f"{model.title} caches without a marker")
    elif measure.marks and not explicit and "default-breakpoint" in model.disputed:
        found = Cases(measure, with_markers(measure, split=False), "the default breakpoint finds the shared text")
    else:
        return Cases(measure)
    assert found.other
    is_same = all(use(found.taken).read == use(found.other).read for use in (simulate, simulate_turn))
    return Cases(measure) if is_same else found


def with_markers(measure: Measure, split: bool = True) -> Measure:
    """A marker ends the shared text and another the history, and none lies behind changing text to no purpose.

    Without `split`, the first goes at the end of a block as the blocks are.
    """
    if not measure.by_marker or measure.model.activation == "none":
        return measure
    shared, parts = measure.markable, measure.parts
    end = len(shared)
    while not split and 0 < end < len(parts) and parts[end - 1].block is parts[end].block:
        end -= 1
    unplaced = Marker(measure.layout.sink, measure.model.dialects[0] if measure.model.dialects else "cache_control")
    marker = next((mark.marker for mark in measure.marks if mark.marker), unplaced)
    marks = {mark.end: mark for mark in measure.marks if mark.end <= len(measure.shared) or measure.turns}
    if end:
        marks.setdefault(end, Mark(end, marker))
    history = measure.history
    if history and not history.block.rewrite and not any(map(measure.per_turn, parts[: history.position])):
        marks.setdefault(history.position + 1, Mark(history.position + 1, marker))
    return replace(measure, marks=tuple(marks[end] for end in sorted(marks)))


def _last_entry(measure: Measure, change: int) -> int:
    """How many parts the longest entry holds that ends ahead of a difference."""
    if not measure.by_marker:
        return change
    return max((mark.end for mark in measure.marks if mark.end <= change), default=0)


def _use(measure: Measure, change: int, end: int) -> CacheUse:
    layout = measure.layout
    if measure.model.activation == "none":
        return CacheUse()
    if measure.tools_vary or layout.cache_created or volatile_key(layout):
        change = end = 0  # each request has a cache to itself
    matched = measure.parts[:end]
    last = measure.marks[-1].end if measure.by_marker and measure.marks else 0
    return CacheUse(
        () if measure.under_floor(matched) else matched,
        size(matched),
        cacheable(measure.model, size(matched)),
        measure.parts[:last] if last > change else (),
    )
