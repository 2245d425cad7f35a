"""A file's text, and positions in it."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from promptlint.model.spans import Span


class SourceFile:
    """Decoded text with `\\n` line ends and no BOM. For a notebook, the text is its code cells, one after another."""

    def __init__(self, path: str, text: str, cells: tuple[tuple[int, int], ...] = ()) -> None:
        self.path = path
        self.text = text
        self.cells = cells  # (first line, cell number) of each code cell

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        return array("I", [0, *(match.end() for match in re.finditer("\n", self.text))])

    def line(self, number: int) -> str:
        """A line without its line end; empty past the end of the file."""
        starts = self._line_starts
        if number > len(starts):
            return ""
        return self.text[starts[number - 1] : starts[number] - 1 if number < len(starts) else None]

    def offset(self, line: int, column: int) -> int:
        starts = self._line_starts
        return starts[line - 1] + column - 1 if line <= len(starts) else len(self.text)

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def span(self, start: int, end: int) -> Span:
        return Span(self.path, *self.position(start), *self.position(end))

    def excerpt(self, span: Span) -> str:
        return self.text[self.offset(span.line, span.column) : self.offset(span.end_line, span.end_column)]

    def in_cell(self, line: int) -> tuple[int | None, int]:
        """The notebook cell (from 1) that holds a line, and the line within it. No cell in other files."""
        index = bisect_right(self.cells, line, key=lambda cell: cell[0])
        if not index:
            return None, line
        first_line, cell = self.cells[index - 1]
        return cell, line - first_line + 1


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
