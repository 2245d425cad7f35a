"""Where statements and comments lie in a file, as far as suppression comments need to know."""

import io
import re
import tokenize
from contextlib import suppress
from typing import Protocol

from promptlint.model.source import SourceFile
from promptlint.workspace.project import PYTHON_SUFFIXES

YAML_SUFFIXES = (".yaml", ".yml")

_TEMPLATE_COMMENT = re.compile(
    r"\{#.*?(#\}|\Z)|<!--.*?(-->|\Z)|\{\{!.*?(\}\}|\Z)|^[ \t]*# *promptlint:[^\n]*", re.S | re.M
)
_TEMPLATE_TAG = re.compile(r"\{\{.*?(\}\}|\Z)|\{%.*?(%\}|\Z)", re.S)


class Outline(Protocol):
    def statement(self, line: int) -> range:
        """The lines of the statement that a line belongs to."""

    def holds_code(self, line: int) -> bool:
        """Whether a line is part of a statement, rather than blank or a comment between statements."""

    def in_comment(self, line: int, column: int) -> bool:
        """Whether a `#` at this place is outside every string."""


def outline(source: SourceFile) -> Outline:
    if source.path.endswith((*PYTHON_SUFFIXES, ".toml")):
        return _Tokenized(source)
    return _Yaml(source) if source.path.endswith(YAML_SUFFIXES) else _Template(source)


class _Tokenized:
    """Python, and TOML, which writes its strings, brackets and comments in the same way."""

    def __init__(self, source: SourceFile) -> None:
        self._statements: dict[int, range] = {}
        self._comments: dict[int, int] = {}
        # Indentation plays no part here, and TOML's would not pass for Python's.
        flat = re.sub(r"(?m)^[ \t\f]+", "", source.text)
        start = 0
        with suppress(tokenize.TokenError, SyntaxError):
            for token in tokenize.generate_tokens(io.StringIO(flat).readline):
                line = token.start[0]
                if token.type == tokenize.COMMENT:
                    self._comments[line] = len(source.line(line)) - len(token.string) + 1
                elif token.type == tokenize.NEWLINE and start:
                    lines = range(start, line + 1)
                    self._statements.update(dict.fromkeys(lines, lines))
                    start = 0
                elif token.string.strip():
                    start = start or line

    def statement(self, line: int) -> range:
        return self._statements.get(line, range(line, line + 1))

    def holds_code(self, line: int) -> bool:
        return line in self._statements

    def in_comment(self, line: int, column: int) -> bool:
        return line in self._comments and column >= self._comments[line]


class _Template:
    """A statement is a line, with the rest of any tag that opens on it."""

    def __init__(self, source: SourceFile) -> None:
        code = _TEMPLATE_COMMENT.sub(lambda comment: re.sub(".", " ", comment[0]), source.text)
        self._code = SourceFile(source.path, code)
        self._tags: dict[int, range] = {}
        for tag in _TEMPLATE_TAG.finditer(code):
            span = source.span(*tag.span())
            if span.end_line > span.line:
                lines = range(span.line, span.end_line + 1)
                self._tags.update(dict.fromkeys(lines, lines))

    def statement(self, line: int) -> range:
        return self._tags.get(line, range(line, line + 1))

    def holds_code(self, line: int) -> bool:
        return bool(self._code.line(line).strip())

    def in_comment(self, line: int, column: int) -> bool:
        return True


class _Yaml(_Template):
    """A statement is a line, with all that is indented under it."""

    def statement(self, line: int) -> range:
        depth, end = self._indent(line), line + 1
        last = self._code.position(len(self._code.text))[0]
        while end <= last and (not self._code.line(end).strip() or self._indent(end) > depth):
            end += 1
        return range(line, end)

    def holds_code(self, line: int) -> bool:
        return self._code.line(line).lstrip()[:1] not in ("", "#")

    def _indent(self, line: int) -> int:
        text = self._code.line(line)
        return len(text) - len(text.lstrip())


def yaml_entry_line(source: SourceFile, line: int) -> int:
    """The line of the key or list item whose value holds a line: the nearest place where a comment can go."""
    import yaml

    entry = 1
    with suppress(yaml.YAMLError):
        for token in yaml.scan(source.text):
            if token.start_mark.line >= line:
                break
            if isinstance(token, yaml.KeyToken | yaml.BlockEntryToken):
                entry = token.start_mark.line + 1
    return entry
