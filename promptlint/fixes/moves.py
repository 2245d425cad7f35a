"""Decides which passages of a request must move, and how far down their block."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import dropwhile, product
from typing import NamedTuple

from promptlint.fixes import folding, meaning, passages, sections, structures
from promptlint.fixes.cuts import Cut, cuts_for
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.routes import Route
from promptlint.fixes.sentences import Passage
from promptlint.fixes.written import Reading, Writings
from promptlint.ir.nodes import Node
from promptlint.model.findings import Finding
from promptlint.model.layout import Kind, Layout, Segment

_SHORT = 120  # characters of stable text between values that are not worth passing
_LONG = 3000  # characters that may fill a floor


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

    @property
    def leaves_its_record(self) -> bool:
        """Whether rows of other data stay behind, which may well change too."""
        return structures.record(self.reading.text, self.passage) != self.passage

    def holds(self, kind: Kind) -> bool:
        return any(one.hole and one.hole.kind is kind for one in self.reading.values_in(self.passage))

    def is_in_tail(self, node: Node) -> bool:
        """Whether some code gives what stays last in the block."""
        text = self.reading.text
        placed = zip(self.reading.starts, self.reading.segments, strict=False)
        starts = [at for at, one in placed if node.span.contains(one.span) and (one.hole or one.text.strip())]
        return bool(starts) and bool(text[self.goal :].strip()) and starts[0] >= len(text[: self.goal].rstrip())


class Plan(NamedTuple):
    moves: list[Move]
    left: int  # values that must move, and cannot


class Subject(NamedTuple):
    """A block, the values that a finding wants moved, and the one that it is about."""

    reading: Reading
    wanted: Sequence[Segment]
    first: Segment

    def changing(self) -> list[Segment]:
        """The block's values that must move: from the first on, or from unknown data ahead of that."""

        def is_ahead(value: Segment) -> bool:
            return value is not self.first and not (is_among(self.wanted, value) and _may_be_input(self.reading, value))

        return [one for one in dropwhile(is_ahead, self.reading.block.segments) if _must_move(one, self.wanted)]


class _Grain(NamedTuple):
    """How much text moves with a value."""

    around: Callable[[str, int], Passage]
    movable: Callable[[str, int], Passage]


_SENTENCES = _Grain(passages.around, passages.movable)
_RECORDS = _Grain(passages.around_record, passages.movable_record)
_SECTIONS = _Grain(sections.around, sections.movable)


def subject_of(finding: Finding, writings: Writings) -> Subject:
    """Raises `Unfixable`."""
    layout, first = finding.subjects[0]
    home = next((block for block in layout.blocks if is_among(block.segments, first)), None)
    if home and home.section == "tools":
        raise Unfixable("it is in the response schema" if home.role == "schema" else "it is in a tool's definition")
    if not first or not home or home.kind != "text":
        raise Unfixable("it is no part of a text")
    return Subject(Reading(home, writings), [one for other, one in finding.subjects if other is layout and one], first)


def plans_for(subject: Subject, layout: Layout) -> list[Plan]:
    """One for each text that the value passes through, the most complete first. Raises `Unfixable` if there is none."""
    home, wanted, _ = subject
    later: list[Move] = []
    for block in list(dropwhile(lambda block: block is not home.block, layout.blocks))[1:]:
        own = next((value for value in wanted if is_among(block.segments, value)), None)
        with suppress(Unfixable):
            if own and block.kind == "text":
                later += _plans_in(Subject(Reading(block, home.writings), wanted, own))[0].moves
    return [Plan([*plan.moves, *later], plan.left) for plan in _plans_in(subject)]


def is_among(segments: Sequence[Segment], value: Segment | None) -> bool:
    return any(value is segment for segment in segments)


