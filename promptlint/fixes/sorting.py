"""PCH105: sorts items where their order becomes the prompt's, so that a set stays a set for its other users."""

from collections.abc import Iterator
from functools import partial

from promptlint.fixes import words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.drafts import Attempt, Draft
from promptlint.fixes.editor import Unfixable
from promptlint.fixes.flow import Flow, reads
from promptlint.fixes.patch import Patch
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Variable
from promptlint.ir.nodes import Call, Expression, Node
from promptlint.model.findings import Finding
from promptlint.model.layout import Hole

_SET_OPERATORS = ("|", "&", "-", "^", "or", "??", "to-set")
_LONGEST_TITLE = 50


def attempts(finding: Finding, codebase: Codebase) -> Iterator[Attempt]:
    layout, value = finding.subjects[0]
    assert value and value.hole
    source = codebase.expression(value.hole.trace[0].span)
    if words.is_call_of("listings", source) and isinstance(source.parent, Expression | nodes.Loop | nodes.Assign):
        if source.parent.span != source.span:  # not opened by `with`
            yield partial(_sorted, codebase, value.hole, source, [source])
            return
    if (
        isinstance(source, Call)
        and not words.is_call_of("keeping-sets", source)
        and not words.is_call_of("listings", source)
    ):
        raise Unfixable("the results, not their source, have to be sorted")
    places = [node for node in Flow(codebase, source, _is_still_unordered).expressions if _fixes_order(node)]
    evidence = [value.span, *(step.span for step in value.hole.trace[1:]), *(one.span for one in layout.segments())]

    def distance(place: Expression) -> int:
        """How directly the prompt is seen to come through a place."""
        holders = (place.parent, shapes.statement_of(place))
        return min(
            (at for at, span in enumerate(evidence) for one in holders if one.span.contains(span)),
            default=len(evidence),
        )

    if not places:
        raise Unfixable("the place where the items are listed was not found")
    if places[1:] and any(map(_is_numbered, places)):
        raise Unfixable("the items' positions count, and other code lists them too")
    for place in sorted(places, key=distance)[:3]:
        yield partial(_sorted, codebase, value.hole, source, [place])
    if len(seen := [place for place in places if distance(place) < len(evidence)]) > 1:
        yield partial(_sorted, codebase, value.hole, source, seen)


def _is_still_unordered(node: Node) -> bool:
    """Whether what an expression is a part of is the same collection still."""
    match parent := node.parent:
        case nodes.Operator():
            return parent.operator in _SET_OPERATORS
        case nodes.Field():
            return words.is_call_of("keeping-sets", parent)
        case Call():
            return parent.callee is node or words.is_call_of("keeping-sets", parent) or not _fixes_order(node)
    return not isinstance(parent, nodes.Loop | nodes.Placeholder | nodes.Spread)


def _fixes_order(node: Node) -> bool:
    match parent := node.parent:
        case nodes.Operator(operator="each"):
            return getattr(parent.parent, "operator", "") != "to-set"
        case Call() if parent.callee is not node:
            return words.is_call_of("ordering", parent) or words.is_call_of("printing", parent)
    return isinstance(parent, nodes.Loop | nodes.Placeholder | nodes.Spread)


def _is_numbered(items: Node) -> bool:
    return isinstance(items.parent, Call) and words.is_call_of("numbering", items.parent)


def _sorted(codebase: Codebase, hole: Hole, source: Expression, places: list[Expression]) -> Draft:
    patch, is_safe = Patch(codebase), hole.sortable
    for place in places:
        if words.is_call_of("lazy-listings", place):
            _check_not_stepped(codebase, place)
        editor, field = codebase.editor(place.span.path), _field_read(codebase, place)
        patch.add(place, editor.sort(place, codebase.code(source), hole.sortable, field))
        # Printed whole, a set gets a list's brackets. And other code may look an item up by its position.
        is_printed = isinstance(place.parent, nodes.Placeholder) or words.is_call_of("printing", place.parent)
        is_safe &= not is_printed and not _is_numbered(place)
    shown = ", ".join(dict.fromkeys(f"`{' '.join(codebase.code(place).split())}`" for place in places))
    title = f"Sort {shown if len(shown) <= _LONGEST_TITLE else 'the items'}"
    return Draft("sort", title, patch.texts(), "safe" if is_safe else "unsafe")


def _check_not_stepped(codebase: Codebase, listing: Expression) -> None:
    """A list cannot be advanced by hand, as an iterator can."""
    holders = Flow(codebase, listing, lambda node: not isinstance(node.parent, nodes.Loop | nodes.Operator)).expressions
    if any(isinstance(one.parent, Call) and shapes.dotted(one.parent) == "next" for one in holders):
        raise Unfixable("the listing is advanced with `next`, which a sorted list cannot be")


def _field_read(codebase: Codebase, items: Expression) -> str:
    """Items that are asked for a field are objects, whose own text may be no more than their address."""
    match items.parent:
        case nodes.Operator(operator="each", operands=(_, nodes.Closure(function=body))):
            item = Variable(codebase.index.scope_for(body), body.parameters[0].name)
        case nodes.Loop(item=nodes.Name(name=name)):
            item = Variable(codebase.scope(items), name)
        case _:
            return ""
    uses = (use.parent for use in reads(codebase, item) if items.parent.span.contains(use.span))
    return next((one.name for one in uses if isinstance(one, nodes.Field) and not shapes.call_of(one)), "")
