"""Finds the changing value, if any, that decides which tools a request gets."""

from collections.abc import Hashable, Iterator
from math import prod
from typing import NamedTuple

from promptlint.analysis.evaluate import expressions, inference
from promptlint.analysis.evaluate.conditions import Condition
from promptlint.analysis.evaluate.frames import At
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, sequences
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.mappings import Lookup
from promptlint.analysis.values.types import Choice, Function, Map, Opaque, Pending, Repeat, Seq, Splice, Value, force
from promptlint.ir import nodes, shapes
from promptlint.ir.names import iterated_by
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Span


class Pick(NamedTuple):
    """One place that picks among tools."""

    span: Span
    inputs: list[Opaque]
    ways: int  # 0 if each tool is picked on its own, so that any subset may result


class Selection(NamedTuple):
    span: Span
    by: Opaque
    sets: int | None


def find(tools: Value, session: Session) -> tuple[Selection | None, list[Pending]]:
    """Also the callers that would show whether a pick changes."""
    picks = dict(_picks(tools, session, is_repeated=False)).values()
    pending = [one for pick in picks for value in pick.inputs for one in value.pending]
    changing = [
        (pick, by)
        for pick in picks
        if (by := next(filter(_changes, (_traced(one, session) for one in pick.inputs)), None))
    ]
    if not changing:
        return None, pending
    pick, by = min(changing, key=lambda one: one[0].ways > 0)
    return Selection(pick.span, by, prod(pick.ways for pick, _ in changing) or None), pending


def _picks(value: object, session: Session, is_repeated: bool) -> Iterator[tuple[Hashable, Pick]]:
    if isinstance(value, Seq | Repeat) and value.order and is_ranking(value.order):
        yield value.order, Pick(value.order.trace[-1].span, [value.order], 0)
    match value:
        case Seq():
            # One tool that is made from a value of the request is bound to it, as to a key. Its definition stays.
            for part in value.parts:
                if not (isinstance(part, Opaque) and part.kind is Kind.UNKNOWN):
                    yield from _picks(part, session, is_repeated)
        case Splice():
            yield from _picks(value.value, session, is_repeated)
        case Repeat():
            yield from _picks(value.body, session, is_repeated=True)
        case Opaque(kind=Kind.UNKNOWN) if any(lead.is_part for lead in value.leads):
            pass  # what goes into a helper with several results, such as messages and tools, may be for another
        case Opaque() if value.kind in (Kind.RETRIEVAL, Kind.UNKNOWN):  # they may be the result of a search
            if (found := _traced(value, session)).kind is Kind.RETRIEVAL and not found.is_guess:
                yield value, Pick(value.span, [found], 0)
        case Choice(key=key):
            ways = 0 if is_repeated else len(value.options)
            if isinstance(key, Lookup) and isinstance(test := key.by, Function):  # `filter(test, tools)`
                bodies = [one.value for one in test.scope.returns if one.value and test.closure]
                inputs = (_inputs(body, test.closure, *test.scope.bindings) for body in bodies)
                yield key.span, Pick(key.span, [one for some in inputs for one in some], 0)
            elif isinstance(key, Lookup):
                yield key, Pick(key.span, list(holes.inside(key.by)), ways)
            elif isinstance(key, Condition):
                item = _item_of(key)
                # A test of whether any tools were passed on picks none.
                read = [one for one in _inputs(key.test, key.at, item) if not _is_among(one, value)]
                yield (key.test, item), Pick(key.test.span, read, 0 if item else ways)
            for option in value.options:
                yield from _picks(option, session, is_repeated)


def _is_among(read: Opaque, tools: Choice) -> bool:
    listed = options_of(sequences.element(tools, read.span)) if read.trace else ()
    values = (
        part for tool in listed for part in (map(force, tool.entries.values()) if isinstance(tool, Map) else [tool])
    )
    return any(hole.trace[:1] == read.trace[:1] for value in values for hole in holes.inside(value))


def is_ranking(order: Opaque) -> bool:
    """Whether items are sorted by a value of the request, as opposed to being in no order at all."""
    return order.kind is Kind.RETRIEVAL


def _item_of(condition: Condition) -> str:
    """The variable of the loop that makes a test for each tool."""
    frame = condition.frame
    if frame.loop_pass and not frame.loop_pass.around_sink and frame.loop_pass.loop.item:
        return frame.loop_pass.loop.item.name
    return frame.scope.positional[0] if frame.arguments and iterated_by(frame.scope) and frame.scope.positional else ""


def _inputs(node: nodes.Node, at: At, *own: str) -> Iterator[Opaque]:
    """What a test reads, besides the tool that it is about."""
    if isinstance(node, nodes.Name | nodes.Field | nodes.Index) and not shapes.call_of(node):
        if shapes.dotted(node).partition(".")[0] not in map(shapes.plain, own):
            yield from holes.inside(expressions.evaluate(node, at))
    elif isinstance(node, nodes.Closure):
        inner = at.frame.scope.file.scopes[node.function]
        for part in (part for one in shapes.statements_in(node.function.body) for part in shapes.children(one)):
            yield from _inputs(part, at, *own, *inner.bindings)
    elif not _compares_identities(node):
        for child in shapes.children(node):
            yield from _inputs(child, at, *own)


def _compares_identities(node: nodes.Node) -> bool:
    """Addresses differ from run to run, but which objects are the same does not."""
    operands = node.operands if isinstance(node, nodes.Operator) else ()
    return any(isinstance(one, nodes.Call) and shapes.dotted(one) == "id" for one in operands)


def _traced(value: Opaque, session: Session) -> Opaque:
    return inference.inferred(value, session) if value.kind is Kind.UNKNOWN and value.leads else value


def _changes(value: Opaque) -> bool:
    return value.volatility in (Volatility.CALL, Volatility.CONVERSATION) and not value.is_guess
