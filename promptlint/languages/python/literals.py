"""The text and the placeholders of a Python string literal, each with its place in the file."""

import ast
from collections.abc import Iterable
from typing import NamedTuple

from promptlint.formats import quoting
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span
from promptlint.model.text import Decoded, Derived, Origin, Run, Text, Verbatim


class Field(NamedTuple):
    node: ast.FormattedValue
    span: Span  # from `{` to `}`


def string_parts(source: SourceFile, node: ast.Constant | ast.JoinedStr) -> list[Text | Field]:
    """A string's parts in order, without empty text."""
    if isinstance(node, ast.Constant):
        text = _as_text(node)
        return [Text(text, Decoded(Verbatim(source), lambda: _runs_of(source, node)))] if text else []
    pieces = _pieces(source, node)
    braces = [piece for piece in pieces if isinstance(piece, quoting.Braces)]
    origin: Origin
    if pieces and len(braces) == sum(isinstance(value, ast.FormattedValue) for value in node.values):
        origin = Decoded(Verbatim(source), lambda: _runs(pieces))
        spans = (source.span(field.start, field.end) for field in braces)
    else:  # a format spec, which has no quotes of its own
        origin = Derived(source.node_span(node))
        spans = (source.node_span(value.value) for value in node.values if isinstance(value, ast.FormattedValue))
    parts: list[Text | Field] = []
    offset = 0
    for value in node.values:
        if isinstance(value, ast.FormattedValue):
            parts.append(Field(value, next(spans)))
        elif isinstance(value, ast.Constant) and (text := _as_text(value)):
            parts.append(Text(text, origin, offset))
            offset += len(text)
    return parts


def _as_text(node: ast.Constant) -> str:
    return node.value.decode("latin-1") if isinstance(node.value, bytes) else str(node.value)


def _pieces(source: SourceFile, node: ast.expr) -> list[quoting.Piece]:
    try:
        return quoting.concatenated(source.text, *source.node_range(node))[0]
    except quoting.Unterminated:
        return []


def _runs_of(source: SourceFile, node: ast.Constant) -> list[Run]:
    return _runs(_pieces(source, node)) or [Run(0, 0, *source.node_range(node))]


def _runs(pieces: Iterable[quoting.Piece]) -> list[Run]:
    runs = []
    offset = 0
    for piece in pieces:
        if isinstance(piece, quoting.Characters):
            runs.append(Run(offset, piece.length, piece.start, piece.end))
            offset += piece.length
    return runs
