"""Lowers string literals, so that each character keeps its place in the file."""

import ast
from collections.abc import Iterable, Iterator

from promptlint.formats import quoting
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span
from promptlint.model.text import Decoded, Derived, Origin, Run, Text, Verbatim


class Written:
    """A literal with no placeholder. Few are ever asked where their characters are, so it is scanned only then."""

    __slots__ = ("_decoded", "_place", "_source")

    def __init__(self, source: SourceFile, place: Span) -> None:
        self._source = source
        self._place = place
        self._decoded: Origin | None = None

    def span(self, start: int, end: int) -> Span:
        if self._decoded is None:
            source, place = self._source, self._place
            whole = Run(0, 0, *_range(source, place))
            self._decoded = Decoded(Verbatim(source), lambda: _runs(_pieces(source, place)) or [whole])
        return self._decoded.span(start, end)


def parts(source: SourceFile, node: ast.JoinedStr, place: Span) -> Iterator[Text | tuple[ast.FormattedValue, Span]]:
    """An f-string's text and fields in order. The span of a field runs from `{` to `}`."""
    pieces = _pieces(source, place)
    braces = [piece for piece in pieces if isinstance(piece, quoting.Braces)]
    origin: Origin
    if pieces and len(braces) == sum(isinstance(value, ast.FormattedValue) for value in node.values):
        origin = Decoded(Verbatim(source), lambda: _runs(pieces))
        spans = (source.span(field.start, field.end) for field in braces)
    else:
        origin, spans = Derived(place), (place for _ in node.values)
    offset = 0
    for value in node.values:
        if isinstance(value, ast.FormattedValue):
            yield value, next(spans)
        elif isinstance(value, ast.Constant) and (text := str(value.value)):
            yield Text(text, origin, offset)
            offset += len(text)


def _range(source: SourceFile, place: Span) -> tuple[int, int]:
    return source.offset(place.line, place.column), source.offset(place.end_line, place.end_column)


def _pieces(source: SourceFile, place: Span) -> list[quoting.Piece]:
    try:
        return quoting.concatenated(source.text, *_range(source, place))[0]
    except quoting.Unterminated:
        return []


def _runs(pieces: Iterable[quoting.Piece]) -> list[Run]:
    runs = []
    offset = 0
    for piece in pieces:
        if isinstance(piece, quoting.Characters):
            runs.append(Run(offset, piece.length, piece.start, piece.end))
            offset += piece.length
    return runs
