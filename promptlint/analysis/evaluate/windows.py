"""Tells a history that slides on every turn from one that is cut now and then, which keeps its cache between cuts."""

from __future__ import annotations

from promptlint.analysis.evaluate import expressions
from promptlint.analysis.evaluate.frames import At, Frame
from promptlint.analysis.values import sequences
from promptlint.analysis.values.types import Const, Value
from promptlint.ir import nodes, shapes
from promptlint.model.layout import Rewrite

_MESSAGES_IN_TURN = 4


def is_cut_seldom(start: object, at: At) -> bool:
    """Whether `history[start:]` is part of a compaction or of the handling of an error, or is under
    `if len(history) > limit` with room to grow."""
    if at.session.knowledge.matches("compactors", at.frame.scope.named.name):
        return True
    around = shapes.enclosing(at.statement) if at.statement else ()
    if any(isinstance(holder, nodes.Try) and block is not holder.body for holder, block in around):
        return True
    match at.holder:
        case nodes.Loop(
            test=nodes.Operator(operator=">" | ">=", operands=(_, low)),
            parent=nodes.If(test=nodes.Operator(operator=">" | ">=", operands=(_, high))),
        ):  # it starts at one size, and cuts down to a lower one
            return shapes.shape(low) != shapes.shape(high)
        case nodes.If(test=nodes.Operator(operator=">" | ">=", operands=(size, limit))) as guard:
            is_length = at.session.knowledge.matches("lengths", shapes.last_name(size))
            if is_length and isinstance(start, int) and start < 0:
                return _number(limit, at.frame.before(guard)) > _MESSAGES_IN_TURN - start
    return False


def after_deleting(cut: nodes.Slice, at: At, items: Value) -> Value:
    """A list after `del items[a:b]`."""
    window = _deleting(cut, at)
    return sequences.rewritten(items, window) if window else items


def of_statement(statement: nodes.Statement, frame: Frame) -> Rewrite | None:
    """Whether a statement drops the oldest turns of a list, a few at a time."""
    at = frame.before(statement)
    match statement:
        case nodes.Assign(value=nodes.Slice(start=nodes.Expression() as start, stop=None) as kept) if is_negative(
            start
        ):
            count = _number(start, at)
            is_guarded = isinstance(statement.parent, nodes.If)
            is_seldom = is_cut_seldom(count, at) or (is_guarded and not count)
            return None if is_seldom else Rewrite("window", kept.span, -count or None)
        case nodes.Delete(target=nodes.Slice() as cut):
            return _deleting(cut, at)
        case nodes.Delete(target=nodes.Index(key=nodes.Constant(value=0 | 1)) as first):
            return Rewrite("window", first.span)
        case nodes.Do(value=nodes.Call() as call) if not is_cut_seldom(None, at):
            name, given = shapes.last_name(call), [getattr(one, "value", None) for one in call.positional]
            is_shrinking = frame.scope.file.syntax.mutators.get(name) == "shrink"
            if is_shrinking and (given[:1] in ([0], [1]) or at.session.knowledge.matches("drops-first", name)):
                return Rewrite("window", call.span)
    return None


def is_negative(node: nodes.Expression) -> bool:
    while isinstance(node, nodes.Operator) and node.operator != "neg":
        node = node.operands[0]
    return isinstance(node, nodes.Operator) or (isinstance(node, nodes.Constant) and (node.value or 0) < 0)


def _deleting(cut: nodes.Slice, at: At) -> Rewrite | None:
    end = _number(cut.stop, at)
    is_share = isinstance(cut.stop, nodes.Operator) and cut.stop.operator in ("/", "//")
    is_rare = cut.stop is None or is_share or end - _number(cut.start, at) > _MESSAGES_IN_TURN or is_cut_seldom(end, at)
    return None if is_rare else Rewrite("window", cut.span)


def _number(node: nodes.Expression | None, at: At) -> int:
    value = expressions.evaluate(node, at) if node else None
    return int(value.value or 0) if isinstance(value, Const) else 0
