"""Where two texts differ."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines both start with, and how many of the rest both end with."""
    most = min(len(old), len(new))
    head = next(compress(count(), map(ne, old, new)), most)
    return head, min(next(compress(count(), map(ne, reversed(old), reversed(new))), most), most - head)


def differing(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """The start and end of each run of old lines, and of the new ones that replace it."""
    head, tail = shared_ends(old, new)  # the matcher is quadratic
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], autojunk=False)
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        if tag != "equal":
            yield head + old_start, head + old_end, head + start, head + end
