"""Slices and repeats of text and lists, and the operations of sets."""

from enum import Enum

from promptlint.analysis.limits import MAX_WEIGHT
from promptlint.analysis.values import clocks, holes, sequences, strings
from promptlint.analysis.values.choices import TooLarge, choose, each_option, options_of
from promptlint.analysis.values.types import Choice, Opaque, Seq, Slot, Str, Value, changed
from promptlint.model.spans import Span
from promptlint.model.text import Text


class Unbounded(Enum):
    """The end of a slice that is not known."""

    FROM_START = 1
    FROM_END = 2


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
        return sequences.sliced(option, first, last, span, known)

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


def times(value: Str | Seq, count: int) -> Value:
    text = strings.known_text(value)
    if count * (value.weight if text is None else len(text) / 1024) > MAX_WEIGHT:
        raise TooLarge(holes.TOO_LARGE)
    if isinstance(value, Seq):
        return value.with_parts(value.parts * count)
    if text and count > 0:
        return Str([next(strings.texts_in(value)).rewritten(text * count)])
    return Str(value.parts * count if value.parts else ())


def set_operation(left: Value, right: Value, adds: bool, span: Span) -> Value:
    whole = next((side for side in options_of(left) if isinstance(side, Seq) and side.is_set), None)
    if adds:
        parts = [part for side in (left, right) for part in sequences.as_seq(side).parts]
    else:
        parts = [sequences.some_of(left)]
    items = sequences.as_set(Seq(parts), "the set", span)
    if whole and whole.order and items.order:
        label = whole.order.label
        return Seq(items.parts, changed(items.order, label=label), is_set=True)
    return items
