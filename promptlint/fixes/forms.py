"""Puts the sections of one template in another order. What a placeholder brings in stays whole, whatever it is.

The template has the same text and values afterwards, so it does not matter who fills it.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, groupby, takewhile
from typing import NamedTuple

from promptlint.fixes import folding, reordering
from promptlint.fixes.cuts import Cut
from promptlint.fixes.editor import NotThisWay, Unfixable
from promptlint.fixes.moves import Subject, is_among
from promptlint.fixes.patch import Patch
from promptlint.fixes.routes import Route
from promptlint.fixes.sections import Outline
from promptlint.fixes.sentences import CHANGING, GAP, STEADY, Passage
from promptlint.fixes.written import Reading, Written, may_change
from promptlint.model.layout import Segment

_CONTROL = re.compile(r"\{%[-+]?\s*(end)?(\w+).*?%\}|\{\{~?\s*(?:(/)|[#^])\s*([\w.]+).*?\}\}", re.DOTALL)
_TAG = re.compile(r"\{%.*?%\}|\{\{.*?\}\}+|\{#.*?#\}", re.DOTALL)
_TRAILING_SPACE = re.compile(r"[ \t]+(?=\n)")
_DEFINITION = re.compile(r"\{%[-+]?\s*(set|macro|import|from)\b")


class _Part(NamedTuple):
    """A stretch of a template: text that is sent as it stands, or else placeholders and tags."""

    place: Passage
    filling: list[Segment] | None = None


class Form:
    """Raises `Unfixable` if no other order puts stable text ahead of the subject's first value."""

    def __init__(self, subject: Subject, written: Written) -> None:
        self._reading, self._written, self._changing = subject.reading, written, subject.changing()
        controls = list(_controls(written.text))
        self._parts = list(_parts(subject.reading, written, controls))
        shown = list(map(self._shown, self._parts))
        self._starts = [0, *accumulate(map(len, shown))]
        text, holes = "".join(shown), list(self._holes())
        whole = [Passage(*self._starts[at : at + 2]) for at, one in enumerate(self._parts) if one.filling is not None]
        whole += [Passage(self._read_at(start), self._read_at(end - 1) + 1) for start, end in controls]
        steady = [(at, self._may_be_input(one)) for at, one in holes if text[at] == STEADY]
        inputs = [at for at, is_input in steady if is_input and at > text.find(CHANGING)]
        outline = Outline(text, whole, documents=[at for at, is_input in steady if not is_input])
        names = " ".join(one.hole.label for one in self._changing if one.hole)
        moving, goal, self.passed = outline.order(inputs, names)
        self.values = [one for at, one in holes if any(start <= at < end for start, end in moving)]
        if not is_among(self.values, subject.first):
            raise NotThisWay("it is at the end of its own text already")
        if any(start < goal < end for start, end in whole):
            raise Unfixable("it would land behind the cue that closes the message")
        self._cuts = [
            Cut(written, self._written_at(one.start).start, self._written_at(one.end - 1).end, one) for one in moving
        ]
        self._goal = self._written_at(goal - 1).end
        if trailing := _TRAILING_SPACE.match(written.text, self._goal):  # its line stays as it is
            self._goal = trailing.end()

    def reorder(self, patch: Patch) -> None:
        written, cuts = self._written, self._cuts
        if _DEFINITION.search(written.text, cuts[0].start, self._goal):
            raise Unfixable("its template sets a variable among the sections that would change places")
        Route(patch.codebase, self._reading, cuts[0]).check_sent_whole()
        reordering.check_ends_its_list(self._reading, written, self._goal)
        for cut in cuts:
            margin = reordering.margin_for(cut, written, self._goal)
            patch.insert(written, self._goal, [GAP + margin, *reordering.as_written(patch, cut)])
            patch.cut(cut)
        patch.landing = written.root

    def _may_be_input(self, value: Segment) -> bool:
        return may_change(self._reading.block, value) and not (value.hole and value.hole.reused)

    def _shown(self, part: _Part) -> str:
        """As the model reads it, and with the words of the branches that are not taken."""
        code = part.place.of(self._written.text)
        if part.filling is None:
            return code
        marks = (
            CHANGING if is_among(self._changing, one) else STEADY if one.hole else one.text for one in part.filling
        )
        untaken = _TAG.sub("", code).rstrip() if _CONTROL.search(code) else ""
        return ("".join(marks).strip() + untaken).strip() or STEADY

    def _holes(self) -> Iterator[tuple[int, Segment]]:
        for start, part in zip(self._starts, self._parts, strict=False):
            texts = [STEADY if one.hole else one.text for one in part.filling or ()]
            places = accumulate(map(len, texts), initial=start + len("".join(texts).lstrip()) - len("".join(texts)))
            yield from ((at, one) for at, one in zip(places, part.filling or (), strict=False) if one.hole)

    def _written_at(self, index: int) -> Passage:
        number = bisect_right(self._starts, index) - 1
        place, filling = self._parts[number]
        at = place.start + index - self._starts[number]
        return Passage(at, at + 1) if filling is None else place

    def _read_at(self, index: int) -> int:
        return bisect_left(range(self._starts[-1]), index + 1, key=lambda at: self._written_at(at).end)


