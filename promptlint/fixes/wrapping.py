"""Breaks the lines that a fix has made too long, with a line for each item, as a formatter would."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptlint.fixes.snippets import LINE_LENGTH, step
from promptlint.model.source import SourceFile

_LIMITS = (LINE_LENGTH, 120)


class _Group(NamedTuple):
    """Items between brackets, by their columns."""

    start: int
    end: int
    commas: list[int]
    brackets: tuple[str, str] = ("", "")  # to add, for a tuple that is returned without any


def limit_for(old: str) -> int | None:
    """The shortest usual limit that some lines kept to. Their author minds no limit if there is none."""
    longest = max(len(line.expandtabs(4)) for line in old.split("\n"))
    return next((limit for limit in _LIMITS if longest <= limit), None)


def wrapped(source: SourceFile, tree: ast.AST, number: int, limit: int) -> str:
    """A line of a file, as one or more lines."""
    line = source.line(number)
    if len(line.expandtabs(4)) <= limit or "  #" in line:  # a comment may be about its line alone
        return line
    indent = line[: len(line) - len(line.lstrip())]
    groups = list(_groups(source, tree, number))

    def fit(lines: Sequence[str]) -> bool:
        return all(len(one.expandtabs(4)) <= limit for one in lines)

    def broken(start: int, end: int, indent: str, comma: str) -> list[str]:
        flat = [indent + line[start:end].strip() + comma]
        inside = [group for group in groups if start < group.start and group.end <= end and not fit(flat)]
        outermost = [one for one in inside if not any(o.start < one.start and one.end <= o.end for o in inside)]
        options = {}
        for group in sorted(outermost, reverse=True):
            edges = zip([group.start, *(at + 1 for at in group.commas)], [*group.commas, group.end], strict=True)
            options[group.end - group.start, bool(group.commas)] = lines = [
                indent + line[start : group.start].lstrip() + group.brackets[0],
                *(one for item in edges for one in broken(*item, indent + step(indent), ",")),
                indent + group.brackets[1] + line[group.end : end].rstrip() + comma,
            ]
            if fit(lines):
                return lines
        return options[widest] if options and (widest := max(options))[1] else flat

    return "\n".join(broken(0, len(line), indent, ""))


def _groups(source: SourceFile, node: ast.AST, number: int) -> Iterator[_Group]:
    for child in ast.iter_child_nodes(node):
        first, last = getattr(child, "lineno", number), getattr(child, "end_lineno", number)
        if first <= number <= last and not isinstance(child, ast.JoinedStr):
            if first == last and isinstance(child, ast.expr) and (group := _group(source, child, node)):
                yield group
            yield from _groups(source, child, number)


def _group(source: SourceFile, node: ast.expr, parent: ast.AST) -> _Group | None:
    span = source.node_span(node)
    line, start, end = source.line(span.line), span.column - 1, span.end_column - 1
    items: Sequence[ast.expr | ast.keyword]
    match node:
        case ast.Call(func=function, args=args, keywords=keywords):
            items, start = [*args, *keywords], line.index("(", source.node_span(function).end_column - 1)
        case ast.List(elts=items) | ast.Dict(values=items):
            pass
        case ast.Tuple(elts=items) if isinstance(parent, ast.Return):
            pass
        case _:
            return None
    ends = sorted(source.node_span(item).end_column - 1 for item in items)
    if not items or isinstance(items[0], ast.GeneratorExp) or "," in line[ends[-1] : end]:
        return None
    commas = [line.index(",", at) for at in ends[:-1]]
    if isinstance(node, ast.Tuple):
        return _Group(start, end, commas, ("(", ")")) if line[start] != "(" else None
    return _Group(start + 1, end - 1, commas)
