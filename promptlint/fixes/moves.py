"""Decides which passages of a request must move, and how far down their block."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from promptlint.fixes import folding, meaning, passages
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


class Plan(NamedTuple):
    moves: list[Move]
    left: int  # values that must move, and cannot


def plans_for(finding: Finding, writings: Writings) -> list[Plan]:
    """One for each text that the value passes through, the most complete first. Raises `Unfixable` if there is none."""
    layout, first = finding.subjects[0]
    wanted = [value for other, value in finding.subjects if other is layout and value]
    blocks = [block for block in layout.blocks if any(map(partial(_is_among, block.segments), wanted))]
    home = next((block for block in blocks if _is_among(block.segments, first)), None)
    if home and home.section == "tools":
        raise Unfixable("it is in a tool's definition")
    if not first or not home or home.kind != "text":
        raise Unfixable("it is no part of a text")
    later: list[Move] = []
    for block in blocks[blocks.index(home) + 1 :]:
        with suppress(Unfixable):
            own = next(value for value in wanted if _is_among(block.segments, value))
            later += _plans_in(Reading(block, writings), wanted, own)[0].moves if block.kind == "text" else []
    return [Plan([*plan.moves, *later], plan.left) for plan in _plans_in(Reading(home, writings), wanted, first)]


def _is_among(segments: Sequence[Segment], value: Segment | None) -> bool:
    return any(value is segment for segment in segments)


def _plans_in(whole: Reading, wanted: Sequence[Segment], first: Segment) -> list[Plan]:
    plans, refusals = [], []
    for reading in folding.readings(whole, first):
        try:
            moves = list(_in_block(reading, wanted, first))
        except Unfixable as refusal:
            refusals.append(refusal)
            continue
        moved = [value for move in moves for value in reading.values_in(move.passage)]
        plans.append(Plan(moves, sum(not _is_among(moved, value) for value in wanted)))
    if not plans:
        raise refusals[-1]
    return sorted(plans, key=lambda plan: plan.left)


def _in_block(reading: Reading, wanted: Sequence[Segment], first: Segment) -> Iterator[Move]:
    """The first value's passage must be able to move. Later ones that cannot are left out."""
    text, held = reading.text, {at: reading.values_in(Passage(at, at + 1)) for at in reading.values}
    start = next(at for at, values in held.items() if _is_among(values, first))
    changing = [at for at, values in held.items() if at >= start and any(_must_move(one, wanted) for one in values)]
    # In a message, a value that is not known is most often more of the input.
    unknown = [
        at for at, value in reading.values.items() if at > start and value.hole and value.hole.kind is Kind.UNKNOWN
    ]
    inputs = unknown if reading.block.section == "messages" else []
    found = {at: passages.around(text, at) for at in (*changing, *inputs)}
    pointers: dict[int, list[int]] = {}
    movable: set[int] = set()
    for at in sorted(found):
        with suppress(*(() if at == start else (Unfixable,))):
            found[at] = passages.movable(text, at)
            pointers[at] = passages.pointing_at(text, found[at], _labels(reading, found[at]))
            movable.add(at)
    tied = [passages.around(text, pointer) for at in changing for pointer in pointers.get(at, ())]
    goal = _end_of_stable_text(text, _merged([*found.values(), *tied]))
    groups: list[list[Passage]] = []  # each moves whole or not at all
    for at in sorted(movable):
        follows = any(one.start <= at and not text[one.end : found[at].start].strip() for one, *_ in groups)
        with suppress(*(() if at == start else (Unfixable,))):
            if at in changing or follows:
                groups.append([found[at], *(passages.movable(text, one) for one in pointers[at] if one < goal)])
    needed = [passage for group in groups for passage in group if len(group) > 1 or group is groups[0]]
    for passage in _merged([passage for group in groups for passage in group]):
        with suppress(*(() if any(passage.start <= one.start < passage.end for one in needed) else (Unfixable,))):
            cuts = cuts_for(reading, passage)
            bullet = passages.without_bullet(text, passage) - passage.start
            if bullet and cuts[0].written.text.startswith(text[passage.start : passage.start + bullet], cuts[0].start):
                cuts[0] = cuts[0]._replace(bullet=bullet)
            is_pointed_at = any(own for at, own in pointers.items() if passage.start <= at < passage.end)
            is_fact = not is_pointed_at and meaning.is_fact(reading.said(passage), reading.values_in(passage))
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
