"""The outline of a language with `//` and `/* */` comments, from the spans that its parser finds."""

import re
from collections.abc import Iterable

from promptlint.model.source import SourceFile
from promptlint.model.spans import Span


class CodeOutline:
    """Statements may nest, as in a callback. One with a body, such as an `if` or a method, is only its head."""

    comment_openers: tuple[str, ...] = ("//", "/*", "*")

    def __init__(self, source: SourceFile, statements: Iterable[Span], comments: Iterable[Span]) -> None:
        self._comments = list(comments)
        code = list(source.text)
        for comment in self._comments:
            start = source.offset(comment.line, comment.column)
            blank = re.sub(".", " ", source.excerpt(comment))
            code[start : start + len(blank)] = blank
        self._code = SourceFile(source.path, "".join(code))
        # One that follows other code on its line belongs with that code: the line may even begin inside a string.
        leading = (span for span in statements if not self._code.line(span.line)[: span.column - 1].strip())
        self._statements = [range(span.line, span.end_line + 1) for span in leading]

    def statement(self, line: int) -> range:
        return self._around(line) or range(line, line + 1)

    def holds_code(self, line: int) -> bool:
        return bool(self._code.line(line).strip())

    def in_comment(self, line: int, column: int) -> bool:
        return any(span[1:3] <= (line, column) < span[3:5] for span in self._comments)

    def comment_line(self, line: int) -> int | None:
        return lines.start if (lines := self._around(line)) else None

    def _around(self, line: int) -> range | None:
        around = (lines for lines in self._statements if line in lines)
        return max(around, key=lambda lines: (lines.start, lines.stop), default=None)
