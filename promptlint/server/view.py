"""A result's places as the editor knows them: URIs, lines from 0, and columns in its own units."""

from functools import cached_property

from lsprotocol import types as lsp
from pygls.workspace import PositionCodec

from promptlint.formats.decoding import from_text
from promptlint.model.errors import SourceError
from promptlint.model.spans import Problem, Span
from promptlint.reports.places import Places
from promptlint.server.session import Checked


class View:
    def __init__(self, checked: Checked, codec: PositionCodec) -> None:
        self.project, self.report, self.buffers, self.fixes = checked
        self.places = Places(self.project, self.project.root)
        self._codec = codec

    def uri(self, path: str) -> str:
        return self.buffers[path].uri if path in self.buffers else (self.project.root / path).as_uri()

    def path(self, uri: str) -> str | None:
        return next((path for path, buffer in self.buffers.items() if buffer.uri == uri), None)

    def range(self, span: Span) -> lsp.Range:
        if self.places.of(span).cell is not None:
            return lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
        start, end = self._position(span.path, *span[1:3]), self._position(span.path, *span[3:5])
        return lsp.Range(start, max(start, end))

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(self.uri(span.path), self.range(span))

    def problem_range(self, problem: Problem) -> lsp.Range:
        path, line = problem.path, problem.line
        if problem.unparsed and path in self._typed_since:  # it is about the buffer, not the text that stands in for it
            return lsp.Range(lsp.Position(line - 1, 0), lsp.Position(line, 0))
        text = self.places.source(path).line(line)
        return self.range(Span(path, line, len(text) - len(text.lstrip()) + 1, line, len(text) + 1))

    def is_editable(self, path: str) -> bool:
        """Whether positions in the result are positions in the editor's text."""
        return path not in self._typed_since and not path.endswith(".ipynb")

    def _position(self, path: str, line: int, column: int) -> lsp.Position:
        before = self.places.source(path).line(line)[: column - 1]
        first_changed, added = self._typed_since.get(path, (0, 0))
        index = line - 1 if line <= first_changed else max(first_changed, line - 1 + added)
        return lsp.Position(index, self._codec.client_num_units(before))

    @cached_property
    def _typed_since(self) -> dict[str, tuple[int, int]]:
        """For each buffer that differs from the checked text: how many lines still agree, and how many it gained."""
        changes = {}
        for path, buffer in self.buffers.items():
            old = self.places.source(path).text.split("\n")
            try:
                new = from_text(path, buffer.text).text.split("\n")
            except SourceError:
                continue
            if old != new:
                pairs = enumerate(zip(old, new, strict=False))
                same = next((index for index, (was, now) in pairs if was != now), min(len(old), len(new)))
                changes[path] = same, len(new) - len(old)
        return changes
