"""Matches a passage, as the model reads it, to the code that writes it, and takes it out."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from promptlint.fixes import jinja, lists, messages, prose
from promptlint.fixes.code import Site, Unfixable, entry, key_of, last_name
from promptlint.fixes.patch import Patch
from promptlint.fixes.prose import CHANGING, STEADY, Passage
from promptlint.fixes.snippets import Value
from promptlint.fixes.written import Atom, Written
from promptlint.model.layout import Block, Kind, Segment
from promptlint.model.spans import Span

MAX_CHARACTERS = 500_000
_DATA = (Kind.INPUT, Kind.ITEM, Kind.RETRIEVAL, Kind.HISTORY)


class PartOfMore(Unfixable):
    """The whole expression belongs to a passage that is put together further out."""

    def __init__(self, reason: str, root: Site | None) -> None:
        super().__init__(reason)
        self.root = root


class Reading(NamedTuple):
    """A block's text, with the segment that each character comes from."""

    text: str
    segments: Sequence[Segment]
    is_collapsed: bool = False  # a value may then bring some of the space around it

    def index(self, segment: Segment) -> int:  # type: ignore[override]
        return next(at for at, other in enumerate(self.segments) if other.span == segment.span and other == segment)

    def collapsed(self, start: int, end: int, value: Segment) -> "Reading":
        text, segments, _ = self
        return Reading(f"{text[:start]}{CHANGING}{text[end:]}", [*segments[:start], value, *segments[end:]], True)


class Cut(NamedTuple):
    start: int  # the atoms of the passage
    end: int
    gone: frozenset[int]  # those, and the space that goes with them
    text: str  # as the model reads it
    is_conditional: bool  # it starts and ends with the tags of a template's `if`
    marker: int = 0  # how many of its atoms are the bullet or the number of a list item
    renumbered: tuple[range, ...] = ()  # the atoms of each number that goes down by one


def reading(block: Block) -> Reading:
    if sum(len(segment.text) for segment in block.segments) > MAX_CHARACTERS:
        raise Unfixable(f"its block has more than {MAX_CHARACTERS:,} characters")
    text, segments = "", []
    for segment in block.segments:
        if hole := segment.hole:
            own = "" if hole.kind is Kind.ORDER else CHANGING if hole.volatility.changes else STEADY
            own = f"{prose.DOCUMENT}\n" if hole.kind is Kind.DOCUMENT else own
        else:
            own = re.sub(f"[{CHANGING}{STEADY}]", "?", segment.text)
        text += own
        segments += [segment] * len(own)
    return Reading(text, segments)


def atom_at(written: Written, span: Span) -> int | None:
    """The value that a span lies in."""
    if span.path != written.source.path:
        return None
    start, end = written.source.offset(*span[1:3]), written.source.offset(*span[3:])
    found = (at for at, atom in enumerate(written.atoms) if atom.start <= start and end <= atom.end)
    return next((at for at in found if isinstance(written.atoms[at].piece, Value)), None)


def own_characters(written: Written, read: Reading) -> list[bool]:
    """Which characters of a block are spelled out in this text, rather than brought by a value or by other code."""
    starts = {atom.start for atom in written.atoms if isinstance(atom.piece, str)}

    def is_own(segment: Segment) -> bool:
        span = segment.span
        if segment.hole or span.path != written.source.path:
            return False
        return not starts.isdisjoint(range(start := written.source.offset(span.line, span.column), start + 3))

    own = {id(segment): segment for segment in read.segments}
    verdicts = {key: is_own(segment) for key, segment in own.items()}
    return [verdicts[id(segment)] for segment in read.segments]


def with_field_collapsed(written: Written, read: Reading, value: Segment, field: int, inner: Sequence[Span]) -> Reading:
    """All that a field prints as one value. `inner` is the code that writes it, if that is known."""
    own, index = own_characters(written, read), read.index(value)

    def reach(direction: int) -> int:
        neighbour = written.atoms[field + direction] if 0 <= field + direction < len(written.atoms) else None
        bounded = neighbour is not None and isinstance(neighbour.piece, str)
        at = index
        while 0 <= at + direction < len(own) and not own[at + direction]:
            segment = read.segments[at + direction]
            if inner and not bounded and not any(known.contains(span) for known in inner for span in places(segment)):
                break
            at += direction
        return at

    start, end = reach(-1), reach(1) + 1
    if end - start > prose.MAX_LENGTH:
        raise Unfixable("it comes with a long stretch of other text")
    printed = read.text[start:end]
    # The field's own line breaks leave with it, so they part it from a neighbour only if others will stand in.
    ahead, behind = read.text[:start], read.text[end:]
    if not ahead.strip() or not behind.strip() or ahead.rstrip(" ").endswith("\n") or behind.startswith("\n"):
        start, end = start + len(printed) - len(printed.lstrip()), start + len(printed.rstrip())
    return read.collapsed(start, end, value)