def _plans_in(subject: Subject) -> list[Plan]:
    """A message is most often a form, whose sections move whole. A system prompt may give up a single fact."""
    whole, wanted, first = subject
    plans, refusals, readings = list[Plan](), [], list(folding.readings(whole, first))
    grains = (_SECTIONS, _RECORDS) if whole.block.section == "messages" else (_SENTENCES, _RECORDS, _SECTIONS)
    for grain, reading in product(grains, readings):
        try:
            moves = _in_block(reading, subject, grain)
        except Unfixable as refusal:
            refusals += [refusal] * (grain is _RECORDS)
            continue
        moved = [value for move in moves for value in reading.values_in(move.passage)]
        plan = Plan(moves, sum(not is_among(moved, value) for value in wanted))
        plans += [plan] * (_passages_of(plan) not in map(_passages_of, plans))
    if not plans:
        raise refusals[-1]
    return sorted(plans, key=lambda plan: plan.left)


def _passages_of(plan: Plan) -> list[tuple[Reading, Passage]]:
    return [(move.reading, move.passage) for move in plan.moves]


def _in_block(reading: Reading, subject: Subject, grain: _Grain) -> list[Move]:
    """The first value's passage must be able to move, and so must each that stands ahead of most of the text."""
    text, held = reading.text, {at: reading.values_in(Passage(at, at + 1)) for at in reading.values}
    wanted, to_move = subject.wanted, subject.changing()
    own = next(at for at, values in held.items() if is_among(values, subject.first))
    changing = [at for at, values in held.items() if any(is_among(to_move, one) for one in values)]
    start = min([own, *changing])
    inputs = [at for at, value in reading.values.items() if at > start and _may_be_input(reading, value)]
    found = {at: grain.around(text, at) for at in sorted({*changing, *inputs})}
    refusals: dict[int, Unfixable] = {}
    pointers: dict[int, list[int]] = {}
    for at in found:
        with _noting(refusals, [at]):
            found[at] = grain.movable(text, at)
            pointers[at] = passages.pointing_at(text, found[at], _labels(reading, found[at]))
    tied = [grain.around(text, pointer) for at in changing for pointer in pointers.get(at, ())]
    goal = _end_of_stable_text(text, _merged([*found.values(), *tied]))
    groups: dict[int, list[Passage]] = {}  # each moves whole or not at all
    for at in pointers:
        follows = any(not text[one.end : found[at].start].strip() for one, *_ in groups.values())
        with _noting(refusals, [at]):
            if at in changing or follows:
                pointing = [grain.movable(text, one) for one in pointers[at] if one < goal]
                _check_go_along(text, pointing, [*found.values()])
                groups[at] = [found[at], *pointing]
    moves, chosen = [], [passage for group in groups.values() for passage in group]
    headed = [sections.around(text, one.start) for one in chosen if text.startswith("##", one.start)]
    chosen = _merged([*chosen, *headed], text)  # subsections that each give a value stay together
    for passage in chosen:
        owners = [at for at, group in groups.items() if any(passage.start <= one.start < passage.end for one in group)]
        with _noting(refusals, owners):
            _check_leaves_sense(reading, passage, goal, chosen)
            moves.append(_move(reading, passage, goal, is_pointed_at=any(pointers[at] for at in owners)))
    for at, refusal in sorted(refusals.items()):
        if at in (start, own) or len(groups.get(at, ())) > 1:
            raise refusal
        if any(is_among(wanted, value) for value in held[at]) and not passes_most(text, start, at, goal, chosen):
            label = next(one.hole.label for one in held[at] if one.hole and is_among(wanted, one))
            raise Unfixable(f"`{label}` would have to move too, and {refusal}")
    _check_keep_sections(text, [move for move in moves if not move.is_last])
    return moves


def _check_keep_sections(text: str, moves: Sequence[Move]) -> None:
    """A fact reads the same anywhere, and so may one instruction. Several would be a heap without headings."""
    if sum(not move.is_fact and structures.is_part_of_section(text, move.passage) for move in moves) > 1:
        raise Unfixable("its values are spread over the instructions of several sections")


