"""Jinja's expressions."""

from jinja2 import nodes

from promptlint.analysis.templates import variables
from promptlint.analysis.templates.jinja import conditions, filters, functions
from promptlint.analysis.templates.jinja.state import Context
from promptlint.analysis.values import clocks, holes, mappings, sequences, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import EMPTY, FALSE, MISSING, TRUE, Const, Opaque, Seq, Str, Value

_OPERATORS = ("+", "-", "*", "/", "//", "%", "**")


def evaluate(node: nodes.Expr, context: Context) -> Value:
    context.session.step()
    span, session = context.span, context.session
    match node:
        case nodes.Const():
            return strings.literal(node.value, span) if isinstance(node.value, str) else Const(node.value)
        case nodes.Name():
            value = context.find(node.name)
            is_set = node.name in context.scope.holder(node.name).names
            return value if value is not MISSING or is_set else variables.by_name(node.name, span, session)
        case nodes.Getattr() | nodes.Getitem():
            return _part(evaluate(node.node, context), node, context)
        case nodes.Call():
            return functions.call(node, context)
        case nodes.Filter() if node.node:
            value = (or_missing if node.name in filters.TAKE_UNDEFINED else evaluate)(node.node, context)
            return filters.apply(node.name, value, functions.arguments(node, context), context)
        case nodes.Concat():
            return strings.concat(context.as_text(evaluate(inner, context)) for inner in node.nodes)
        case nodes.List() | nodes.Tuple():
            return Seq([evaluate(item, context) for item in node.items], is_tuple=isinstance(node, nodes.Tuple))
        case nodes.Dict():
            pairs = [Seq([evaluate(pair.key, context), evaluate(pair.value, context)]) for pair in node.items]
            return mappings.as_map(Seq(pairs), span)
        case nodes.BinExpr() if node.operator in _OPERATORS:
            left, right = evaluate(node.left, context), evaluate(node.right, context)
            return session.operate(node.operator, left, right, span)
        case nodes.Neg() | nodes.Pos():
            value = evaluate(node.node, context)
            negates = isinstance(node, nodes.Neg)
            return Const(-value.value) if negates and isinstance(value, Const) and value.value else value
    return _logical(node, context)


def or_missing(node: nodes.Expr, context: Context) -> Value:
    """Like `evaluate`, where the template allows for a variable that is not passed, so its name proves nothing."""
    if isinstance(node, nodes.Name):
        return context.find(node.name)
    if isinstance(node, nodes.Getattr | nodes.Getitem):
        return _part(or_missing(node.node, context), node, context)
    return evaluate(node, context)


def _logical(node: nodes.Expr, context: Context) -> Value:
    match node:
        case nodes.CondExpr(expr1=yes, expr2=no):
            test = conditions.evaluate(node.test, context)
            return test.pick(lambda: evaluate(yes, context), lambda: evaluate(no, context) if no else EMPTY)
        case nodes.And(right=right) | nodes.Or(right=right):
            left = or_missing(node.left, context)
            return conditions.Test(left, isinstance(node, nodes.And)).pick(
                lambda: left, lambda: evaluate(right, context)
            )
        case nodes.Not():
            return conditions.evaluate(node, context).pick(lambda: TRUE, lambda: FALSE)
        case nodes.Compare():
            return conditions.compare(node, context)
        case nodes.Test():
            arguments = [evaluate(argument, context) for argument in node.args]
            return conditions.holds(node.name, or_missing(node.node, context), arguments, context.span)
    return holes.unknown(context.words, context.span, "this expression is not understood")


def _part(owner: Value, node: nodes.Getattr | nodes.Getitem, context: Context) -> Value:
    span, session = context.span, context.session
    if isinstance(node, nodes.Getattr):
        return variables.member(owner, node.attr, span, session)
    if isinstance(bounds := node.arg, nodes.Slice):
        return each_option(owner, lambda option: _sliced(option, bounds, context))
    key = evaluate(node.arg, context)
    if (name := strings.known_text(key)) is not None:
        return variables.member(owner, name, span, session)
    return MISSING if owner is MISSING else session.subscript(owner, key, span)


def _sliced(value: Value, node: nodes.Slice, context: Context) -> Value:
    span = context.span
    bounds = [mappings.key_of(evaluate(bound, context)) if bound else None for bound in (node.start, node.stop)]
    start, stop = (bound if isinstance(bound, int) else None for bound in bounds)
    if isinstance(value, Opaque) and clocks.is_clock(value):
        return clocks.leading(value, stop) if not start and stop is not None else value
    if node.step or [start, stop] != bounds:
        return holes.summary(value, context.words, span)
    if not isinstance(value, Str):
        return sequences.sliced(value, start, stop, span)
    if (text := strings.known_text(value)) is not None:
        return Str(strings.cut(list(strings.texts_in(value)), *slice(start, stop).indices(len(text))[:2]))
    hole = holes.summary(value, context.words, span)
    return _sliced(hole, node, context) if len(value.parts) == 1 else hole
