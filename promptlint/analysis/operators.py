"""Binary operators and slices."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from typing import Any

from promptlint.analysis import access, chains, clocks, files, formatting, holes, mappings, sequences, strings
from promptlint.analysis.choices import TooLarge, choose, each_option, options_of
from promptlint.analysis.frames import Session
from promptlint.analysis.limits import MAX_WEIGHT
from promptlint.analysis.values import Choice, Const, FilePath, Map, Opaque, Seq, Slot, Str, Value
from promptlint.model.layout import Kind
from promptlint.model.spans import Span
from promptlint.model.text import Text

_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_LARGEST_NUMBER = 10**30
_SHORTEST_PROMPT = 60
_SECONDS_IN_DAY = 86_400


class Unbounded(Enum):
    """The end of a slice that is not known."""

    FROM_START = 1
    FROM_END = 2


def binary(op: ast.operator, left: Value, right: Value, spans: tuple[Span, Span], session: Session) -> Value:
    span = Span(*spans[0][:3], *spans[1][3:])
    sides = [*options_of(left), *options_of(right)]

    def involves(kind: type[Value]) -> bool:
        return any(isinstance(side, kind) for side in sides)

    if isinstance(left, Const) and isinstance(right, Const):
        return _arithmetic(op, left, right, span)
    if involves(chains.Chain):
        return each_option(left, lambda one: each_option(right, lambda other: chains.joined(one, other, span)))
    match op:
        case ast.Add() if involves(Seq):
            return sequences.concat(left, right)
        case ast.Add() if involves(FilePath):
            return files.extended(left, right, span)
        case ast.Add() if involves(Str):
            return strings.concat([_operand(left, spans[0]), _operand(right, spans[1])])
        case ast.Add() if isinstance(left, Opaque) and isinstance(right, Opaque):
            return _sum(left, right, spans)
        case ast.Div() if involves(FilePath) or isinstance(right, Str):
            return files.joined([left, right], span)
        case ast.Mod() if any(isinstance(side, Str) for side in options_of(left)):
            return _percent(strings.to_text(left, spans[0]), right, session)
        case ast.Mult() if isinstance(right, Const) or isinstance(left, Const):
            repeated, times = (left, right) if isinstance(right, Const) else (right, left)
            if isinstance(repeated, Str | Seq) and isinstance(times, Const) and isinstance(times.value, int):
                return _times(repeated, times.value)
        case ast.BitOr() if involves(Map):
            return mappings.merge([left, right], span)
        case ast.BitOr() | ast.BitAnd() | ast.Sub() | ast.BitXor() if involves(Seq) or _is_keys(left):
            return set_operation(left, right, isinstance(op, ast.BitOr | ast.BitXor), span)
        case ast.FloorDiv() if clocks.is_clock(left) and isinstance(left, Opaque) and isinstance(right, Const):
            if (right.value or 0) >= _SECONDS_IN_DAY:
                return clocks.cut_to_date(left)
    return holes.summary(Seq([left, right]), getattr(left, "label", "a value"), span)


def either(value: Opaque, fallback: Value) -> Value:
    """`value or fallback`. A fallback that is a prompt of its own is one alternative; a small one is a default."""
    if access.truth(fallback) is False:
        return value
    text = strings.known_text(fallback)
    if isinstance(fallback, Const) or (text is not None and len(text) < _SHORTEST_PROMPT):
        return replace(value, default=value.default or fallback)
    doubt = f"`{value.label}` is not given, so its fallback is used"
    return choose([value, holes.rewrite_changing(fallback, lambda hole: replace(hole, doubt=hole.doubt or doubt))])


def set_operation(left: Value, right: Value, adds: bool, span: Span) -> Value:
    whole = next((side for side in options_of(left) if isinstance(side, Seq) and side.is_set), None)
    if adds:
        parts = [part for side in (left, right) for part in sequences.as_seq(side).parts]
    else:
        parts = [sequences.some_of(left)]
    items = sequences.as_set(Seq(parts), "the set", span)
    if whole and whole.order and items.order:
        label = whole.order.label
        return Seq(items.parts, replace(items.order, label=label), is_set=True)
    return items


def _is_keys(value: Value) -> bool:
    return isinstance(value, Opaque) and value.label.endswith(".keys()")


def _operand(value: Value, span: Span) -> Str:
    # Text that already has words keeps the places where its values entered it.
    return value if isinstance(value, Str) and len(value.parts) > 1 else strings.embed(value, span)


def _sum(left: Opaque, right: Opaque, spans: tuple[Span, Span]) -> Value:
    """Two opaque values added: lists, text or numbers."""
    if Kind.HISTORY in (left.kind, right.kind):
        return sequences.concat(left, right)
    if clocks.is_clock(left) or clocks.is_clock(right) or not (left.varies or right.varies):
        return holes.summary(Seq([left, right]), left.label, spans[0])
    return Str([Slot(left, spans[0]), Slot(right, spans[1])])


def _arithmetic(op: ast.operator, left: Const, right: Const, span: Span) -> Value:
    try:
        if isinstance(op, ast.Pow) and abs(left.value or 0) <= 1000 and 0 <= (right.value or 0) <= 100:
            return Const((left.value or 0) ** int(right.value or 0))
        result = _ARITHMETIC[type(op)](left.value, right.value)
        if abs(result) <= _LARGEST_NUMBER:
            return Const(result)
    except (KeyError, TypeError, ArithmeticError):
        pass
    return holes.unknown("a number", span)


def _times(value: Str | Seq, count: int) -> Value:
    text = strings.known_text(value)
    if count * (value.weight if text is None else len(text) / 1024) > MAX_WEIGHT:
        raise TooLarge(holes.TOO_LARGE)
    if isinstance(value, Seq):
        return value.with_parts(value.parts * count)
    if text and count > 0:
        return Str([next(strings.texts_in(value)).rewritten(text * count)])
    return Str(value.parts * count if value.parts else ())


def _percent(template: Str, values: Value, session: Session) -> Str:
    def lookup(name: str, span: Span) -> Value:
        if not name.isdigit():
            return access.subscript(values, strings.literal(name, span), span, session)
        return each_option(values, lambda one: _positional(one, int(name), span))

    return formatting.fill_percent(template, lookup)


def _positional(values: Value, index: int, span: Span) -> Value:
    return sequences.unpack(values, index, span) if isinstance(values, Seq) and values.is_tuple else values


def sliced(value: Value, start: int | Unbounded | None, stop: int | Unbounded | None, span: Span) -> Value:
    known = not isinstance(start, Unbounded) and not isinstance(stop, Unbounded)
    first = -2 if start is Unbounded.FROM_END else None if isinstance(start, Unbounded) else start
    last = None if isinstance(stop, Unbounded) else stop

    def of(option: Value) -> Value:
        if isinstance(option, Opaque) and clocks.is_clock(option):
            return clocks.leading(option, last) if last and not first else option
        if isinstance(option, Str):
            return _sliced_text(option, first, last, span) if known else _cut_somewhere(option, span)
        if isinstance(option, Seq) and option.items is not None and not known:
            return Seq([sequences.some_of(option)])
        return sequences.sliced(option, first, last, span)

    return each_option(value, of)


def _sliced_text(value: Str, start: int | None, stop: int | None, span: Span) -> Value:
    if (text := strings.known_text(value)) is not None:
        first, last, _ = slice(start, stop).indices(len(text))
        return Str(strings.cut(list(strings.texts_in(value)), first, last))
    head = value.parts[0]
    if len(value.parts) == 1 and isinstance(head, Slot):
        return sliced(head.value, start, stop, span)
    if len(value.parts) == 1 and isinstance(head, Choice):
        return choose([sliced(option, start, stop, span) for option in head.options], head.key)
    if isinstance(head, Text) and stop is None and 0 <= (start or 0) <= len(head.text):
        return Str([head.slice(start or 0), *value.parts[1:]])
    return _cut_somewhere(value, span)


def _cut_somewhere(value: Str, span: Span) -> Value:
    """Text that is cut to a length is nearly always shorter than that length."""
    return value if value.varies else holes.summary(value, "part of a text", span)
