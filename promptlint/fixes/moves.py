"""Decides which passages of a request must move, and how far down their block."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from promptlint.fixes import meaning, passages
from promptlint.fixes.carrying import Route
from promptlint.fixes.cuts import Cut, cuts_for
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.sentences import Passage
from promptlint.fixes.written import Reading, Writings
from promptlint.model.findings import Finding
from promptlint.model.layout import Kind, Segment

_SHORT = 120  # characters of stable text between values that are not worth passing


class Move(NamedTuple):
    reading: Reading
    passage: Passage
    cuts: list[Cut]
    route: Route
    goal: int  # where the block's stable text ends
    is_fact: bool  # it may leave the system prompt

    @property
    def is_last(self) -> bool:
        """Whether it is behind the stable text of its block already."""
        return self.passage.start >= self.goal or not self.reading.text[self.passage.end : self.goal].strip()


def moves_for(finding: Finding, writings: Writings) -> list[Move]:
    """The finding's own passage comes first, and must be able to move. Later ones that cannot are left out."""
    layout, first = finding.subjects[0]
    wanted = [value for other, value in finding.subjects if other is layout and value]
    found: list[Move] = []
    for block in layout.blocks:
        own = [value for value in wanted if any(value is segment for segment in block.segments)]
        if block.section == "tools" and first in own:
            raise Unfixable("it is in a tool's definition")
        if own and block.section != "tools" and block.kind == "text":
            found += _in_block(Reading(block, writings), own, first)
    if not found:
        raise Unfixable("it is no part of a text")
    return found


def _in_block(reading: Reading, wanted: Sequence[Segment], first: Segment | None) -> Iterator[Move]:
    text = reading.text
    start = next((at for at, value in reading.values.items() if value in wanted), len(text))
    changing = [at for at, value in reading.values.items() if at >= start and _must_move(value, wanted)]
    found = {at: passages.around(text, at) for at in changing}
    # In a message, a value that is not known is most often more of the input.
    unknown = [
        at for at, value in reading.values.items() if at > start and value.hole and value.hole.kind is Kind.UNKNOWN
    ]
    others = {at: passages.around(text, at) for at in unknown if reading.block.section == "messages"}
    pointers = {at: passages.pointing_at(text, one, _labels(reading, one)) for at, one in found.items()}
    tied = [pointer for own in pointers.values() for pointer in own]
    goal = _end_of_stable_text(text, sorted({*found.values(), *others.values(), *tied}))
    for at, passage in others.items():
        if any(one.start <= passage.start and not text[one.end : passage.start].strip() for one in found.values()):
            found[at] = passage
    chosen: list[Passage] = []
    for at, passage in sorted(found.items()):
        with suppress(*(() if reading.values[at] is first else (Unfixable,))):
            together = [passage, *(one for one in pointers.get(at, ()) if one.start < goal)]
            for one in together:
                passages.check_movable(text, one)
            chosen += together
    for passage in _merged(chosen):
        is_needed = first in reading.values_in(passage) or any(passage.start <= one.start < passage.end for one in tied)
        with suppress(*(() if is_needed else (Unfixable,))):
            cuts = cuts_for(reading, passage)
            bullet = passages.without_bullet(text, passage) - passage.start
            if bullet and cuts[0].written.text.startswith(text[passage.start : passage.start + bullet], cuts[0].start):
                cuts[0] = cuts[0]._replace(bullet=bullet)
            is_pointed_at = any(own for at, own in pointers.items() if passage.start <= at < passage.end)
            is_fact = not is_pointed_at and meaning.is_fact(passage.of(text), reading.values_in(passage))
            yield Move(reading, passage, cuts, Route(reading.writings.codebase, reading, cuts[0]), goal, is_fact)


def _labels(reading: Reading, passage: Passage) -> str:
    return " ".join(value.hole.label for value in reading.values_in(passage) if value.hole)


def _must_move(value: Segment, wanted: Sequence[Segment]) -> bool:
    return value in wanted or bool(value.hole and value.hole.volatility.changes and not value.hole.reused)


def _end_of_stable_text(text: str, of_values: Sequence[Passage]) -> int:
    """What changes at the end of a block stays last, and so does a closing cue."""
    end = cue if (cue := meaning.cue_start(text)) else len(text)
    for passage in of_values[:0:-1]:
        if passage.start > of_values[0].end and len(text[passage.end : end].strip()) < _SHORT:
            end = min(end, passage.start)
    return end


def _merged(found: Sequence[Passage]) -> list[Passage]:
    merged: list[Passage] = []
    for passage in sorted(found):
        if merged and passage.start <= merged[-1].end:
            merged[-1] = Passage(merged[-1].start, max(merged[-1].end, passage.end))
        else:
            merged.append(passage)
    return merged