def forms_for(subject: Subject) -> list[Form]:
    """Of the templates that a value passes through, the one that gains most comes first."""
    found = []
    for written in folding.way_of(subject.reading, subject.first):
        with suppress(Unfixable):
            found.append(Form(subject, written))
    return sorted(found, key=lambda form: -form.passed)


def _parts(reading: Reading, written: Written, controls: Sequence[Passage]) -> Iterator[_Part]:
    places = [_place_of(reading, number, written) for number in range(len(reading.segments))]
    sent = {at for place in places if place for at in range(*place)}
    if not sent:
        raise NotThisWay("it is no part of this template")
    fillings = list(_fillings(reading, written, places))
    for is_sent, group in groupby(range(*_bounds(reading, written, controls)), sent.__contains__):
        start, *rest = group
        whole = Passage(start, start + len(rest) + 1)
        code = whole.of(written.text)
        if is_sent or code.isspace():
            yield _Part(whole)
            continue
        inner = Passage(whole.end - len(code.lstrip()), start + len(code.rstrip()))
        filling = [one for at, own in fillings if start <= at < whole.end for one in own]
        yield from (_Part(Passage(start, inner.start)), _Part(inner, filling), _Part(Passage(inner.end, whole.end)))


def _place_of(reading: Reading, number: int, written: Written) -> Passage | None:
    """Where a template spells out a segment."""
    (start, end), segment = reading.starts[number : number + 2], reading.segments[number]
    if segment.hole or start == end or segment.span.path != written.source.path:
        return None
    first, last = reading.spot(start), reading.spot(end - 1)
    return Passage(first.start, last.end) if first and last and first.written is written else None


def _fillings(
    reading: Reading, written: Written, places: Sequence[Passage | None]
) -> Iterator[tuple[int, list[Segment]]]:
    """What comes in between a template's own segments, and a character of the placeholder that brings it."""

    def at_end(segments: list[Segment]) -> list[Segment]:
        """There, the run goes on with what other texts add."""
        own = list(takewhile(lambda one: not one.hole or written in folding.way_of(reading, one), segments))
        return own[: max((at + 1 for at, one in enumerate(own) if one.hole), default=len(own))]

    for is_own, group in groupby(range(len(places)), lambda number: places[number] is not None):
        run = list(group)
        segments = reading.segments[run[0] : run[-1] + 1]
        ahead, behind = (places[at] if 0 <= at < len(places) else None for at in (run[0] - 1, run[-1] + 1))
        if ahead and not is_own:
            yield ahead.end, segments if behind else at_end(segments)
        elif behind and not is_own:
            yield behind.start - 1, segments


def _controls(text: str) -> Iterator[Passage]:
    """The conditions, loops and other blocks of Jinja and Mustache."""
    opened: dict[str, list[int]] = {}
    for tag in _CONTROL.finditer(text):
        starts = opened.setdefault(tag[2] or tag[4], [])
        if not (tag[1] or tag[3]):
            starts.append(tag.start())
        elif starts:
            yield Passage(starts.pop(), tag.end())


def _bounds(reading: Reading, written: Written, controls: Sequence[Passage]) -> Passage:
    """A file may hold more than this text."""
    if written.root:
        return Passage(0, len(written.text))
    spots = list(filter(None, map(reading.spot, reading.own(written, 0, len(reading.text)))))
    start, end = min(spot.start for spot in spots), max(spot.end for spot in spots)
    start = len(written.text) - len(written.text[start:].lstrip())
    around = [Passage(start, end), *(one for one in controls if one.start < end and start < one.end)]
    return Passage(min(one.start for one in around), max(one.end for one in around))
