"""Parses a function's body when it is first looked at. The analysis enters few of the functions that it passes."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from promptlint.languages.python.parsing import parse_python
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile

_MIN_LINES = 4  # a shorter body costs less to parse than to put off

_STRING = "|".join(
    [rf"{q * 3}(?>(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q}{q}))*){q * 3}" for q in "\"'"]
    + [rf"{q}(?>(?:[^{q}\\\n]++|\\[\s\S])*){q}" for q in "\"'"]
)


def _brackets(depth: int) -> str:
    inner = f"|{_brackets(depth - 1)}" if depth else ""
    return rf"""[(\[](?>(?:[^()\[\]"'#]++|"[^"\\\n]*+"|'[^'\\\n]*+'|#.*{inner})*)[)\]]"""


_HEADER = rf"""def (?>(?:[^()\[\]"'#:\n]++|"[\w.]++"|{_brackets(4)})*):[ \t]*+(?:#.*)?"""
_NEXT_LINE = r"(?>(?:[ \t]*+(?:#.*)?\n)+)(?=(?P=indent)[ \t]++[^\s#])"
# It ends with the body's last token. Strings and comments are matched too, so that a `def` in one is passed over.
_BODY = rf"""(?>(?:[^\n"'#\\]*[^\s"'#\\]|[ \t]*+(?:{_STRING}|\\\n)|{_NEXT_LINE})+)"""
_END = r"(?=[^}\n]*+(?:\n|\Z))"  # a `}` behind it would mean that it stopped within an f-string's nested quotes
_FUNCTION = re.compile(rf"\n(?P<indent>[ \t]*+)(?:async )?{_HEADER}(?=\n)(?P<body>{_BODY}){_END}|{_STRING}|#.*")


class LazyTree:
    """The tree that `parse_python` gives, for a file that is known to parse."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._bodies: dict[int, tuple[int, int, int]] = {}  # by last line: the header's last line, start and end
        self.lines = source.text.count("\n")  # how many are held as syntax
        self.root = self._outline() or parse_python(source)

    def body_of(self, function: ast.stmt) -> list[ast.stmt]:
        last = function.end_lineno or 0
        line, start, end = self._bodies[last]
        self.lines += last - line
        text = "\n" * (line - 1) + "if 1:" + self._source.text[start:end]
        try:
            match parse_python(SourceFile(self._source.path, text)).body:
                case [ast.If(body=body)]:
                    return body
        except SourceError:
            pass
        return next(node.body for node in _functions(parse_python(self._source)) if node.end_lineno == last)

    def _outline(self) -> ast.Module | None:
        """The file with `()` for each body, over the same lines and columns. None if that is not the same file."""
        text, pieces, done, line = self._source.text, [], 0, 1
        for match in () if self._source.cells else _FUNCTION.finditer(text):
            start, end = match.span("body")
            if start >= 0 and (lines := text.count("\n", start, end)) >= _MIN_LINES:
                line += text.count("\n", done, start)
                self._bodies[line + lines] = line, start, end
                width = len(text[text.rfind("\n", start, end) + 1 : end].encode(errors="replace"))
                pieces += [text[done:start], "\n", match["indent"], " (", "\n" * (lines - 1), ")".rjust(width)]
                done, line = end, line + lines
        try:
            root = parse_python(SourceFile(self._source.path, "".join([*pieces, text[done:]]))) if pieces else None
        except SourceError:
            return None
        put_off: list[Any] = [node for node in _functions(root) if node.end_lineno in self._bodies] if root else []
        if len(put_off) != len(self._bodies):
            return None
        for node in put_off:
            node.__class__ = _Function if isinstance(node, ast.FunctionDef) else _AsyncFunction
            node.tree = self
            del node.body
        self.lines -= sum(last - line for last, (line, _, _) in self._bodies.items())
        return root


def _body(function: Any) -> list[ast.stmt]:
    tree: LazyTree = function.tree
    return tree.body_of(function)


class _Function(ast.FunctionDef):
    __slots__ = ()
    body = cached_property(_body)


class _AsyncFunction(ast.AsyncFunctionDef):
    __slots__ = ()
    body = cached_property(_body)


def _functions(root: ast.AST) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Those that are in no other function."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node
        else:
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                pending += getattr(node, block, ())
