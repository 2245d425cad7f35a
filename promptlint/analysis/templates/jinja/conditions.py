"""Jinja's comparisons and tests."""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from jinja2 import nodes

from promptlint.analysis.templates.jinja.state import Context
from promptlint.analysis.values import holes, logic, sequences
from promptlint.analysis.values.choices import choose, is_none
from promptlint.analysis.values.types import FALSE, MISSING, TRUE, Choice, Const, Map, Opaque, Seq, Str, Value
from promptlint.model.spans import Span

T = TypeVar("T")

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    **dict.fromkeys(("lt", "lessthan", "<"), operator.lt),
    **dict.fromkeys(("lteq", "le", "<="), operator.le),
    **dict.fromkeys(("gt", "greaterthan", ">"), operator.gt),
    **dict.fromkeys(("gteq", "ge", ">="), operator.ge),
    "divisibleby": lambda number, divisor: bool(divisor) and number % divisor == 0,
}
_OPPOSITES = {"ne": "eq", "!=": "eq", "notin": "in", "undefined": "defined"}
_TYPES = {"string": (Str,), "mapping": (Map,), "sequence": (Str, Seq, Map), "iterable": (Str, Seq, Map)}
_CONSTANTS: dict[str, Callable[[Any], bool]] = {
    "none": lambda value: value is None,
    "true": lambda value: value is True,
    "false": lambda value: value is False,
    "boolean": lambda value: isinstance(value, bool),
    "number": lambda value: value is not None,
    "integer": lambda value: type(value) is int,
    "float": lambda value: isinstance(value, float),
    "odd": lambda value: value is not None and value % 2 == 1,
    "even": lambda value: value is not None and value % 2 == 0,
}


class Test(NamedTuple):
    value: Value
    negated: bool = False

    def arrange(self, yes: T, no: T) -> tuple[list[T], Hashable]:
        """The two outcomes as options of a choice, with a key that ties it to others on the same value."""
        yes, no = (no, yes) if self.negated else (yes, no)
        if isinstance(self.value, Choice):
            answers = [logic.truth(option) for option in self.value.options]
            if None not in answers:
                return [yes if answer else no for answer in answers], self.value.key
        return [yes, no], self.value

    def pick(self, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        if (answer := logic.truth(self.value)) is not None:
            return yes() if answer != self.negated else no()
        return choose(*self.arrange(yes(), no()))


def evaluate(node: nodes.Node, context: Context) -> Test:
    if isinstance(node, nodes.Not):
        inner = evaluate(node.node, context)
        return Test(inner.value, not inner.negated)
    if isinstance(node, nodes.And | nodes.Or):
        deciding, answers = isinstance(node, nodes.Or), []
        for operand in (node.left, node.right):
            test = evaluate(operand, context)
            answers.append(None if (truth := logic.truth(test.value)) is None else truth != test.negated)
            if answers[-1] is deciding:
                return Test(Const(deciding))
        return Test(as_value(None if None in answers else not deciding, context.span))
    assert isinstance(node, nodes.Expr)
    return Test(context.or_missing(node))


def kept(items: Value, test: Callable[[Value], Test], span: Span) -> Seq:
    """The items that pass a test."""
    return sequences.map_items(items, lambda item: sequences.as_seq(test(item).pick(lambda: Seq([item]), Seq)), span)


def compare(node: nodes.Compare, context: Context) -> Value:
    operands = [context.or_missing(operand) for operand in (node.expr, *(op.expr for op in node.ops))]
    results = [holds(op.op, operands[index], [operands[index + 1]], context.span) for index, op in enumerate(node.ops)]
    answers = [logic.truth(result) for result in results]
    if len(results) == 1:
        return results[0]
    return as_value(False if False in answers else None if None in answers else True, context.span)


def holds(name: str, value: Value, arguments: Sequence[Value], span: Span) -> Value:
    """`value is name(arguments)`."""
    if isinstance(value, Choice):
        return choose([holds(name, option, arguments, span) for option in value.options], value.key)
    answer = _answer(_OPPOSITES.get(name, name), value, arguments[0] if arguments else None)
    return as_value(None if answer is None else answer != (name in _OPPOSITES), span)


def as_value(answer: bool | None, span: Span) -> Value:
    return holes.unknown("a test", span, "its outcome is not known") if answer is None else TRUE if answer else FALSE


def _answer(name: str, value: Value, other: Value | None) -> bool | None:
    if name == "defined":
        return None if isinstance(value, Opaque) and (value.by_name or not value.varies) else value is not MISSING
    if other is not None:
        if name in ("eq", "equalto", "==", "sameas"):
            return value is other if MISSING in (value, other) else logic.equal(value, other)
        if name == "in":
            return False if is_none(other) else logic.contains(other, value)
        if isinstance(value, Const) and isinstance(other, Const) and name in _ORDERINGS:
            return None if is_none(value) or is_none(other) else _ORDERINGS[name](value.value, other.value)
    elif isinstance(value, Const | Str | Seq | Map):
        if name in _TYPES:
            return isinstance(value, _TYPES[name])
        if name in _CONSTANTS:
            return isinstance(value, Const) and value is not MISSING and _CONSTANTS[name](value.value)
    return None
