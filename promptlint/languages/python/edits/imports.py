"""Gives an edited file the imports that it needs, and takes out those that it no longer does."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import TypeGuard

from promptlint.fixes.editor import Change
from promptlint.fixes.punctuation import Punctuation
from promptlint.ir.nodes import Import
from promptlint.languages.python.edits.tokens import tokens_of
from promptlint.languages.python.parsing import parse_python
from promptlint.model.source import SourceFile


def added(source: SourceFile, tree: ast.Module, imports: Sequence[Import]) -> Iterator[Change]:
    """Each joins an import of its module, goes beside those from its package, or else where it sorts."""
    present = [one for one in tree.body if isinstance(one, ast.ImportFrom)]
    body = tree.body[ast.get_docstring(tree) is not None :]
    body = [one for one in body if not (isinstance(one, ast.ImportFrom) and one.module == "__future__")]
    leading = [one for one in takewhile(_is_import, body) if _is_import(one)]
    lines = []
    for (is_from, module), group in groupby(sorted({*map(_spelt, imports)}), lambda one: one[:2]):
        names = ", ".join(one[2] for one in group)
        line = f"from {module} import {names}" if is_from else f"import {names}"
        kin = [one for one in present if is_from and _package(_module_of(one)) == _package(module)]
        ahead = [one for one in kin if _module_of(one) <= module]
        if ahead and _module_of(last := ahead[-1]) == module and last.names[0].name != "*":
            at = source.offset(last.names[-1].end_lineno or 0, (last.names[-1].end_col_offset or 0) + 1)
            yield Change(at, at, f", {names}" if last.lineno == last.end_lineno else f",\n    {names}")
        elif kin:
            at = source.offset((ahead[-1].end_lineno or 0) + 1 if ahead else kin[0].lineno, 1)
            yield Change(at, at, f"{line}\n")
        elif earlier := [one for one in leading if _rank_of(one) < _rank(module, is_from)]:
            at = source.offset((earlier[-1].end_lineno or 0) + 1, 1)
            is_new_group = _rank_of(earlier[-1])[0] != _rank(module, is_from)[0]
            yield Change(at, at, "\n" * is_new_group + f"{line}\n")
        else:
            lines.append(line)
    if lines:
        at = source.offset(min(one.lineno for one in (body[0], *getattr(body[0], "decorator_list", ()))), 1)
        yield Change(at, at, "".join(f"{line}\n" for line in lines) + ("" if leading else "\n\n"))


def _is_import(statement: ast.stmt) -> TypeGuard[ast.Import | ast.ImportFrom]:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _rank(module: str, is_from: bool) -> tuple[int, bool, str]:
    """As isort has it: the standard library, other packages, relative imports."""
    group = 2 if module.startswith(".") else module.partition(".")[0] not in sys.stdlib_module_names
    return group, is_from, module


def _rank_of(statement: ast.Import | ast.ImportFrom) -> tuple[int, bool, str]:
    if isinstance(statement, ast.ImportFrom):
        return _rank(_module_of(statement), True)
    return _rank(statement.names[0].name, False)


def _package(module: str) -> str:
    """`langchain_aws` belongs with `langchain`."""
    return re.split("[._]", module)[0]


def _module_of(statement: ast.ImportFrom) -> str:
    return "." * statement.level + (statement.module or "")


def _spelt(one: Import) -> tuple[bool, str, str]:
    name = one.member or one.module
    return bool(one.member), one.module, name if one.name == name else f"{name} as {one.name}"


def unused(before: SourceFile, after: SourceFile, tree: ast.Module) -> Iterator[Change]:
    """The imports whose last use the edit took away. Those of the project may be imported from here, and stay."""
    if not (idle := list(_idle_imports(tree))):
        return
    known = {(owner, name) for owner, _, names in _idle_imports(parse_python(before)) for name in names.values()}
    for owner, statement, names in idle:
        if newly := {at for at, name in names.items() if (owner, name) not in known}:
            yield from _without(after, statement, newly)


def _idle_imports(tree: ast.Module) -> Iterator[tuple[str, ast.Import | ast.ImportFrom, dict[int, str]]]:
    """Each with the name of its function, and its unused names by their position."""
    for owner in (tree, *(one for one in ast.walk(tree) if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef))):
        imports = (one for one in owner.body if isinstance(one, ast.Import | ast.ImportFrom))
        absolute = [one for one in imports if not getattr(one, "level", 0)]
        used = used_in(owner) if absolute else set()
        for statement in absolute:
            names = enumerate(alias.asname or alias.name for alias in statement.names)
            if idle := {at: name for at, name in names if name not in used}:
                yield getattr(owner, "name", ""), statement, idle


def used_in(owner: ast.AST) -> set[object]:
    """A string counts, since it may be an annotation or an entry of `__all__`."""
    named = (one for one in ast.walk(owner) if isinstance(one, ast.Name | ast.Constant))
    return {one.id if isinstance(one, ast.Name) else one.value for one in named}


def _without(source: SourceFile, statement: ast.Import | ast.ImportFrom, unused: set[int]) -> list[Change]:
    marks = Punctuation(source.text, tokens_of(source.text))

    def place(node: ast.stmt | ast.alias) -> tuple[int, int]:
        end = source.offset(node.end_lineno or 0, (node.end_col_offset or 0) + 1)
        return source.offset(node.lineno, node.col_offset + 1), end

    if len(unused) < len(statement.names):
        return marks.remove([place(alias) for alias in statement.names], unused)
    start, end = place(statement)
    if not marks.starts_line(start) or not marks.ends_line(end):
        return []
    start, end = marks.line_start(start), marks.line_end(end) + 1
    opens_block = source.text[:start].endswith(("\n\n", ":\n")) or not start
    while opens_block and source.text.startswith("\n", end):
        end += 1
    return [Change(start, end)]
