"""Evaluates one expression."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from promptlint.analysis import (
    access,
    calls,
    classes,
    comprehensions,
    conditions,
    flow,
    formatting,
    holes,
    library,
    mappings,
    methods,
    operators,
    sequences,
    strings,
    windows,
    writes,
)
from promptlint.analysis.choices import choose, each_option, keep_options
from promptlint.analysis.frames import At
from promptlint.analysis.values import (
    FALSE,
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Const,
    Instance,
    Key,
    Lazy,
    Map,
    Opaque,
    Seq,
    SeqPart,
    Str,
    Value,
)
from promptlint.languages.python.literals import Field, string_parts
from promptlint.model.spans import Span
from promptlint.model.text import Text


def evaluate(node: ast.expr, at: At) -> Value:
    frame = at.frame
    session = frame.session
    session.step()
    frame.allowance[0] -= 1
    if frame.allowance[0] < 0 and session.steps > session.free_steps and type(node) is not ast.Constant:
        return holes.unknown(at.label(node), at.span(node), f"`{frame.scope.name}` was followed only in part")
    handler = _HANDLERS.get(type(node))
    return handler(node, at) if handler else holes.unknown(at.label(node), at.span(node), "it is not text")


def later(node: ast.expr, at: At) -> Lazy:
    return Lazy(partial(evaluate, node, at))


def arguments_of(call: ast.Call, at: At, skip: int = 0) -> Arguments:
    """The arguments of a call, without its first `skip` positional ones."""
    positional: list[Value | Lazy] = []
    keywords: dict[str, Value | Lazy] = {}
    spans: dict[int | str, Callable[[], Span]] = {}
    arguments = Arguments(at.span(call), positional, keywords, label=at.label(call), spans=spans)
    for node in call.args[skip:]:
        if not isinstance(node, ast.Starred):
            spans[len(positional)] = partial(at.span, node)
            positional.append(later(node, at))
        elif (items := sequences.as_seq(spread := evaluate(node.value, at)).items) is not None:
            positional += items
        else:
            arguments.more_positional = holes.summary(spread, at.label(node.value), at.span(node))
            break
    for keyword in call.keywords:
        if keyword.arg:
            keywords[keyword.arg] = later(keyword.value, at)
            spans[keyword.arg] = partial(at.span, keyword.value)
            continue
        mapping = mappings.as_map(evaluate(keyword.value, at), at.span(keyword))
        keywords.update({name: entry for name, entry in mapping.entries.items() if isinstance(name, str)})
        spans.update({name: span for name, span in mapping.spans.items() if isinstance(name, str)})
        if not mapping.is_closed:
            more = mapping.rest or holes.summary(mapping.others or NONE, at.label(keyword), at.span(keyword))
            is_rest = more is mapping.rest or not isinstance(more, Opaque)
            arguments.more_keywords = more if is_rest else holes.forget(cast(Opaque, more), "**", at.span(keyword))
    return arguments


def _parts(node: ast.Constant | ast.JoinedStr, at: At) -> list[Text | Field]:
    module = at.frame.scope.module
    if node not in module.facts:
        module.facts[node] = string_parts(module.source, node)
    return cast(list[Text | Field], module.facts[node])


def _constant(node: ast.Constant, at: At) -> Value:
    match node.value:
        case str():
            return Str([part for part in _parts(node, at) if isinstance(part, Text) and part.text])
        case bool() | None:
            return NONE if node.value is None else TRUE if node.value else FALSE
        case int() | float() if abs(node.value) < 1 << 1024:  # Python refuses to print the longest
            return Const(node.value)
    return holes.unknown(at.label(node), at.span(node), "it is not text")


def _f_string(node: ast.JoinedStr, at: At) -> Value:
    def field(part: Field) -> Str:
        spec_nodes = getattr(part.node.format_spec, "values", [])
        pieces = [
            piece.value if isinstance(piece, ast.Constant) else _plain_text(evaluate(piece.value, at))
            for piece in spec_nodes
        ]
        spec = None if None in pieces else "".join(map(str, pieces))
        conversion = chr(part.node.conversion) if part.node.conversion > 0 else ""
        value = evaluate(part.node.value, at)
        if isinstance(value, Instance) and conversion != "r":
            value = library.as_text(value, part.span, at.session)
        return formatting.format_value(value, part.span, at.label(part.node.value), spec, conversion)

    return strings.concat(Str([part]) if isinstance(part, Text) else field(part) for part in _parts(node, at))


def _plain_text(value: Value) -> str | None:
    return str(value.value) if isinstance(value, Const) else strings.known_text(value)


def _name(node: ast.Name, at: At) -> Value:
    value = flow.read_name(node.id, at, at.span(node))
    return holes.unknown(node.id, at.span(node), "it has no value here") if value is MISSING else value


def _attribute(node: ast.Attribute, at: At) -> Value:
    span = at.span(node)
    if writes.is_super(node.value):
        return classes.inherited(node.attr, at, span)
    if isinstance(node.value, ast.Name) and not (at.names and node.value.id in at.names):
        variable = f"{node.value.id}.{node.attr}"
        if variable in writes.of_scope(at.frame.scope):
            return flow.lookup(variable, at, span)
    return access.attribute(evaluate(node.value, at), node.attr, span, at.session)


def _subscript(node: ast.Subscript, at: At) -> Value:
    value, span = evaluate(node.value, at), at.span(node)
    if not isinstance(node.slice, ast.Slice):
        return access.subscript(value, evaluate(node.slice, at), span, at.session)
    if node.slice.step:
        is_reversed = _bound(node.slice.step, at) == -1 and not (node.slice.lower or node.slice.upper)
        return each_option(value, lambda option: sequences.stepped(option, is_reversed, span))
    start = _bound(node.slice.lower, at)
    if not isinstance(value, Str) and node.slice.upper is None and windows.is_cut_seldom(start, at):
        return value
    return operators.sliced(value, start, _bound(node.slice.upper, at), span)


def _bound(node: ast.expr | None, at: At) -> int | operators.Unbounded | None:
    if node is None:
        return None
    value = evaluate(node, at)
    if isinstance(value, Const) and not isinstance(value.value, float):
        return value.value
    negative = isinstance(node.left if isinstance(node, ast.BinOp) else node, ast.UnaryOp)
    return operators.Unbounded.FROM_END if negative else operators.Unbounded.FROM_START


def _call(node: ast.Call, at: At) -> Value:
    function = node.func
    if isinstance(function, ast.Name) and function.id in ("locals", "vars", "globals") and not node.args:
        span, scope = at.span(node), at.frame.scope
        source = scope.module.scope if function.id == "globals" else scope
        names = [name for name in (*source.parameters, *writes.of_scope(source)) if name.isidentifier()]
        return Map({name: Lazy(partial(flow.read_name, name, at, span)) for name in names}, span)
    arguments = arguments_of(node, at)
    if isinstance(function, ast.Attribute) and not writes.is_super(function.value):
        receiver = evaluate(function.value, at)
        return methods.call_method(receiver, function.attr, arguments, at.session)
    return calls.call(evaluate(function, at), arguments, at.session)


def _binary(node: ast.BinOp, at: At) -> Value:
    # A long chain leans left, so it is walked without recursion.
    steps = []
    first: ast.expr = node
    while isinstance(first, ast.BinOp):
        steps.append(first)
        first = first.left
    value, texts = evaluate(first, at), list[Str]()
    for step in reversed(steps):
        right = evaluate(step.right, at)
        if isinstance(step.op, ast.Add) and isinstance(value, Str) and isinstance(right, Str) and not right.varies:
            texts.append(right)
            continue
        if texts and isinstance(value, Str):
            value, texts = strings.concat([value, *texts]), []
        value = operators.binary(step.op, value, right, (at.span(step.left), at.span(step.right)), at.session)
    return strings.concat([value, *texts]) if texts and isinstance(value, Str) else value


def _boolean(node: ast.BoolOp, at: At) -> Value:
    options: list[Value] = []
    deciding = isinstance(node.op, ast.Or)
    for operand in node.values[:-1]:
        value = evaluate(operand, at)
        answer = access.truth(value)
        if answer is deciding:
            return choose([*options, value])
        if answer is None and deciding:
            options.append(keep_options(value, lambda option: access.truth(option) is not False) or value)
        elif answer is None:
            options = [FALSE]
    last = evaluate(node.values[-1], at)
    if deciding and len(options) == 1 and isinstance(first := options[0], Opaque):
        return operators.either(first, last)
    return choose([*options, last])


def _test(node: ast.Compare | ast.UnaryOp, at: At) -> Value:
    if isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.Not):
        operand = evaluate(node.operand, at)
        if isinstance(operand, Const) and operand.value is not None and isinstance(node.op, ast.USub):
            return Const(-operand.value)
        return holes.summary(operand, at.label(node), at.span(node))
    answer = conditions.decide(node, at)
    return holes.unknown(at.label(node), at.span(node)) if answer is None else TRUE if answer else FALSE


def _conditional(node: ast.IfExp, at: At) -> Value:
    return conditions.branch(node.test, at, partial(evaluate, node.body, at), partial(evaluate, node.orelse, at))


def _sequence(node: ast.List | ast.Tuple | ast.Set, at: At) -> Value:
    parts: list[SeqPart] = []
    for element in node.elts:
        if isinstance(element, ast.Starred):
            parts += sequences.inlined(evaluate(element.value, at))
        else:
            parts.append(evaluate(element, at))
    items = Seq(parts, is_tuple=isinstance(node, ast.Tuple))
    return sequences.as_set(items, at.label(node), at.span(node)) if isinstance(node, ast.Set) else items


def _dict(node: ast.Dict, at: At) -> Value:
    span = at.span(node)
    entries: dict[Key, Value | Lazy] = {}
    spans: dict[Key, Callable[[], Span]] = {}
    pieces: list[Value] = [Map(entries, span, spans=spans)]
    for key_node, value in zip(node.keys, node.values, strict=True):
        if isinstance(key_node, ast.Constant) and isinstance(key_node.value, str):
            key = key_node.value
        elif key_node and (found := mappings.key_of(evaluate(key_node, at))) is not mappings.UNKNOWN_KEY:
            key = found  # type: ignore[assignment]
        else:
            entries, spans = {}, {}
            spread = Map({}, span, others=evaluate(value, at)) if key_node else evaluate(value, at)
            pieces += [spread, Map(entries, span, spans=spans)]
            continue
        entries[key], spans[key] = later(value, at), partial(at.span, value)
    return mappings.merge(pieces, span)


def _inner(node: ast.Await | ast.NamedExpr | ast.Starred, at: At) -> Value:
    return evaluate(node.value, at)


_HANDLERS: dict[type[ast.expr], Callable[[Any, At], Value]] = {
    ast.Constant: _constant,
    ast.JoinedStr: _f_string,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Call: _call,
    ast.BinOp: _binary,
    ast.BoolOp: _boolean,
    ast.IfExp: _conditional,
    ast.Dict: _dict,
    ast.Lambda: lambda node, at: calls.Lambda(node, at),
    **dict.fromkeys((ast.Compare, ast.UnaryOp), _test),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), _sequence),
    **dict.fromkeys((ast.Await, ast.NamedExpr, ast.Starred), _inner),
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), lambda node, at: comprehensions.evaluate(node, at)
    ),
}
