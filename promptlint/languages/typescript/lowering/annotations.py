"""Declared types."""

from typing import Any

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.parsing import Tree, children, part

_KINDS: dict[str, Any] = {
    "string": "text",
    "number": "number",
    "bigint": "number",
    "Array": "list",
    "ReadonlyArray": "list",
    "Iterable": "list",
    "Set": "list",  # it keeps its order
    "ReadonlySet": "list",
    "Record": "record",
    "Map": "record",
    "ReadonlyMap": "record",
    "Function": "function",
}
_SAME_AS_ARGUMENT = frozenset({"Promise", "Awaited", "Readonly", "Required", "Partial", "NonNullable"})


def declared_type(tree: Tree, node: Node | None) -> ir.Type | None:
    if node is None or node.has_error:
        return None
    match node.type:
        case "type_annotation" | "parenthesized_type" | "readonly_type":
            return declared_type(tree, children(node)[0])
        case "predefined_type" | "type_identifier" | "nested_type_identifier":
            name = tree.text(node)
            return None if name in ("any", "unknown", "void") else ir.Type(tree.span(node), name, _KINDS.get(name, ""))
        case "array_type":
            return ir.Type(tree.span(node), "Array", "list", declared_type(tree, children(node)[0]))
        case "generic_type":
            name, arguments = tree.text(part(node, "name")), children(part(node, "type_arguments"))
            if name in _SAME_AS_ARGUMENT:
                return declared_type(tree, arguments[0])
            item = declared_type(tree, arguments[-1]) if name in _KINDS else None
            return ir.Type(tree.span(node), name, _KINDS.get(name, ""), item)
        case "union_type":
            options = [option for option in children(node) if tree.text(option) not in ("null", "undefined")]
            return declared_type(tree, options[0]) if len(options) == 1 else None
        case "function_type":
            return ir.Type(tree.span(node), "Function", "function")
    return None
