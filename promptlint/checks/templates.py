"""Finds the line that a person would edit to move a value: its field in the template, not the helper that labels it."""

from promptlint.model.layout import Kind
from promptlint.model.spans import Span
from promptlint.providers.measure import Part

_TEMPLATE_LENGTH = 100  # characters; shorter text around a value is only its label
_READ_WHERE_PRINTED = (Kind.CLOCK, Kind.DATE, Kind.RANDOM, Kind.ORDER)  # cured where they first become text


def place_to_edit(value: Part) -> Span:
    """The innermost place that prints a value among more than its label."""
    own = value.segment.span
    if value.hole is None or value.kind in _READ_WHERE_PRINTED:
        return own
    outer = [step.span for step in value.hole.trace if step.role == "interpolation" and step.span != own]
    if not outer:
        return own
    return next((span for span in (own, *outer) if _text_around(value, span) >= _TEMPLATE_LENGTH), own)


def _text_around(value: Part, place: Span) -> int:
    """The characters of its block that are written on an unbroken run of lines through a place."""
    written = sorted({(s.span, len(s.text)) for s in value.block.segments if s.text and s.span.path == place.path})
    first = last = length = 0
    for span, characters in written:
        if span.line > last + 1:
            if first <= place.line <= last:
                break
            first, length = span.line, 0
        last, length = max(last, span.end_line), length + characters
    return length if first <= place.line <= last else 0
