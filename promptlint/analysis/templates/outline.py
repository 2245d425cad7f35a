"""A template as one string that a parser can read, with the way back to its parts."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from promptlint.analysis.values import strings
from promptlint.analysis.values.types import Choice, Repeat, Slot, Str, TextPart
from promptlint.model.spans import Span
from promptlint.model.text import Text

_STAND_IN = "\N{OBJECT REPLACEMENT CHARACTER}"


class Outline:
    """In `text`, one character stands in for each part that is not known text."""

    def __init__(self, template: Str, span: Span) -> None:
        self._parts = template.parts
        self._span = span
        texts = [part.text if isinstance(part, Text) else _STAND_IN for part in template.parts]
        self._starts = [0, *accumulate(map(len, texts))]
        self.text = "".join(texts)
        self.is_known = all(isinstance(part, Text) for part in template.parts)

    def cut(self, start: int, end: int, render: Callable[[Str], Str]) -> Str:
        """A range of the template. The branches and repeats in it are templates of their own, for `render`."""
        parts: list[TextPart] = []
        for part in self._between(start, end):
            if isinstance(part, Choice):
                parts.append(Choice([render(option) for option in strings.nested(part)], part.key, part.locales))
            elif isinstance(part, Repeat):
                parts.append(Repeat(render(strings.nested(part)[0]), part.order))
            else:
                parts.append(part)
        return Str(parts)

    def span(self, start: int, end: int) -> Span:
        parts = self._between(start, end)
        if texts := [part for part in parts if isinstance(part, Text)]:
            return strings.span_of(texts)
        return next((part.span for part in parts if isinstance(part, Slot)), self._span)

    def _between(self, start: int, end: int) -> list[TextPart]:
        parts: list[TextPart] = []
        for index in range(bisect_right(self._starts, start) - 1, len(self._parts)):
            part, offset = self._parts[index], self._starts[index]
            if offset >= end or start >= end:
                break
            parts.append(part.slice(max(start - offset, 0), end - offset) if isinstance(part, Text) else part)
        return parts
