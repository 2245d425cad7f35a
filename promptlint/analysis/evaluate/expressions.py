"""Evaluates one expression."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from promptlint.analysis.evaluate import (
    access,
    calls,
    classes,
    conditions,
    flow,
    inference,
    methods,
    operators,
    windows,
)
from promptlint.analysis.evaluate.frames import At, OutOfSteps
from promptlint.analysis.values import clocks, defaults, holes, logic, mappings, sequences, slices, strings
from promptlint.analysis.values.choices import choose, each_option, is_none, keep_options, options_of
from promptlint.analysis.values.types import (
    EMPTY,
    FALSE,
    MISSING,
    NONE,
    RECURSIVE,
    TRUE,
    Arguments,
    Const,
    Function,
    Instance,
    Key,
    Lazy,
    Map,
    Opaque,
    Seq,
    SeqPart,
    Str,
    Value,
    changed,
)
from promptlint.ir import nodes, shapes
from promptlint.model.layout import Rewrite
from promptlint.model.spans import Span
from promptlint.model.text import Text

_CONSTANTS = (nodes.Constant, nodes.Literal)


def evaluate(node: nodes.Expression, at: At) -> Value:
    evaluation = at.frame.session.evaluation
    evaluation.steps += 1
    if evaluation.steps > evaluation.deadline:
        raise OutOfSteps
    return _HANDLERS[type(node)](node, at)


def later(node: nodes.Expression, at: At) -> Lazy:
    return Lazy(partial(evaluate, node, at))


def arguments_of(call: nodes.Call, at: At, skip: int = 0) -> Arguments:
    """The arguments of a call, without its first `skip` positional ones."""
    positional: list[Value | Lazy] = []
    keywords: dict[str, Value | Lazy] = {}
    spans: dict[int | str, Span] = {}
    arguments = Arguments(call.span, positional, keywords, label=at.label(call), spans=spans)
    if all(type(node) in _CONSTANTS for node in shapes.arguments_of(call)):
        arguments.constant = call if call.positional or call.keywords else ()
    for node in call.positional[skip:]:
        if not isinstance(node, nodes.Spread):
            spans[len(positional)] = node.span
            positional.append(later(node, at))
        elif (items := sequences.as_seq(spread := evaluate(node.value, at)).items) is not None:
            positional += items
        else:
            arguments.more_positional = holes.summary(spread, at.label(node.value), node.span)
            break
    for name, node in call.keywords:
        if name:
            keywords[name], spans[name] = later(node, at), node.span
            continue
        mapping, arguments.has_spread = mappings.as_map(evaluate(node, at), node.span), True
        keywords.update({key: entry for key, entry in mapping.entries.items() if isinstance(key, str)})
        spans.update({key: mapping.span_of(key) for key in mapping.spans if isinstance(key, str)})
        if not mapping.is_closed:
            other = holes.summary(mapping.others or NONE, "**", node.span)
            arguments.more_keywords = mapping.rest or holes.forget(other, "**", node.span)
    return arguments


def receiver_of(field: nodes.Field, at: At) -> Value:
    if isinstance(field.owner, nodes.Super):
        name = at.frame.scope.named.receiver
        return flow.read_name(name, at, field.span) if name else holes.unknown("super", field.span)
    return evaluate(field.owner, at)


def callee_of(call: nodes.Call, receiver: Instance, at: At) -> Value:
    """The method that a call runs on an object."""
    assert isinstance(call.callee, nodes.Field)
    if isinstance(call.callee.owner, nodes.Super):
        return evaluate(call.callee, at)
    count = len(shapes.arguments_of(call))
    return classes.method(receiver, call.callee.name, call.span, at.session, count) or MISSING


def _literal(node: nodes.Literal, at: At) -> Value:
    return Str((node.text,)) if node.text.text else EMPTY


def _constant(node: nodes.Constant, at: At) -> Value:
    return (
        NONE
        if node.value is None
        else TRUE
        if node.value is True
        else FALSE
        if node.value is False
        else Const(node.value)
    )


def _interpolation(node: nodes.Interpolation, at: At) -> Value:
    def printed(part: nodes.Placeholder) -> Str:
        spec = strings.known_text(evaluate(part.spec, at)) if part.spec else ""
        value, label = evaluate(part.value, at), at.label(part.value)
        return at.session.library.format(value, part.span, label, spec, part.conversion, at.session)

    return strings.concat([Str((part,)) if isinstance(part, Text) else printed(part) for part in node.parts])


def _name(node: nodes.Name, at: At) -> Value:
    value = flow.read_name(node.name, at, node.span)
    if value is MISSING:
        return holes.unknown(at.label(node), node.span, "it has no value here")
    return conditions.pinned(node, at) or value if type(value) is Opaque and value.varies else value


def _field(node: nodes.Field, at: At) -> Value:
    owner = node.owner
    if type(owner) is nodes.Super:
        return classes.inherited(node.name, receiver_of(node, at), at.frame.scope.named, node.span, at.session)
    if type(owner) is nodes.Name and (variable := f"{owner.name}.{node.name}") in at.frame.writes.by_variable:
        value = flow.lookup(variable, at, node.span)
        value = holes.unknown(node.name, node.span, "it has no value here") if value is MISSING else value
    else:
        value = access.attribute(evaluate(owner, at), node.name, node.span, at.session)
    if type(value) is Opaque and value.varies and type(node.parent) is nodes.Placeholder:
        value = conditions.pinned(node, at) or value
    return inference.traceable(value, node, at)


def _index(node: nodes.Index, at: At) -> Value:
    value = access.subscript(evaluate(node.owner, at), evaluate(node.key, at), node.span, at.session)
    return inference.traceable(value, node, at)


def _slice(node: nodes.Slice, at: At) -> Value:
    value, span = evaluate(node.owner, at), node.span
    if node.step:
        is_reversed = _bound(node.step, at) == -1 and not (node.start or node.stop)
        return each_option(value, lambda option: sequences.stepped(option, is_reversed, span))
    start = _bound(node.start, at)
    if not isinstance(value, Str) and node.stop is None:
        is_from_end = start is slices.Unbounded.FROM_END
        if windows.is_cut_seldom(start, at) or (is_from_end and windows.keeps_a_share(node.start, at)):
            return value
        if windows.drops_oldest(node, start):
            return sequences.rewritten(slices.sliced(value, start, None, span), Rewrite("window", span))
    return slices.sliced(value, start, _bound(node.stop, at), span)


def _bound(node: nodes.Expression | None, at: At) -> int | slices.Unbounded | None:
    if node is None:
        return None
    value = evaluate(node, at)
    if isinstance(value, Const) and not isinstance(value.value, float):
        return value.value
    return slices.Unbounded.FROM_END if windows.is_negative(node) else slices.Unbounded.FROM_START


def _call(node: nodes.Call, at: At) -> Value:
    def result() -> Value:
        callee, arguments = node.callee, arguments_of(node, at)
        if type(callee) is nodes.Field and type(callee.owner) is not nodes.Super:
            value = methods.call_method(evaluate(callee.owner, at), callee.name, arguments, at.session, at.frame.scope)
        else:
            value = calls.call(evaluate(callee, at), arguments, at.session)
        at.session.evaluation.count_size(value)
        return inference.traceable(value, node, at)

    # A call makes its object once, however often it is looked at.
    memo = at.frame.memo.get(node) or at.frame.memo.setdefault(node, Lazy(result))
    return changed(RECURSIVE, span=node.span) if (value := memo.get()) is RECURSIVE else value


def _operator(node: nodes.Operator, at: At) -> Value:
    operator, first, span = node.operator, node.operands[0], node.span
    if operator in conditions.TESTS:
        return logic.as_value(conditions.decide(node, at), at.label(node), span)
    if operator in ("and", "or", "??"):
        return _first_deciding(node, at)
    if operator == "each":
        body, items = evaluate(node.operands[1], at), evaluate(first, at)
        passes = sequences.passes_over(items)
        if passes > 1 and isinstance(body, Function) and not at.session.has_room_for(body.scope.function, passes):
            items, passes = sequences.blurred(items, span), 1
        session = at.session.repeated(passes)

        def items_for(item: Value) -> Seq:
            return sequences.as_seq(calls.call(body, Arguments(span, [item]), session))

        return sequences.map_items(items, items_for, span)
    if len(node.operands) == 2:
        return _binary(node, at)
    value = evaluate(first, at)
    if operator == "to-set":
        return sequences.as_set(value, at.label(node), span)
    if operator == "to-record":
        return mappings.as_map(value, span)
    if isinstance(value, Const) and value.value is not None:
        return Const(-value.value)
    return holes.summary(value, at.label(node), span)


def _binary(node: nodes.Operator, at: At) -> Value:
    # A long chain leans left, so it is walked without recursion.
    steps = [node]
    while isinstance(first := steps[-1].operands[0], nodes.Operator) and first.operator == "+":
        steps.append(first)
    value, texts = evaluate(first, at), list[Str]()
    for step in reversed(steps):
        left, right = step.operands
        added = evaluate(right, at)
        if step.operator == "+" and isinstance(value, Str) and isinstance(added, Str) and not added.varies:
            texts.append(added)
            continue
        if texts and isinstance(value, Str):
            value, texts = strings.concat([value, *texts]), []
        value = operators.binary(step.operator, value, added, (left.span, right.span), at.session)
    return strings.concat([value, *texts]) if texts and isinstance(value, Str) else value


def _first_deciding(node: nodes.Operator, at: At) -> Value:
    def is_present(value: Value) -> bool | None:
        answers = (
            None if isinstance(one, Opaque) and not clocks.is_clock(one) else not is_none(one)
            for one in options_of(value)
        )
        return logic.agreed(answers)

    truth = is_present if node.operator == "??" else at.session.library.truth
    options: list[Value] = []
    deciding = node.operator != "and"
    for operand in node.operands[:-1]:
        value = evaluate(operand, at)
        answer = truth(value)
        if answer is deciding:
            return choose([*options, value])
        if answer is None and deciding:
            options.append(keep_options(value, lambda option: truth(option) is not False) or value)
        elif answer is None:
            options = [FALSE]
    last = evaluate(node.operands[-1], at)
    if deciding and len(options) == 1 and isinstance(first := options[0], Opaque):
        return defaults.either(first, last)
    return choose([*options, last])


def _conditional(node: nodes.Conditional, at: At) -> Value:
    return conditions.branch(node.test, at, partial(evaluate, node.yes, at), partial(evaluate, node.no, at))


def _list(node: nodes.List, at: At) -> Value:
    parts: list[SeqPart] = []
    for item in node.items:
        if isinstance(item, nodes.Spread):
            parts += sequences.inlined(evaluate(item.value, at))
        else:
            parts.append(evaluate(item, at))
    return Seq(parts, is_tuple=node.is_tuple)


def _record(node: nodes.Record, at: At) -> Value:
    entries: dict[Key, Value | Lazy] = {}
    spans: dict[Key, Span] = {}
    pieces: list[Value] = [Map(entries, node.span, spans=spans)]
    for written, value in node.entries:
        key = shapes.text_of(written) or (mappings.key_of(evaluate(written, at)) if written else mappings.UNKNOWN_KEY)
        if key is mappings.UNKNOWN_KEY:
            entries, spans = {}, {}
            spread = Map({}, node.span, others=evaluate(value, at)) if written else evaluate(value, at)
            pieces += [spread, Map(entries, node.span, spans=spans)]
        else:
            entries[key], spans[key] = later(value, at), value.span
    return mappings.merge(pieces, node.span)


def _unknown(node: nodes.Expression, at: At) -> Value:
    return holes.unknown(at.label(node), node.span, "it is not text")


_HANDLERS: dict[type, Callable[[Any, At], Value]] = {
    nodes.Literal: _literal,
    nodes.Constant: _constant,
    nodes.Interpolation: _interpolation,
    nodes.Name: _name,
    nodes.Field: _field,
    nodes.Index: _index,
    nodes.Slice: _slice,
    nodes.Call: _call,
    nodes.Operator: _operator,
    nodes.Conditional: _conditional,
    nodes.List: _list,
    nodes.Record: _record,
    nodes.Closure: lambda node, at: Function(at.frame.scope.file.scopes[node.function], at),
    nodes.Spread: lambda node, at: evaluate(node.value, at),
    nodes.Super: _unknown,
    nodes.Unknown: _unknown,
}
