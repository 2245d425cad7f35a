"""Object and array literals, and JSX, where a component is called with an object of its attributes."""

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.ir import shapes
from promptlint.languages.typescript.lowering import functions, patterns
from promptlint.languages.typescript.lowering.context import ExpressionHandlers, Lowering, literal
from promptlint.languages.typescript.parsing import FUNCTIONS, bare, children, has_keyword, part

Entry = tuple[ir.Expression | None, ir.Expression]
_ROLES = ("system", "human", "user", "ai", "assistant")


def record(lowering: Lowering, node: Node, holder: str = "") -> ir.Expression:
    """In its methods `this` becomes the variable that holds it, which is a temporary if there is no other."""
    held_in, entries = holder, []
    for entry in children(node):
        kind = entry.type
        value = bare(part(entry, "value")) if kind == "pair" else entry
        if kind == "spread_element":
            entries.append(_spread(lowering, entry))
        elif kind == "shorthand_property_identifier":
            entries.append((patterns.key(lowering, entry), lowering.expression(entry)))
        elif value.type not in FUNCTIONS:
            entries.append((patterns.key(lowering, part(entry, "key")), lowering.expression(part(entry, "value"))))
        else:
            key = patterns.key(lowering, part(entry, "key" if kind == "pair" else "name"))
            with lowering.scoped() as scope:
                if value.type != "arrow_function":
                    scope.names["this"] = held_in or scope.temporary()
                label = key.text.text if isinstance(key, ir.Literal) else ""
                method = functions.function(lowering, value, label, sees_this=True)
            if scope.read:
                held_in = scope.names["this"]
            closure = ir.Closure(method.span, method)
            if not has_keyword(entry, "set"):
                entries.append((key, ir.Call(method.span, closure) if has_keyword(entry, "get") else closure))
    lowered = ir.Record(lowering.span(node), tuple(entries))
    if held_in == holder:
        return lowered
    lowering.assign(held_in, lowered.span, lowered)
    return ir.Name(lowered.span, held_in)


def _spread(lowering: Lowering, node: Node) -> Entry:
    return None, lowering.expression(children(node)[0])


def _array(lowering: Lowering, node: Node) -> ir.Expression:
    items = tuple([lowering.expression(item) for item in children(node)])
    is_message = len(items) == 2 and shapes.text_of(items[0]) in _ROLES and shapes.text_of(items[1]) not in _ROLES
    return ir.List(lowering.span(node), items, is_tuple=is_message)


def _element(lowering: Lowering, node: Node) -> ir.Expression:
    span, opening = lowering.span(node), node.child_by_field_name("open_tag") or node
    name = opening.child_by_field_name("name")
    entries = [entry for each in opening.children_by_field_name("attribute") if (entry := _attribute(lowering, each))]
    inner = [] if opening is node else [lowering.expression(child) for child in children(node) if child.type in _CODE]
    if name is None or lowering.text(name)[0].islower():
        values = [value for _, value in entries if not isinstance(value, ir.Literal)]
        return ir.Unknown(span, (*values, *inner))
    if inner:
        entries.append((literal(span, "children"), ir.Unknown(span, tuple(inner))))
    return ir.Call(span, lowering.expression(name), (ir.Record(lowering.span(opening), tuple(entries)),))


def _attribute(lowering: Lowering, node: Node) -> Entry | None:
    match children(node):
        case [spread] if spread.type == "spread_element":
            return _spread(lowering, spread)
        case [name, value]:
            return patterns.key(lowering, name), lowering.expression(value)
        case [name]:
            return patterns.key(lowering, name), ir.Constant(lowering.span(name), True)
    return None


def _embedded(lowering: Lowering, node: Node) -> ir.Expression:
    inner = children(node)
    if inner and inner[0].type == "spread_element":
        inner = children(inner[0])
    return lowering.expression(inner[0]) if inner else ir.Unknown(lowering.span(node))


_CODE = ("jsx_element", "jsx_self_closing_element", "jsx_expression")
EXPRESSIONS: ExpressionHandlers = {
    "object": record,
    "array": _array,
    "jsx_element": _element,
    "jsx_self_closing_element": _element,
    "jsx_expression": _embedded,
}
