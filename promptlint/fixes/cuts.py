"""Finds what must be taken out of the code for a passage to leave its place."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from promptlint.fixes import flow, words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.sentences import Passage
from promptlint.fixes.written import Reading, Spot, Written
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Variable
from promptlint.ir.nodes import Expression, Node

_MAX_LIFTS = 8
_OPENING_TAG = re.compile(r"\{%-?\s*(if|for)\b[^%]*%\}\s*\Z")
_CLOSING_TAG = re.compile(r"\s*\{%-?\s*end(if|for)\s*-?%\}")


class Cut(NamedTuple):
    written: Written
    start: int
    end: int
    passage: Passage  # what it gives of the block
    unit: Node | None = None  # the list item or statement that goes whole, if the cut is all of its text
    bullet: int = 0  # characters at its start that are dropped

    @property
    def is_whole(self) -> bool:
        return not (self.written.text[: self.start] + self.written.text[self.end :]).strip()


def cuts_for(reading: Reading, passage: Passage) -> list[Cut]:
    """One cut if one text holds the passage, and else one in each text."""
    spots = {at: reading.spot(at) for at in range(*passage) if not reading.text[at].isspace()}
    for written in dict.fromkeys(spot.written for spot in spots.values() if spot):
        if cut := _enveloping(reading, passage, written, spots):
            return [_lifted(reading, _with_control(cut))]
    cuts = []
    for owner, group in groupby(spots.items(), lambda item: item[1] and item[1].written):
        run = [(at, spot) for at, spot in group if spot]
        if owner is None:
            raise Unfixable("a part of its sentence is computed")
        cuts.append(_lifted(reading, Cut(owner, run[0][1].start, run[-1][1].end, Passage(run[0][0], run[-1][0] + 1))))
    if len({cut.written for cut in cuts}) < len(cuts) or any(cut.is_whole and not cut.unit for cut in cuts):
        raise Unfixable("its sentence is put together in several places")
    return cuts


def _enveloping(reading: Reading, passage: Passage, written: Written, spots: dict[int, Spot | None]) -> Cut | None:
    """What other code adds to the passage comes in through the values between this text's own characters."""
    own = [(at, spot) for at, spot in spots.items() if spot and spot.written is written]
    (first, (_, start, _)), (last, (_, _, end)) = own[0], own[-1]
    if first > passage.start:
        ahead = reading.own(written, 0, passage.start)
        if ahead and reading.text[ahead[-1] + 1 : passage.start].strip():
            return None
        bound = spot.end if ahead and (spot := reading.spot(ahead[-1])) else 0
        if not (gap := written.text[bound:start].lstrip()) or not _prints_values(written, start - len(gap), start):
            return None
        start -= len(gap)
    if last + 1 < passage.end:
        behind = reading.own(written, passage.end, len(reading.text))
        if behind and reading.text[passage.end : behind[0]].strip():
            return None
        bound = spot.start if behind and (spot := reading.spot(behind[0])) else len(written.text)
        if not (gap := written.text[end:bound].rstrip()) or not _prints_values(written, end, end + len(gap)):
            return None
        end += len(gap)
    is_in_order = all(one[1].start <= other[1].start for one, other in pairwise(own))
    return Cut(written, start, end, passage) if is_in_order else None


def _prints_values(written: Written, start: int, end: int) -> bool:
    return any(not isinstance(part, str) or re.search("[{$%]", part) for part in written.contents(start, end))


def _with_control(cut: Cut) -> Cut:
    """A template's condition or loop that holds only the passage goes with it."""
    text = cut.written.text
    while True:
        own = text[cut.start : cut.end]
        unclosed = len(re.findall(r"\{%-?\s*(?:if|for)\b", own)) - len(_CLOSING_TAG.findall(own))
        opening = _OPENING_TAG.search(text, max(0, cut.start - 300), cut.start)
        closing = _CLOSING_TAG.match(text, cut.end)
        if closing and unclosed > 0:
            cut = cut._replace(end=closing.end())
        elif opening and (unclosed < 0 or closing):
            cut = cut._replace(start=opening.start())
        else:
            return cut


def _lifted(reading: Reading, cut: Cut) -> Cut:
    """A text that is nothing but the passage stays as it is, and is taken out where it is used."""
    first = cut
    for _ in range(_MAX_LIFTS):
        if not cut.is_whole or (node := cut.written.root) is None:
            return cut
        if unit := _unit(node, reading):
            return cut._replace(unit=unit)
        if field := _template_field(node, reading, cut):
            return field
        if (use := _use(node, reading)) is None:
            break
        written = reading.writings.of(use)
        start, end = written.within(use.parent.span if isinstance(use.parent, nodes.Placeholder) else use.span)
        cut = Cut(written, start, end, cut.passage)
    if first.written.root and _is_added_to(first.written.root, reading):
        return first
    raise Unfixable("it is all of a text that is not put together here")


