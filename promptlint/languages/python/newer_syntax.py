"""Parses Python that is newer than the interpreter.

Each new construct is confirmed by libcst, then overwritten with older syntax of the same size, so that no position
moves. libcst sees one construct at a time, because it is slow on whole files and crashes on long expressions.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from promptlint.formats import quoting
from promptlint.model.source import SourceFile

_MOST_MARKS = 200  # of punctuation and keywords, in a construct that is handed to libcst

_CONSTRUCT = re.compile(
    rf"{quoting.OPENING.pattern}|#.*|[][(){{}}]"
    r"|\b(?P<generic>def|class)[ \t]+\w+[ \t]*(?=\[)"
    r"|\b(?P<alias>type)[ \t]+\w+[ \t]*(?=\[|=[^=])"
    r"|\b(?P<handler>except)\b[ \t]*\*?"
)
_MARK = re.compile(r"[^\w\s]|\b(?:and|or|not|if|in|is|lambda|await|for)\b")
_SPACE = re.compile(r"(?:[ \t]|\\\n)*")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str
    string: list[quoting.Piece] | None = None  # the literal that an empty list stands in for


def parse_newer(text: str) -> ast.Module:
    """Raises `SyntaxError`, for what no version of Python accepts."""
    edits: list[_Edit] = []
    with suppress(quoting.Unterminated):  # the parser will say what is wrong
        for edit in _edits(text):
            edits.append(edit)
    ends = [0, *(edit.end for edit in edits)]
    older = "".join(text[end : edit.start] + edit.text for end, edit in zip(ends, edits, strict=False))
    tree = ast.parse(older + text[ends[-1] :])
    source = SourceFile("", text)
    strings = {_position(source, edit.start): edit.string for edit in edits if edit.string is not None}
    for parent in ast.walk(tree) if strings else ():
        for field, child in ast.iter_fields(parent):
            if isinstance(child, list):
                child[:] = [_restored(item, strings, source) for item in child]
            else:
                setattr(parent, field, _restored(child, strings, source))
    if strings:
        raise SyntaxError("invalid syntax", ("", min(strings)[0], 1, ""))
    return tree


def _edits(text: str) -> Iterator[_Edit]:
    position = depth = 0
    while match := _CONSTRUCT.search(text, position):
        position = match.end()
        depth += quoting.BRACKETS.get(match[0], 0)
        edit = None
        if match["quote"]:
            pieces, position = quoting.concatenated(text, match.start(), len(text), depth > 0)
            edit = _string(text, match.start(), position, pieces)
        elif match["generic"]:
            edit = _generic(text, match)
        elif match["alias"] and not depth:
            edit = _alias(text, match)
        elif match["handler"]:
            edit = _handler(text, match)
        if edit:
            yield edit
            position = edit.end
            depth += edit.text.count("(") - edit.text.count(")")


def _string(text: str, start: int, end: int, pieces: list[quoting.Piece]) -> _Edit | None:
    written = text[start:end]
    if written[0] not in "tTrR" and not any(isinstance(piece, quoting.Braces) for piece in pieces):
        return None
    with suppress(SyntaxError):
        ast.parse(f"({written})")
        return None
    return _Edit(start, end, f"[{_blank(written[1:-1])}]", pieces) if _is_valid(f"({written})") else None


def _generic(text: str, match: re.Match[str]) -> _Edit | None:
    """`def f[T](x)` becomes `def f(   x)`, and `class A[T]:` becomes `class A( ):`."""
    start = match.end()
    end = quoting.outermost(text, start + 1, "]") + 1
    if not _is_valid(f"class A{text[start:end]}: pass"):
        return None
    if (gap := _SPACE.match(text, end)) and text.startswith("(", gap.end()):
        return _Edit(start, gap.end() + 1, f"({_blank(text[start + 1 : gap.end() + 1])}")
    return _Edit(start, end, f"({_blank(text[start + 1 : end - 1])})")


def _alias(text: str, match: re.Match[str]) -> _Edit | None:
    """`type A = B` becomes `pass;A = B`, and `type A[T] = B` becomes `pass;A[0] = B`."""
    start = end = match.end()
    older = f"pass;{match[0][len('pass;') :]}"
    if text[start] == "[":
        end = quoting.outermost(text, start + 1, "]") + 1
        older += f"[{_blank(text[start + 1 : end - 1]).replace(' ', '0', 1)}]"
    return _Edit(match.start(), end, older) if _is_valid(f"{text[match.start() : end]} = 0") else None


def _handler(text: str, match: re.Match[str]) -> _Edit | None:
    """`except A, B:` becomes `except A| B:`."""
    cuts = [match.end() - 1]
    while text[cuts[-1]] == "," or len(cuts) == 1:
        cuts.append(quoting.outermost(text, cuts[-1] + 1, ",:\n"))
    if len(cuts) == 2 or not _is_valid(f"try: pass\n{text[match.start() : cuts[-1]]}: pass"):
        return None
    *types, last = (text[start + 1 : end] for start, end in pairwise(cuts))
    return _Edit(match.end(), cuts[-1], "|".join(types) + ("|" if last.strip() else " ") + last)


def _is_valid(code: str) -> bool:
    if len(_MARK.findall(code)) > _MOST_MARKS:
        return True  # long prose, as a rule; the expressions within it are still parsed
    import libcst

    try:
        libcst.parse_module(code)
    except (libcst.ParserSyntaxError, libcst.CSTValidationError):
        return False
    return True


def _blank(written: str) -> str:
    """Columns in a syntax tree count UTF-8 bytes."""
    return "\n".join(" " * len(line.encode()) for line in written.split("\n"))


def _position(source: SourceFile, offset: int) -> tuple[int, int]:
    line, column = source.position(offset)
    return line, len(source.text[offset - column + 1 : offset].encode())


def _restored(node: object, strings: dict[tuple[int, int], list[quoting.Piece]], source: SourceFile) -> object:
    if isinstance(node, ast.List) and (pieces := strings.pop((node.lineno, node.col_offset), None)) is not None:
        return _joined(source, pieces, node)
    return node


def _joined(source: SourceFile, pieces: list[quoting.Piece], place: ast.expr) -> ast.JoinedStr:
    """An f-string. A t-string is read as one too, since it holds the same text and values."""
    text = source.text
    values: list[ast.expr] = []
    for piece in pieces:
        if isinstance(piece, quoting.Braces):
            spec = None if piece.spec is None else _joined(source, piece.spec, place)
            conversion = piece.conversion or ("r" if text[piece.expression_end] == "=" and not spec else "")
            values.append(ast.FormattedValue(_expression(source, piece), ord(conversion) if conversion else -1, spec))
        elif values and isinstance(last := values[-1], ast.Constant):
            last.value = f"{last.value!s}{_decoded(text, piece)}"
        else:
            values.append(ast.Constant(_decoded(text, piece)))
    return ast.copy_location(ast.JoinedStr([ast.copy_location(value, place) for value in values]), place)


def _decoded(text: str, piece: quoting.Characters) -> str:
    written = text[piece.start : piece.end]
    if len(written) == piece.length:
        return written
    return written.encode().decode("unicode_escape") if written[0] == "\\" else written[0]


def _expression(source: SourceFile, field: quoting.Braces) -> ast.expr:
    line, column = _position(source, field.start)
    try:
        statement = parse_newer(f"({source.text[field.start + 1 : field.expression_end]})").body[0]
    except SyntaxError as error:
        raise SyntaxError(f"f-string: {error.msg}", ("", line, 1, "")) from None
    assert isinstance(statement, ast.Expr)
    for node in ast.walk(statement):
        if isinstance(node, ast.expr | ast.arg | ast.keyword) and node.end_col_offset is not None:
            node.col_offset += column * (node.lineno == 1)
            node.end_col_offset += column * (node.end_lineno == 1)
    return ast.increment_lineno(statement.value, line - 1)
