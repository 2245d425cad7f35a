"""PCH105: sorts the items where their order becomes the prompt's, so that a set stays a set for its other users."""

import ast
from collections.abc import Iterator
from itertools import product

from promptlint.fixes import names, references
from promptlint.fixes.code import Codebase, Site, Unfixable, last_name
from promptlint.fixes.patch import Patch
from promptlint.model.findings import Finding, Fix

_LISTINGS = ("listdir", "glob", "iglob", "rglob", "iterdir", "scandir")
_ITERATORS = ("join", "list", "tuple", "enumerate", "map", "zip", "extend")
_SET_MAKERS = ("union", "intersection", "difference", "symmetric_difference", "copy", "set", "frozenset")
_MAX_PLACES = 200


def plan(finding: Finding, codebase: Codebase) -> Fix:
    holes = {value.hole.trace[0].span: value.hole for _, value in finding.subjects if value and value.hole}
    patch, places = Patch(), list[Site]()
    for span, hole in holes.items():
        source = codebase.at(span)
        for place in _places(source, finding, codebase):
            if names.bindings(names.owner(place, "sorted"), "sorted"):
                raise Unfixable("`sorted` means something else there")
            _sort(place, _key(source, hole.sortable), patch)
            places.append(place)
    is_safe = all(hole.sortable for hole in holes.values()) and not any(
        _is_printed(p) or _is_stepped(p) for p in places
    )
    shown = ", ".join(dict.fromkeys(f"`{' '.join(place.text.split())}`" for place in places))
    return Fix("safe" if is_safe else "unsafe", f"Sort {shown if len(shown) <= 50 else 'the items'}", patch.edits())


def _places(source: Site, finding: Finding, codebase: Codebase) -> list[Site]:
    if last_name(source.node) in ("as_completed", "wait", "walk"):
        raise Unfixable("the results, not their source, have to be sorted")
    if last_name(source.node) in _LISTINGS and not isinstance(source.parent.node, ast.withitem):
        return [source]
    return _on_the_way(list(dict.fromkeys(_uses(codebase, source, set()))), finding)


def _on_the_way(places: list[Site], finding: Finding) -> list[Site]:
    """Of the places that fix an order, those that the prompt is seen to come through."""
    segments = [subject.segment for subject in finding.subjects if subject.segment]
    spans = {s.span for s in segments} | {step.span for s in segments if s.hole for step in s.hole.trace[1:]}
    written = {segment.span for layout, _ in finding.subjects for segment in layout.segments()}
    for evidence, scope in product((spans, written), (_expression, lambda place: place.statement)):
        if found := [place for place in places if any(map(scope(place).span.contains, evidence))]:
            return found
    if len(places) != 1:
        raise Unfixable("the place where the items are listed was not found")
    return places


def _expression(place: Site) -> Site:
    return place.parent.parent if isinstance(place.parent.node, ast.comprehension) else place.parent


def _uses(codebase: Codebase, site: Site, seen: set[Site]) -> Iterator[Site]:
    """The places that turn a set into a sequence or into text."""
    if site in seen or len(seen) > _MAX_PLACES:
        return
    seen.add(site)
    outer, onward = site.parent, list[Site]()
    match outer.node:
        case ast.For() | ast.comprehension() if outer.node.iter is site.node:
            if isinstance(outer.parent.node, ast.SetComp):
                onward = [outer.parent]
            else:
                yield site
        case ast.Starred() | ast.FormattedValue():
            yield site
        case ast.BinOp(op=ast.BitOr() | ast.BitAnd() | ast.Sub() | ast.BitXor()) | ast.BoolOp() | ast.IfExp():
            onward = [outer]
        case ast.Attribute(attr=method) if method in _SET_MAKERS:
            onward = [outer.parent]
        case ast.Call() | ast.keyword() if call := site.call:
            if last_name(call.node) in (*_ITERATORS, "str", "format", "render"):
                yield site
            elif last_name(call.node) in _SET_MAKERS:
                onward = [call]
            elif function := references.callee(codebase, call):
                given = references.arguments(function, call)
                onward = [read for name in given if given[name] == site for read in names.reads(function, name)]
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            onward = _reads(codebase, site.to(target))
        case ast.withitem(optional_vars=ast.Name() as target):
            onward = _reads(codebase, site.to(target))
        case ast.Return():
            uses = references.of_variable(codebase, site.frame.frame, getattr(site.frame.node, "name", ""))
            onward = [use.parent if isinstance(use.parent.node, ast.Call) and not use.call else use for use in uses]
    for following in onward:
        yield from _uses(codebase, following, seen)


def _reads(codebase: Codebase, target: Site) -> list[Site]:
    name = last_name(target.node)
    if isinstance(target.node, ast.Name):
        return references.of_variable(codebase, names.owner(target, name), name)
    owner = references.enclosing_class(target)
    return references.of_member(codebase, owner, name) if owner and name else []


def _key(source: Site, sortable: bool) -> str:
    """Items that surely cannot be compared are ordered by their names, or as they print."""
    if last_name(source.node) == "scandir":
        return ", key=lambda entry: entry.name"
    return ", key=str" if isinstance(source.node, ast.Set) and not sortable else ""


def _sort(place: Site, key: str, patch: Patch) -> None:
    outer = place.parent
    if isinstance(outer.node, ast.Call) and isinstance(outer.node.func, ast.Name) and outer.node.func.id == "list":
        patch.replace(outer.to(outer.node.func), "sorted")
        patch.surround(place, "", key)
    else:
        patch.surround(place, "sorted(", f"{key})")


def _is_printed(place: Site) -> bool:
    """Sorted, a set that is printed whole gets a list's brackets."""
    in_call = place.call is not None and last_name(place.call.node) in ("str", "format", "render")
    return in_call or isinstance(place.parent.node, ast.FormattedValue)


def _is_stepped(place: Site) -> bool:
    """Whether an iterator may be advanced by hand, which a list cannot be."""
    is_lazy = last_name(place.node) in _LISTINGS and last_name(place.node) != "listdir"
    return is_lazy and any(last_name(name.node) == "next" for name in names.variables(place.frame))