def _unit(node: Expression, reading: Reading) -> Node | None:
    item: Node = node
    if node.span == reading.block.span:  # the block goes, and its message if that has no other
        item = node.parent
        if isinstance(item.parent, nodes.List) and len(item.parent.items) == 1:
            item = item.parent.parent
        if reading.block.marker or not isinstance(item, nodes.Record | nodes.Call | nodes.List):
            return None
    if isinstance(item.parent, nodes.List) and not item.parent.is_tuple:
        return item if len(item.parent.items) > 1 or _is_added_to(item.parent, reading) else None
    statement = shapes.statement_of(item)
    return statement if addition(statement) is item else None


def check_unbroken(codebase: Codebase, cuts: Sequence[Cut], moving: Sequence[Node] = ()) -> None:
    """On another path, a statement between those of a passage may add to it. Within `moving`, that goes along."""
    statements = [shapes.statement_of(cut.written.root) for cut in cuts if cut.written.root]
    for first, last in pairwise(statements):
        variable = added_to(last)
        for other in shapes.statements_in(codebase.scope(last).node.body) if variable else ():
            is_between = first.span.path == other.span.path and first.span < other.span < last.span
            if is_between and added_to(other) == variable and not any(one.span.contains(other.span) for one in moving):
                raise Unfixable(f"a part of it is added at {codebase.place(other)}, and would be left behind")


def addition(statement: Node) -> Expression | None:
    """What a statement adds to the end of a list or a text."""
    match statement:
        case nodes.Do(value=nodes.Call(callee=nodes.Field(), positional=(value,)) as call):
            return value if words.is_call_of("appending", call) else None
        case nodes.Assign(value=nodes.Operator(operator="+", operands=(_, value))) if shapes.is_augmented(statement):
            return value
    return None


def added_to(statement: Node) -> str:
    """The variable that a statement adds to."""
    match statement:
        case nodes.Do(value=nodes.Call(callee=nodes.Field(owner=owner)) as call):
            return shapes.dotted(owner) if words.is_call_of("appending", call) or call.callee.name == "extend" else ""  # type: ignore[attr-defined]
        case nodes.Assign() if shapes.is_augmented(statement):
            return shapes.dotted(statement.target)
    return ""


def _is_added_to(node: Node, reading: Reading) -> bool:
    statement = node.parent
    if not isinstance(statement, nodes.Assign):
        return False
    return any(added_to(later) == shapes.dotted(statement.target) for later in shapes.statements_in(statement.block))


def _use(node: Expression, reading: Reading) -> Expression | None:
    """The next expression that gives the same text, on its way into this block."""
    codebase, parent = reading.writings.codebase, node.parent
    uses: list[Expression] = []
    match parent:
        case nodes.Placeholder():
            return node
        case nodes.Conditional() | nodes.Operator(operator="or" | "??"):
            return parent
        case nodes.Operator(operator="%") if parent.operands[0] is node:
            return parent
        case nodes.Field() if call := shapes.call_of(parent):
            return call if words.is_call_of("trimming", call) or words.is_call_of("filling", call) else None
        case nodes.Call() if words.is_call_of("trimming", parent):
            return parent
        case nodes.Assign() if isinstance(variable := codebase.names.definition_of(parent.target), Variable):
            uses = [] if _is_added_to(node, reading) else flow.reads(codebase, variable)
        case nodes.Return():
            uses = flow.results(codebase, codebase.scope(parent))
    uses = [use for use in uses if not isinstance(use.parent, nodes.If | nodes.Conditional) or _is_branch(use)]
    if len(uses) > 1:
        places = [reading.block.span, *(segment.span for segment in reading.segments)]
        uses = [use for use in uses if any(map(codebase.scope(use).node.span.contains, places))]
        uses = [use for use in uses if not words.is_call_of("logging", getattr(shapes.statement_of(use), "value", use))]
    return uses[0] if len(uses) == 1 else None


def _is_branch(use: Node) -> bool:
    return isinstance(use.parent, nodes.Conditional) and use.parent.test is not use


def _template_field(node: Expression, reading: Reading, cut: Cut) -> Cut | None:
    """The placeholder that a whole text fills."""
    name = next((name for name, value in shapes.entries_of(node.parent).items() if value is node), None)
    if name is None or not words.is_call_of("filling", node.parent):
        return None
    for at in (cut.passage.end, cut.passage.start - 1):
        if 0 <= at < len(reading.text) and (spot := reading.spot(at)):
            fields = list(re.finditer(rf"\{{\{{ *{name} *\}}\}}|\$?\{{{name}\}}", spot.written.text))
            if len(fields) == 1:
                return Cut(spot.written, *fields[0].span(), cut.passage)
    return None
