"""Tells a history that slides on every turn from one that is cut now and then, which keeps its cache between cuts."""

import ast
import re

from promptlint.analysis import expressions, sequences
from promptlint.analysis.frames import At
from promptlint.analysis.values import Const, Value
from promptlint.model.layout import Rewrite

_MESSAGES_IN_TURN = 4
_COMPACTS = re.compile(r"compact|compress|condens")


def is_cut_seldom(start: object, at: At) -> bool:
    """Whether `history[start:]` is part of a compaction, or is under `if len(history) > limit` with room to grow."""
    if _COMPACTS.search(at.frame.scope.name):
        return True
    if not (isinstance(start, int) and start < 0 and at.place.parent):
        return False
    match at.place.parent.statement:
        case ast.If(test=ast.Compare(left=ast.Call(func=ast.Name(id="len")), ops=[ast.Gt() | ast.GtE()]) as test):
            return _number(test.comparators[0], At(at.frame, at.place.parent)) > _MESSAGES_IN_TURN - start
    return False


def after_deleting(items: Value, node: ast.Subscript, at: At) -> Value:
    """A list after `del items[a:b]`."""
    assert isinstance(node.slice, ast.Slice)
    end = _number(node.slice.upper, at)
    if node.slice.upper is None or end - _number(node.slice.lower, at) > _MESSAGES_IN_TURN or is_cut_seldom(end, at):
        return items
    return sequences.rewritten(items, Rewrite("window", at.span(node)))


def _number(node: ast.expr | None, at: At) -> int:
    value = expressions.evaluate(node, at) if node else None
    return int(value.value or 0) if isinstance(value, Const) else 0