def _check_go_along(text: str, pointing: Sequence[Passage], of_values: Sequence[Passage]) -> None:
    """What points at a value goes with it, unless that would tear it out of a later section."""
    moving = _merged([*pointing, *of_values])
    for passage in pointing:
        is_next = any(
            one.start <= passage.start and not text[one.end : passage.start].strip() for one in moving if one != passage
        )
        if not (is_next or structures.stands_alone(text, passage)):
            raise Unfixable("the text behind it speaks of it as being above")


def _check_leaves_sense(reading: Reading, passage: Passage, goal: int, chosen: Sequence[Passage]) -> None:
    """Passages that were joined may have taken in text which nobody has checked."""
    text = reading.text
    passages.check_gives_no_role(text[: passage.start], reading.said(passage))
    for pointer in passages.pointing_at(text, passage, _labels(reading, passage)):
        if pointer < goal and not any(one.start <= pointer < one.end for one in chosen):
            raise Unfixable("the text behind it speaks of it as being above")
    if reading.block.section == "messages" and structures.is_enclosed(text[:goal], passage):
        raise Unfixable("it would leave the tags that say what it is")
    if passage.end < goal:
        passages.check_can_land(text, passage, goal, reading.said(passage))
    is_within = text[goal:].strip() and structures.paragraphs(text, Passage(goal, goal + 1)).start < goal
    if passage.end < goal and is_within and text.startswith("#", passage.start) and goal != meaning.cue_start(text):
        raise Unfixable("its heading would land within another section")
    if passage.end < goal and passages.tears_section(text, passage):
        raise Unfixable("the rest of its section would be left without its heading")


def passes_most(text: str, start: int, stop: int, goal: int, leaving: Sequence[Passage] = ()) -> bool:
    """Whether a value that gets only as far as `stop` may be worth a proof."""

    def stable(first: int, last: int) -> int:
        return last - first - sum(max(0, min(last, one.end) - max(first, one.start)) for one in leaving)

    return stable(start, stop) >= min(stable(stop, goal) - 3 * _SHORT, _LONG)


@contextmanager
def _noting(refusals: dict[int, Unfixable], values: Sequence[int]) -> Iterator[None]:
    try:
        yield
    except Unfixable as refusal:
        refusals.update(dict.fromkeys(values, refusal))


def _move(reading: Reading, passage: Passage, goal: int, is_pointed_at: bool) -> Move:
    cuts = cuts_for(reading, passage)
    bullet = reading.text[passage.start : passages.without_bullet(reading.text, passage)]
    if bullet and cuts[0].written.text.startswith(bullet, cuts[0].start):
        cuts[0] = cuts[0]._replace(bullet=len(bullet))
    is_pointed_at = is_pointed_at or passages.is_said_to_be_here(reading.text, passage)
    is_fact = not is_pointed_at and meaning.is_fact(reading.said(passage), reading.values_in(passage))
    return Move(reading, passage, cuts, Route(reading.writings.codebase, reading, cuts[0]), goal, is_fact)


def _may_be_input(reading: Reading, value: Segment) -> bool:
    """In a message, a value that is not known is most often more of the input."""
    return reading.block.section == "messages" and value.hole is not None and value.hole.kind is Kind.UNKNOWN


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


def _merged(found: Sequence[Passage], text: str = "") -> list[Passage]:
    """With `text`, sections that follow each other become one as well."""
    merged: list[Passage] = []
    for passage in sorted(found):
        is_next = merged and text.startswith("#", passage.start) and text.startswith("#", merged[-1].start)
        if merged and (passage.start <= merged[-1].end or (is_next and text[merged[-1].end : passage.start].isspace())):
            merged[-1] = Passage(merged[-1].start, max(merged[-1].end, passage.end))
        else:
            merged.append(passage)
    return merged
