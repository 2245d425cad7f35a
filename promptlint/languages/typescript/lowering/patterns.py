"""The left side of a declaration or an assignment: names, fields and destructuring."""

from collections.abc import Iterator

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.ir import shapes
from promptlint.languages.typescript.literals import number
from promptlint.languages.typescript.lowering.context import Lowering, literal
from promptlint.languages.typescript.parsing import bare, children, part

_NAMES = ("identifier", "shorthand_property_identifier_pattern", "undefined")
_WITH_DEFAULT = ("assignment_pattern", "object_assignment_pattern")


def names_in(lowering: Lowering, pattern: Node) -> Iterator[str]:
    kind = pattern.type
    if kind in _NAMES:
        yield lowering.text(pattern)
    elif kind in _WITH_DEFAULT:
        yield from names_in(lowering, part(pattern, "left"))
    elif kind == "pair_pattern":
        yield from names_in(lowering, part(pattern, "value"))
    elif kind in ("object_pattern", "array_pattern", "rest_pattern"):
        for child in children(pattern):
            yield from names_in(lowering, child)


def declare(lowering: Lowering, pattern: Node, is_var: bool = False) -> None:
    scope = lowering.scope.function if is_var else lowering.scope
    for name in names_in(lowering, pattern):
        scope.declare(name)


def target(lowering: Lowering, node: Node) -> ir.Expression:
    node = bare(node)
    if node.type in _NAMES:
        return ir.Name(lowering.span(node), lowering.scope.writing(lowering.text(node)))
    return as_entry(lowering, lowering.expression(node))


def as_entry(lowering: Lowering, place: ir.Expression) -> ir.Expression:
    """A change to a field of a record that outlives this function, as the change to an entry that it is."""
    if isinstance(place, ir.Field) and isinstance(place.owner, ir.Name):
        is_record = lowering.scope.is_outer_record(place.owner.name)
        return ir.Index(place.span, place.owner, literal(place.span, place.name)) if is_record else place
    if isinstance(place, ir.Field | ir.Index):
        place.owner = as_entry(lowering, place.owner)
        if isinstance(place, ir.Field) and isinstance(place.owner, ir.Index) and shapes.text_of(place.owner.key):
            return ir.Index(place.span, place.owner, literal(place.span, place.name))
    return place


def bind(lowering: Lowering, pattern: Node, value: ir.Expression, whole: Node, type: ir.Type | None = None) -> None:
    """Assign a value to a pattern, whose names are declared already."""
    kind = pattern.type
    if kind in _WITH_DEFAULT:
        default = lowering.expression(part(pattern, "right"))
        bind(lowering, part(pattern, "left"), ir.Operator(lowering.span(pattern), "??", (value, default)), whole)
    elif kind == "object_pattern":
        _bind_fields(lowering, pattern, value, whole)
    elif kind == "array_pattern":
        _bind_items(lowering, pattern, value, whole)
    elif isinstance(place := target(lowering, pattern), ir.Name | ir.Field | ir.Index):
        lowering.out.append(ir.Assign(lowering.span(whole), place, value, type))
    else:
        lowering.out.append(ir.Do(lowering.span(whole), value))


def key(lowering: Lowering, node: Node) -> ir.Expression:
    """Of an object literal or an object pattern."""
    span = lowering.span(node)
    match node.type:
        case "computed_property_name":
            return lowering.expression(children(node)[0])
        case "string":
            return ir.Literal(span, lowering.string(node))
        case "number":
            return ir.Constant(span, number(lowering.text(node)))
    return literal(span, lowering.text(node))


def _bind_fields(lowering: Lowering, pattern: Node, value: ir.Expression, whole: Node) -> None:
    owner = lowering.held(value)
    taken: list[str] = []
    for entry in children(pattern):
        span = lowering.span(entry)
        if entry.type == "rest_pattern":
            rest = children(entry)[0]
            bind(lowering, rest, ir.Record(span, ((None, owner()),)), whole)
            lowering.out += (
                ir.Delete(span, ir.Index(span, target(lowering, rest), literal(span, name))) for name in taken
            )
            continue
        is_pair = entry.type == "pair_pattern"
        written = part(entry, "key") if is_pair else entry.child_by_field_name("left") or entry
        picked = key(lowering, written)
        if isinstance(picked, ir.Literal):
            taken.append(picked.text.text)
            item: ir.Expression = ir.Field(picked.span, owner(), picked.text.text)
        else:
            item = ir.Index(span, owner(), picked)
        bind(lowering, part(entry, "value") if is_pair else entry, item, whole)


def _bind_items(lowering: Lowering, pattern: Node, value: ir.Expression, whole: Node) -> None:
    owner = lowering.held(value)
    position = 0
    for entry in pattern.children:
        if entry.type == ",":
            position += 1
        elif entry.is_named and not entry.is_extra:
            span = lowering.span(entry)
            index = ir.Constant(span, position)
            if entry.type == "rest_pattern":
                bind(lowering, children(entry)[0], ir.Slice(span, owner(), index, None), whole)
            else:
                bind(lowering, entry, ir.Index(span, owner(), index), whole)
