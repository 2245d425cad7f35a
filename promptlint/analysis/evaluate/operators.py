"""Binary operators."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from promptlint.analysis.libraries import prompt_templates
from promptlint.analysis.templates import files
from promptlint.analysis.values import clocks, holes, sequences, strings
from promptlint.analysis.values.choices import each_option, options_of
from promptlint.analysis.values.types import Const, FilePath, Opaque, Seq, Slot, Str, Value
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_LARGEST_NUMBER = 10**30
_SECONDS_IN_DAY = 86_400


def binary(sign: str, left: Value, right: Value, spans: tuple[Span, Span], session: Session) -> Value:
    span = Span(*spans[0][:3], *spans[1][3:])
    sides = [*options_of(left), *options_of(right)]

    def involves(kind: type[Value]) -> bool:
        return any(isinstance(side, kind) for side in sides)

    if involves(prompt_templates.PromptTemplate):
        return each_option(
            left, lambda one: each_option(right, lambda other: prompt_templates.joined(one, other, span))
        )
    if found := session.library.operator(sign, left, right, spans, session):
        return found
    if isinstance(left, Const) and isinstance(right, Const):
        return _arithmetic(sign, left, right, span)
    match sign:
        case "+" if involves(Seq):
            return sequences.concat(left, right)
        case "+" if involves(FilePath):
            return files.extended(left, right, span)
        case "+" if involves(Str):
            return strings.concat([_operand(left, spans[0], session), _operand(right, spans[1], session)])
        case "+" if isinstance(left, Opaque) and isinstance(right, Opaque):
            return _sum(left, right, spans)
        case "-" if clocks.is_clock(left) and clocks.is_clock(right):
            return holes.unknown("a duration", span, "it is the time between two readings of a clock")
        case "//" if clocks.is_clock(left) and isinstance(left, Opaque) and isinstance(right, Const):
            if (right.value or 0) >= _SECONDS_IN_DAY:
                return clocks.cut_to_date(left)
    return holes.summary(Seq([left, right]), getattr(left, "label", "a value"), span)


def _operand(value: Value, span: Span, session: Session) -> Str:
    # Text that already has words keeps the places where its values entered it.
    if isinstance(value, Str) and len(value.parts) > 1:
        return value
    return session.library.format(value, span, "", "", "", session)


def _sum(left: Opaque, right: Opaque, spans: tuple[Span, Span]) -> Value:
    """Two opaque values added: lists, text or numbers."""
    if Kind.HISTORY in (left.kind, right.kind):
        return sequences.concat(left, right)
    if clocks.is_clock(left) or clocks.is_clock(right) or not (left.varies or right.varies):
        return holes.summary(Seq([left, right]), left.label, spans[0])
    return Str([Slot(left, spans[0]), Slot(right, spans[1])])


def _arithmetic(sign: str, left: Const, right: Const, span: Span) -> Value:
    try:
        if sign == "**" and abs(left.value or 0) <= 1000 and 0 <= (right.value or 0) <= 100:
            return Const((left.value or 0) ** int(right.value or 0))
        result = _ARITHMETIC[sign](left.value, right.value)
        if abs(result) <= _LARGEST_NUMBER:
            return Const(result)
    except (KeyError, TypeError, ArithmeticError):
        pass
    return holes.unknown("a number", span)
