"""Follows a value outward, through the places that print it: from its own field to the text that holds that."""

import ast
from collections.abc import Callable
from typing import TypeVar

from promptlint.fixes import cuts, joined, names, references
from promptlint.fixes.code import Codebase, Function, Site, Unfixable, is_string, last_name
from promptlint.fixes.cuts import PartOfMore
from promptlint.model.layout import Segment
from promptlint.model.spans import Span

T = TypeVar("T")
_MAX_PLACES = 12


def at_innermost(codebase: Codebase, value: Segment, attempt: Callable[[Span, list[Span] | None], T]) -> T:
    """Tries each place until one holds the whole passage.

    From the second place on, an attempt is also given all the code that writes the value there: none, if that is
    not known.
    """
    traced, inner = cuts.places(value), list[Span]()
    first = codebase.code(traced[0].path).at(traced[0]) if traced[0].path.endswith(".py") else None
    item = joined.item_spelled(first, value.hole.label) if first and value.hole else None
    place: Span | None = item.span if item else traced[0]
    known: list[Span] | None = None
    for _ in range(_MAX_PLACES):
        assert place
        try:
            return attempt(place, known)
        except PartOfMore as error:
            if error.root is None:
                raise
            inner.append(error.root.span)
            following = _enclosing(codebase, error.root)
            later = (span for span in traced if not any(tried.contains(span) for tried in inner))
            place = following.span if following else next(later, None)
            known = inner if following and known != [] else []
            if place is None:
                raise
    raise Unfixable("its sentence is put together in too many steps")


def only_use(codebase: Codebase, site: Site) -> Site | None:
    """Where a value goes next, if a variable, a `return` or a parameter hands it on as it is, to one place."""
    match site.parent.node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            reads = references.of_variable(codebase, site.frame, name)
            reads = [read for read in reads if not isinstance(read.parent.node, ast.If)]
            return reads[0] if len(reads) == 1 else None
        case ast.Return() if isinstance(site.frame.node, Function) and not site.frame.node.decorator_list:
            uses = references.of_variable(codebase, site.frame.frame, site.frame.node.name)
            is_called = len(uses) == 1 and isinstance(uses[0].parent.node, ast.Call) and not uses[0].call
            return uses[0].parent if is_called else None
    if site.call and (function := references.callee(codebase, site.call)):
        name = next((name for name, given in references.arguments(function, site.call).items() if given == site), "")
        reads = names.reads(function, name)
        return reads[0] if len(reads) == 1 and len(names.changes(function, name)) == 1 else None
    return None


def _enclosing(codebase: Codebase, site: Site) -> Site | None:
    """The next expression that gives this text, and no other text of any length."""
    outer = site.parent
    match outer.node:
        case ast.IfExp(body=one, orelse=other):
            return outer if _is_empty(one) or _is_empty(other) else None
        case ast.BinOp(op=ast.Mod()) | ast.GeneratorExp() | ast.ListComp():
            return outer
        case ast.Dict() if outer.call and last_name(outer.call.node) in ("dumps", "str"):
            return outer
        case ast.Attribute(attr="format" | "strip"):
            return outer.parent
        case ast.Call() if last_name(outer.node) in ("dumps", "str", "join", "dedent"):
            return outer
        case ast.Return():
            returns = [node for node in ast.walk(site.frame.node) if isinstance(node, ast.Return)]
            is_all = all(node is outer.node or _is_empty(node.value) for node in returns)
            return only_use(codebase, site) if is_all else None
        case ast.Assign(targets=[ast.Name(id=name)]):
            values = [getattr(bound.parent.node, "value", None) for bound in names.changes(site.frame, name)]
            return only_use(codebase, site) if all(one is site.node or _is_empty(one) for one in values) else None
    return None


def _is_empty(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and is_string(node) and not str(node.value).strip()
