"""Declarations of variables, and assignments."""

from tree_sitter import Node

from promptlint.ir import nodes as ir
from promptlint.languages.typescript.lowering import classes, functions, imports, objects, patterns
from promptlint.languages.typescript.lowering.annotations import declared_type
from promptlint.languages.typescript.lowering.context import Lowering, StatementHandlers
from promptlint.languages.typescript.parsing import FUNCTIONS, bare, children, part

_LOGICAL = {"||=": "or", "&&=": "and", "??=": "??"}
ARITHMETIC = frozenset({"+", "-", "*", "/", "%", "**", "|", "&", "^"})


def define(lowering: Lowering, name: Node | None, known_as: str, value: Node, whole: Node) -> None:
    """Give a new name its value. A function or a class is declared under that name."""
    inner = functions.wrapped_by(lowering, bare(value)) or bare(value)
    if inner.type in FUNCTIONS:
        lowering.out.append(functions.function(lowering, inner, known_as))
    elif inner.type == "class":
        lowering.out.append(classes.lowered_class(lowering, inner, known_as))
    elif required := imports.required(lowering, inner):
        lowering.out.append(ir.Import(lowering.span(whole), known_as, *required))
    else:
        lowered = objects.record(lowering, inner, known_as) if inner.type == "object" else lowering.expression(value)
        type = declared_type(lowering.tree, whole.child_by_field_name("type"))
        lowering.out.append(
            ir.Assign(lowering.span(whole), ir.Name(lowering.span(name or whole), known_as), lowered, type)
        )


def assignment(lowering: Lowering, node: Node) -> Node:
    """Puts out `a = b`, `a += b` or `a++`, and returns `a`."""
    span = lowering.span(node)
    if node.type == "assignment_expression":
        left = part(node, "left")
        patterns.bind(lowering, left, lowering.expression(part(node, "right")), node)
        return left
    operator = part(node, "operator").type
    if node.type == "update_expression":
        left = part(node, "argument")
        operator = operator[0]
        operand: ir.Expression = ir.Constant(span, 1)
    else:
        left = part(node, "left")
        operator, operand = _LOGICAL.get(operator, operator[:-1]), lowering.expression(part(node, "right"))
    place = patterns.target(lowering, left)
    value: ir.Expression
    if operator in ARITHMETIC:
        value = ir.Operator(span, operator, (place, operand))
    elif operator in _LOGICAL.values():
        value = ir.Operator(span, operator, (lowering.expression(left), operand))
    else:
        value = ir.Unknown(span, (operand,))
    is_place = isinstance(place, ir.Name | ir.Field | ir.Index)
    lowering.out.append(ir.Assign(span, place, value) if is_place else ir.Do(span, value))
    return left


def _declaration(lowering: Lowering, node: Node) -> None:
    is_var = node.type == "variable_declaration"
    for declarator in children(node):
        pattern, value = part(declarator, "name"), declarator.child_by_field_name("value")
        patterns.declare(lowering, pattern, is_var)
        if value is None:
            type = declared_type(lowering.tree, declarator.child_by_field_name("type"))
            patterns.bind(lowering, pattern, ir.Constant(lowering.span(pattern), None), declarator, type)
        elif pattern.type == "identifier":
            define(lowering, pattern, lowering.scope.writing(lowering.text(pattern)), value, declarator)
        elif not imports.import_members(lowering, pattern, value):
            patterns.bind(lowering, pattern, lowering.expression(value), declarator)


STATEMENTS: StatementHandlers = {"lexical_declaration": _declaration, "variable_declaration": _declaration}
