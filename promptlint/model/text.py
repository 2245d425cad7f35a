"""Known text that remembers where it was written."""

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple, Protocol

from promptlint.model.source import SourceFile
from promptlint.model.spans import Span


class Origin(Protocol):
    """A literal, a scalar or a file: something that was decoded into text."""

    def span(self, start: int, end: int) -> Span:
        """Where a range of the decoded text is written."""


class Verbatim:
    """Text that stands in a file exactly as it is, from some offset on."""

    def __init__(self, source: SourceFile, offset: int = 0) -> None:
        self._source = source
        self._offset = offset

    def span(self, start: int, end: int) -> Span:
        return self._source.span(self._offset + start, self._offset + end)


class Derived:
    """Text that was computed, so that every part of it points at the same place."""

    def __init__(self, span: Span) -> None:
        self._span = span

    def span(self, start: int, end: int) -> Span:
        return self._span


class Run(NamedTuple):
    """`length` characters of decoded text from `offset` on, which are written from `start` to `end`."""

    offset: int
    length: int
    start: int
    end: int

    def place(self, offset: int, fallback: int) -> int:
        """Where an offset is written. Within an escape there is no such place."""
        verbatim = self.length == self.end - self.start
        return min(self.start + offset - self.offset, self.end) if verbatim else fallback


class Decoded:
    """Text that is written with quotes, escapes or indentation. Its runs are found when a span is first wanted."""

    __slots__ = ("_find_runs", "_runs", "_written")

    def __init__(self, written: Origin, find_runs: Callable[[], list[Run]]) -> None:
        self._written = written
        self._find_runs = find_runs
        self._runs: list[Run] = []

    def span(self, start: int, end: int) -> Span:
        self._runs = self._runs or self._find_runs()
        first, last = self._run_at(start), self._run_at(end - 1)
        begin = first.place(start, first.start)
        return self._written.span(begin, last.place(end, last.end) if end > start else begin)

    def _run_at(self, offset: int) -> Run:
        return self._runs[max(bisect_right(self._runs, offset, key=lambda run: run.offset) - 1, 0)]


class Text:
    __slots__ = ("_span", "origin", "start", "text")

    def __init__(self, text: str, origin: Origin, start: int = 0) -> None:
        self.text = text
        self.origin = origin
        self.start = start  # its offset in the origin's decoded text
        self._span: Span | None = None

    def __repr__(self) -> str:
        return f"Text({self.text[:40]!r})"

    @property
    def span(self) -> Span:
        if self._span is None:
            self._span = self.origin.span(self.start, self.start + len(self.text))
        return self._span

    def slice(self, start: int, end: int | None = None) -> "Text":
        return Text(self.text[start:end], self.origin, self.start + start)

    def rewritten(self, text: str) -> "Text":
        """Other text that was computed from this."""
        return Text(text, Derived(self.span))