def cut(written: Written, read: Reading, value: Segment, field: int) -> Cut:
    """The passage around a field. Raises `PartOfMore` if all of the text is only a part of that."""
    index = read.index(value)
    found = prose.passage(read.text, index)
    prose.check_pointers(read.text, found, is_data=bool(value.hole and value.hole.kind in _DATA))
    leaving = lists.departure(read.text, found)
    own = own_characters(written, read)
    first = _edge(written, read, own, range(index - 1, found.start - 1, -1), field, -1)
    last = _edge(written, read, own, range(index + 1, found.end), field, 1)
    if first is None or last is None:
        outside = written.atoms[: first or 0] + (written.atoms[last + 1 :] if last is not None else [])
        if all(atom.is_space for atom in outside) and sum(own) <= found.end - found.start + len(outside) + 4:
            raise PartOfMore("its sentence is put together in several places", written.root)
        raise Unfixable("its sentence is put together in several places")
    start, end = jinja.with_condition(written.atoms, first, last + 1)
    gone = _with_space(written.atoms, start, end, read, found)
    marker = leaving.marker if start == first and all(own[found.start : found.start + leaving.marker]) else 0
    numbers = tuple(_number(written, read, own, index, field, number) for number in leaving.renumbered)
    if read.text[found.start].isdigit() and leaving.marker and not marker:
        raise Unfixable("it is in a numbered list that is put together in several places")
    return Cut(start, end, frozenset(gone), read.text[found.start : found.end], start < first, marker, numbers)


def _number(written: Written, read: Reading, own: list[bool], index: int, field: int, number: Passage) -> range:
    """The atoms of a list item's number, somewhere behind a field."""
    last = _edge(written, read, own, range(index + 1, number.end), field, 1) if all(own[slice(*number)]) else None
    if last is None or jinja.tags(written.pieces(field, last)):
        raise Unfixable("it is in a numbered list that is put together in several places")
    return range(last + 1 - (number.end - number.start), last + 1)


def first_atom(written: Written, read: Reading, value: Segment, field: int, found: Passage) -> int | None:
    side = range(read.index(value) - 1, found.start - 1, -1)
    return _edge(written, read, own_characters(written, read), side, field, -1)


def take_out(written: Written, cuts: Sequence[Cut], alone: bool, patch: Patch) -> None:
    """`alone` says that the passage is all that its block holds."""
    gone = {at for one in cuts for at in one.gone}
    if len(gone) < len(written.atoms):
        written.remove(gone, patch)
        for number, steps in Counter(number for one in cuts for number in one.renumbered).items():
            if number[0] not in gone:
                lowered = str(int(written.outline()[number.start : number.stop]) - steps)
                patch.change(written.source, written.atoms[number[0]].start, written.atoms[number[-1]].end, lowered)
    elif written.root is None:
        raise Unfixable("nothing would be left of the file")
    else:
        if not _remove_whole(written.root, alone, patch):
            raise PartOfMore("its line is all of a text that cannot simply be left out", written.root)


def _remove_whole(site: Site, alone: bool, patch: Patch) -> bool:
    outer = site.parent
    holder = site.call or outer
    is_content = key_of(site) in ("content", "text") or messages.role(holder)
    if alone and is_content and not entry(holder, "cache_control", "prompt_cache_breakpoint"):
        return _remove_whole(holder, False, patch)
    match outer.node:
        case ast.List(elts=items) | ast.Tuple(elts=[_, _, _, *_] as items) if len(items) > 1:
            patch.remove_item(site)
        case ast.List() if isinstance(outer.parent.node, ast.Assign | ast.AnnAssign) and _is_added_to(outer.parent):
            patch.remove_item(site)
        case ast.Assign() if _is_added_to(outer):
            _remove_first_value(site, patch)
        case ast.AugAssign(op=ast.Add()):
            patch.remove_statement(outer)
        case ast.Call() if last_name(outer.node) in ("append", "insert") and isinstance(outer.parent.node, ast.Expr):
            patch.remove_statement(outer.parent)
        case _:
            return False
    return True


