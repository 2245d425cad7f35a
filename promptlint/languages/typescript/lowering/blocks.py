"""Lists of statements, whose declarations hold from the top of the list."""

from collections.abc import Sequence

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering import patterns
from promptlint.languages.typescript.lowering.context import Lowering
from promptlint.languages.typescript.parsing import bare, children, part

_HOISTED = ("function_declaration", "generator_function_declaration")
_NAMED = (*_HOISTED, "class_declaration", "abstract_class_declaration", "enum_declaration", "internal_module")


def declaration_in(statement: Node) -> Node:
    if statement.type == "export_statement":
        return statement.child_by_field_name("declaration") or statement
    return statement


def declare_all(lowering: Lowering, statements: Sequence[Node]) -> None:
    for statement in statements:
        if statement.id in lowering.broken:
            continue
        node = declaration_in(statement)
        if (kind := node.type) in _NAMED:
            lowering.scope.declare(lowering.text(part(node, "name")))
        elif kind in ("lexical_declaration", "variable_declaration"):
            for declarator in children(node):
                patterns.declare(lowering, part(declarator, "name"), is_var=kind == "variable_declaration")
                name, value = part(declarator, "name"), declarator.child_by_field_name("value")
                if name.type == "identifier" and value and bare(value).type == "object":
                    lowering.scope.function.records.add(lowering.scope.writing(lowering.text(name)))


def lower_all(lowering: Lowering, statements: Sequence[Node]) -> None:
    """A function moves to the top only if it is used above its declaration."""
    out = lowering.out
    top = len(out)
    for statement in statements:
        node = declaration_in(statement)
        if node.type in _HOISTED and lowering.text(part(node, "name")) in lowering.scope.read:
            while top < len(out) and isinstance(out[top], ir.Import):
                top += 1
            out[top:top] = lowering.body(statement)
        else:
            lowering.statement(statement)


def lower_here(lowering: Lowering, block: Node) -> None:
    """In the scope that is open."""
    statements = children(block)
    declare_all(lowering, statements)
    lower_all(lowering, statements)


def block(lowering: Lowering, node: Node) -> None:
    with lowering.scoped():
        lower_here(lowering, node)
