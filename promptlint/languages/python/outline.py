"""Where Python's statements and comments lie."""

import io
import re
import tokenize
from contextlib import suppress

from promptlint.model.source import SourceFile


class PythonOutline:
    """It also serves TOML, which writes its strings, brackets and comments in the same way."""

    comment_openers: tuple[str, ...] = ("#",)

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

    def comment_line(self, line: int) -> int | None:
        return self.statement(line).start