def _later_mentions(assignment: Site) -> list[Site]:
    targets = getattr(assignment.node, "targets", None) or [getattr(assignment.node, "target", None)]
    name = targets[0].id if len(targets) == 1 and isinstance(targets[0], ast.Name) else ""
    return [s for s in assignment.code.mentions(name) if s.start > assignment.end and s.frame == assignment.frame]


def _is_added_to(assignment: Site) -> bool:
    return any(messages.addition(s) or isinstance(s.parent.node, ast.AugAssign) for s in _later_mentions(assignment))


def _remove_first_value(value: Site, patch: Patch) -> None:
    """The `+=` that follows becomes the assignment, if it is sure to run."""
    following = _later_mentions(value.parent)[0]
    addition = following.parent
    if isinstance(addition.node, ast.AugAssign) and addition.node in value.parent.siblings:
        plus = value.code.text.index("+=", following.end)
        patch.change(value.code.source, plus, plus + 1)
        patch.remove_statement(value.parent)
    else:
        patch.replace(value, value.code.quote * 2)


def places(segment: Segment) -> list[Span]:
    """Where a value enters some text, then where that text enters other text."""
    steps = segment.hole.trace if segment.hole else ()
    return list(dict.fromkeys([segment.span, *(step.span for step in steps if step.role == "interpolation")]))


def _edge(written: Written, read: Reading, own: list[bool], side: range, field: int, direction: int) -> int | None:
    """The outermost atom of a passage on one side of its field. None if the passage goes on in other code."""
    atoms, edge = written.atoms, field
    visible = [at for at in side if not read.text[at].isspace()]
    for at in (at for at in visible if own[at]):
        edge += direction
        while 0 <= edge < len(atoms) and (atoms[edge].is_space or isinstance(atoms[edge].piece, Value)):
            edge += direction
        if not 0 <= edge < len(atoms) or atoms[edge].piece != read.text[at]:
            raise Unfixable("the text is changed on its way to the model")
    if not visible or own[visible[-1]]:
        return edge
    outermost = read.segments[visible[-1]]
    if outermost.hole:
        fields = (atom_at(written, span) for span in places(outermost))
        return next((at for at in fields if at is not None and (at - edge) * direction >= 0), None)
    # Known text from a field, such as a constant: the passage must hold all of it.
    beyond, edge = visible[-1] + direction, edge + direction
    while 0 <= edge < len(atoms) and atoms[edge].is_space:
        edge += direction
    follows = atoms[edge + direction] if 0 <= edge + direction < len(atoms) else None
    is_whole = not 0 <= beyond < len(own) or (own[beyond] and (not follows or isinstance(follows.piece, str)))
    return edge if is_whole and 0 <= edge < len(atoms) and isinstance(atoms[edge].piece, Value) else None


def _with_space(atoms: Sequence[Atom], start: int, end: int, read: Reading, found: Passage) -> set[int]:
    """A passage has a gap on each side. The smaller one goes with it."""
    low, high = start, end
    while low and atoms[low - 1].is_space:
        low -= 1
    while high < len(atoms) and atoms[high].is_space:
        high += 1
    ahead, behind = read.text[: found.start], read.text[found.end :]
    gap_ahead, gap_behind = ahead[len(ahead.rstrip()) :], behind[: len(behind) - len(behind.lstrip())]
    left = [at for at in range(low, start) if atoms[at].piece == "\n"]
    right = [at for at in range(end, high) if atoms[at].piece == "\n"]
    if not low and high == len(atoms):
        parted = gap_ahead.count("\n") > len(left) or gap_behind.count("\n") > len(right)
        if parted or not ahead.strip() or not behind.strip() or (low, high) == (start, end) or not (left and right):
            return set(range(len(atoms)))
    if read.is_collapsed and ahead.strip() and behind.strip() and not (low < start and high > end):
        return set(range(start, end))
    keeps_ahead = not ahead.strip() or (bool(behind.strip()) and gap_ahead.count("\n") >= gap_behind.count("\n"))
    if keeps_ahead and (high > end or not left):
        if left and right:
            return set(range(left[-1] + 1, right[-1] + 1))
        return set(range(start, high))
    return set(range(low, end))
