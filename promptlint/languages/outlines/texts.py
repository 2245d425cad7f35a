"""The outlines of templates and YAML."""

import re
from contextlib import suppress

from promptlint.model.source import SourceFile

YAML_SUFFIXES = (".yaml", ".yml")

_TEMPLATE_COMMENT = re.compile(
    r"\{#.*?(#\}|\Z)|<!--.*?(-->|\Z)|\{\{!.*?(\}\}|\Z)|^[ \t]*# *promptlint:[^\n]*", re.S | re.M
)
_TEMPLATE_TAG = re.compile(r"\{\{.*?(\}\}|\Z)|\{%.*?(%\}|\Z)", re.S)


class TemplateOutline:
    """A statement is a line, with the rest of any tag that opens on it."""

    comment_openers: tuple[str, ...] = ("#",)

    def __init__(self, source: SourceFile) -> None:
        code = _TEMPLATE_COMMENT.sub(lambda comment: re.sub(".", " ", comment[0]), source.text)
        self._source = source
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

    def comment_line(self, line: int) -> int | None:
        return None  # the model would read it


class YamlOutline(TemplateOutline):
    """A statement is a line, with all that is indented under it."""

    def statement(self, line: int) -> range:
        depth, end = self._indent(line), line + 1
        last = self._code.position(len(self._code.text))[0]
        while end <= last and (not self._code.line(end).strip() or self._indent(end) > depth):
            end += 1
        return range(line, end)

    def holds_code(self, line: int) -> bool:
        return self._code.line(line).lstrip()[:1] not in ("", "#")

    def comment_line(self, line: int) -> int | None:
        """The line of the key or list item whose value holds a line."""
        import yaml

        entry = 1
        with suppress(yaml.YAMLError):
            for token in yaml.scan(self._source.text):
                if not token.start_mark or token.start_mark.line >= line:
                    break
                if isinstance(token, yaml.KeyToken | yaml.BlockEntryToken):
                    entry = token.start_mark.line + 1
        return entry

    def _indent(self, line: int) -> int:
        text = self._code.line(line)
        return len(text) - len(text.lstrip())
