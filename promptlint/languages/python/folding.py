"""Cuts the bodies of functions out of a file, so that each can be parsed alone. All else keeps its place."""

import ast
from collections.abc import Sequence

from promptlint.ir.nodes import Fold
from promptlint.model.source import SourceFile

_FEWEST_LINES = 3


def of(function: ast.FunctionDef | ast.AsyncFunctionDef, source: SourceFile) -> Fold | None:
    first, end_line = function.body[0], function.end_lineno or 0
    if end_line - first.lineno + 1 < _FEWEST_LINES or getattr(first, "decorator_list", None):
        return None
    start, end = source.offset(first.lineno, 1), source.offset(end_line + 1, 1)
    text = source.text
    is_joined = any(text.endswith("\\\n", 0, edge) for edge in (source.offset(function.lineno, 1), start, end))
    if is_joined or not text[start : start + first.col_offset].isspace() or text.find("globals", start, end) >= 0:
        return None
    return Fold(function.lineno, first.lineno, end_line, function.end_col_offset or 0)


def without(source: SourceFile, folds: Sequence[Fold]) -> SourceFile:
    """Each body gives way to a pair of brackets, which ends where it did."""
    lines = source.text.split("\n")
    for _, first, last, end in folds:
        margin = lines[first - 1].removesuffix(lines[first - 1].lstrip())
        lines[first - 1 : last] = [f"{margin}(", *[""] * (last - first - 1), ")".rjust(end)]
    return SourceFile(source.path, "\n".join(lines))


def alone(source: SourceFile, fold: Fold) -> SourceFile:
    """The function, from the second line on."""
    text = source.text[source.offset(fold.line, 1) : source.offset(fold.end_line + 1, 1)]
    is_indented = text.lstrip("\f")[0] in " \t"
    return SourceFile(source.path, "if 1:" * is_indented + "\n" + text)
